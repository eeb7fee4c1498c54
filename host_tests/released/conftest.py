import io
import os
import sqlite3
import subprocess
import tarfile
from contextlib import AsyncExitStack, closing

import pytest

from host_tests.databases import *  # noqa: F403
from host_tests.gateway.rig import Rig
from host_tests.inbox import inbox  # noqa: F401
from host_tests.released.files import COMMIT, FILES, unpack_database


@pytest.fixture
async def rig(tmp_path, inbox):  # noqa: F811
    """Today's gateway, yet to be started, on the released database."""
    with closing(sqlite3.connect(unpack_database())) as db, db:
        db.execute("UPDATE contacts SET url = ?", [inbox.url("tom")])
        db.execute("UPDATE schedules SET next_at = '2999-01-01 00:00:00.000000'")
    async with AsyncExitStack() as stack:
        rig = Rig(stack, tmp_path)
        rig.token = "unused"  # so that it enrols no unit of its own
        yield rig


@pytest.fixture
def released_source(tmp_path):
    """The `firmware` folder of the released commit."""
    try:
        command = ["git", "archive", COMMIT, "firmware"]
        done = subprocess.run(command, cwd=FILES.parents[2], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"this needs git, and a clone whose history has commit {COMMIT}")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(tmp_path / COMMIT, filter="data")
    return tmp_path / COMMIT / "firmware"
