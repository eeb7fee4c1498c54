"""The firmware of a released commit, from git's history."""

import io
import os
import subprocess
import tarfile
from pathlib import Path

import pytest

FIRST, SECOND = RELEASES = [Path(__file__).with_name(commit) for commit in ("e7ee194", "d881261")]


@pytest.fixture
def released_source(release, tmp_path):
    """The `firmware` folder of the released commit."""
    try:
        command = ["git", "archive", release.name, "firmware"]
        done = subprocess.run(command, cwd=release.parents[2], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"this needs git, and a clone whose history has commit {release.name}")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(tmp_path / release.name, filter="data")
    return tmp_path / release.name / "firmware"
