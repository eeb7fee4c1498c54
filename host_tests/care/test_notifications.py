import asyncio
import logging
from datetime import UTC, datetime, timedelta

import pytest

from companion_tools.care import help, notify, rounds
from companion_tools.store import contacts, help_requests, homes, units
from companion_tools.store.columns import utc_now
from host_tests.care.homes import move_in

pytestmark = pytest.mark.slow

NOON = datetime(2026, 7, 6, 12, tzinfo=UTC)
MINUTE = timedelta(minutes=1)


def home_with_contacts(store, inbox, name="Ada"):
    with store.write() as db:
        ada = move_in(db, name)
        contacts.add(db, ada, "Tom", inbox.url("tom"), alerts=True)
        contacts.add(db, ada, "Eve", inbox.url("eve"))
        contacts.add(db, None, "Office", inbox.url("office"))
        return homes.of_units(db, ["a1"])["a1"]


def test_only_contacts_who_were_reached_count_as_told(store, inbox, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    home = home_with_contacts(store, inbox)
    inbox.broken = {"tom"}
    assert help.tell(home, NOON) == ["Eve"]
    assert "Ada touched the help control at 13:00 BST" in inbox.messages[0]["message"]
    inbox.broken = {"tom", "eve"}
    assert help.tell(home, NOON) == []
    assert "s3cret" not in caplog.text + "".join(capfd.readouterr())


def test_a_service_that_hangs_does_not_keep_the_resident_waiting(store, inbox, monkeypatch):
    monkeypatch.setattr(notify, "STRAGGLERS_S", 0)
    inbox.stalled = {"tom"}
    assert help.tell(home_with_contacts(store, inbox), NOON) == ["Eve"]


def test_help_that_reached_nobody_is_sent_again_until_someone_has_it(any_store, inbox):
    home_with_contacts(any_store, inbox)
    with any_store.write() as db:
        now = help_requests.record(db, "a1", 1).tried_at
    help.retry(any_store, now)
    assert inbox.messages == [], "the gateway's own attempt may still be under way"
    inbox.broken = {"tom", "eve", "office"}
    help.retry(any_store, now + MINUTE)
    inbox.broken = {"tom", "eve"}
    for minutes in (2, 3):
        help.retry(any_store, now + minutes * MINUTE)
    assert inbox.titles() == [("office", "Ada asked for help")]
    with any_store.read() as db:
        assert help_requests.still_open(db)[0].told == ["Office"]


async def test_the_rounds_go_on_after_the_database_fails(store, inbox, monkeypatch):
    home_with_contacts(store, inbox)
    await store.change(units.record_presence, "a1", "link", "1.0", utc_now() - 20 * MINUTE)
    outages = [OSError(), OSError()]

    def read(working=store.read):
        if outages:
            raise outages.pop()
        return working()

    monkeypatch.setattr(store, "read", read)
    monkeypatch.setattr(rounds, "INTERVAL_S", 0.02)
    task = asyncio.create_task(rounds.keep_doing(store))
    while len(inbox.messages) < 2 and not task.done():
        await asyncio.sleep(0.02)
    assert task.cancel()
