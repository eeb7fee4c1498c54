import asyncio
from datetime import timedelta

import pytest

from companion_tools.care import clock_jumps, periodic
from companion_tools.store import contacts, units
from companion_tools.store.columns import utc_now
from host_tests.care.homes import at_work, move_in, posted

pytestmark = pytest.mark.slow

MINUTE = timedelta(minutes=1)


def home_with_contacts(store, inbox, name="Ada"):
    with store.write() as db:
        ada = move_in(db, name)
        contacts.add(db, ada, "Tom", inbox.url("tom"), alerts=True)
        contacts.add(db, ada, "Eve", inbox.url("eve"))
        contacts.add(db, None, "Office", inbox.url("office"))


async def test_the_periodic_jobs_go_on_after_the_database_fails(store, inbox, monkeypatch):
    home_with_contacts(store, inbox)
    await store.change(units.record_presence, "a1", "link", "1.0", utc_now() - 20 * MINUTE)
    await store.change(at_work, utc_now() - 20 * MINUTE, 20)
    outages = [OSError(), OSError()]

    def read(working=store.read):
        if outages:
            raise outages.pop()
        return working()

    monkeypatch.setattr(store, "read", read)
    monkeypatch.setattr(periodic, "INTERVAL_S", 0.02)
    task = asyncio.create_task(periodic.run_jobs(store, clock_jumps.ClockJumpGuard()))
    while len(store.transact(posted)) < 2 and not task.done():
        await asyncio.sleep(0.02)
    assert task.cancel()
