import sqlite3
import time
from contextlib import AsyncExitStack, closing

import pytest

from companion_tools.store import clock
from host_tests.databases import *  # noqa: F403
from host_tests.gateway.rig import Rig
from host_tests.inbox import inbox  # noqa: F401
from host_tests.released.files import WRITTEN, unpack_database
from host_tests.released.source import RELEASES, released_source  # noqa: F401


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request):
    """The folder of what one released commit wrote."""
    return request.param


@pytest.fixture
def when_written(release):
    """The clock runs on from the moment at which the release wrote its files."""
    offset = WRITTEN[release].timestamp() - time.time()
    with clock.using(clock.Clock(lambda: time.time() + offset)):
        yield


@pytest.fixture
async def rig(release, tmp_path, inbox):  # noqa: F811
    """Today's gateway, yet to be started, on the released database."""
    with closing(sqlite3.connect(unpack_database(release))) as db, db:
        db.execute("UPDATE contacts SET url = ?", [inbox.url("tom")])
        db.execute("UPDATE schedules SET next_at = '2999-01-01 00:00:00.000000'")
        if release != RELEASES[0]:  # so that nothing depends on how long ago it was written
            db.execute("DELETE FROM upkeep")
            db.execute("DELETE FROM reminders WHERE resident_id = 1")
            db.execute("UPDATE help_requests SET closed_at = received_at")
    async with AsyncExitStack() as stack:
        rig = Rig(stack, tmp_path)
        rig.token = "unused"  # so that it enrols no unit of its own
        yield rig
