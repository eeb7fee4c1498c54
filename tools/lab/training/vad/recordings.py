"""Which of the corpus's recordings may be trained on, and which are held out."""

import csv
import zlib
from pathlib import Path

# The other sources' licences allow evaluation only.
OPEN_SOURCES = ("commands-", "libri-", "crowd-", "esc-", "background-")


def split(corpus: Path) -> tuple[list[Path], list[Path]]:
    """Return the files to train on, and the rest: other sources and a fifth of the speakers."""
    training: list[Path] = []
    held_out: list[Path] = []
    with (corpus / "MANIFEST.tsv").open(encoding="utf-8-sig", newline="") as manifest:
        for row in csv.DictReader(manifest, delimiter="\t"):
            path = corpus / row["file"]
            trained = path.name.startswith(OPEN_SOURCES) and zlib.crc32(row["group"].encode()) % 5
            (training if trained else held_out).append(path)
    return training, held_out


def readings(corpus: Path) -> tuple[list[Path], list[Path]]:
    """Return the long readings to train on, and every sixth, which is held out."""
    paths = sorted((corpus / "reading").glob("*.*"))
    held_out = paths[3::6]
    return [path for path in paths if path not in held_out], held_out
