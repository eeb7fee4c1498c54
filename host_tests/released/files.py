"""The files that the released commits wrote, and the command that must still take them."""

import gzip
import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

from companion_tools import cli

FIRST, SECOND = RELEASES = [Path(__file__).with_name(commit) for commit in ("e7ee194", "d881261")]
FIRMWARE = {FIRST: "0.1", SECOND: "0.2"}  # .0 was installed over USB, and .1 as a release
UNIT = "02c0ffee0001"


def unpack_database(release, path=None, name="companion.db"):
    """By default as the test's own database, the one that commands use."""
    path = path or Path(os.environ["COMPANION_DATABASE_URL"].removeprefix("sqlite:///"))
    path.write_bytes(gzip.decompress((release / f"{name}.gz").read_bytes()))
    return path


def only(release):
    return pytest.mark.parametrize("release", [release], ids=[release.name])


def companion(*words):
    words = [str(word) for word in words]
    result = CliRunner().invoke(cli.build(words[0]), words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return " ".join(result.output.split())
