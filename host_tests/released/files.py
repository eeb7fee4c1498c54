"""The files that the released commit wrote, and the command that must still take them."""

import gzip
import os
from pathlib import Path

from typer.testing import CliRunner

from companion_tools import cli

COMMIT = "e7ee194"
FILES = Path(__file__).with_name(COMMIT)
UNIT = "02c0ffee0001"


def unpack_database(path=None):
    """By default as the test's own database, the one that commands use."""
    path = path or Path(os.environ["COMPANION_DATABASE_URL"].removeprefix("sqlite:///"))
    path.write_bytes(gzip.decompress((FILES / "companion.db.gz").read_bytes()))
    return path


def companion(*words):
    words = [str(word) for word in words]
    result = CliRunner().invoke(cli.build(words[0]), words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return " ".join(result.output.split())
