"""Finds the folder of real recordings and talk that COMPANION_CORPUS names."""

import os
import sys
from pathlib import Path


def find_corpus() -> Path | None:
    return Path(folder) if (folder := os.environ.get("COMPANION_CORPUS")) else None


def corpus_or_skip(part: str) -> Path:
    """Return the corpus if it has this folder, and otherwise end the benchmark as skipped."""
    corpus = find_corpus()
    if not (corpus and (corpus / part).is_dir()):
        print(f"Skipped: set COMPANION_CORPUS to a folder that has {part}/.", file=sys.stderr)
        sys.exit(0)
    return corpus
