from datetime import UTC, datetime, timedelta

import pytest

from companion_tools.care.notifications import fault_alerts
from companion_tools.store import contacts, units
from companion_tools.store.models import Message
from host_tests.care.homes import at_work, minutes, move_in, posted

NOON = datetime(2026, 7, 6, 12, tzinfo=UTC)
MINUTE = timedelta(minutes=1)


@pytest.fixture
def db(any_store):
    with any_store.write() as db:
        ada = move_in(db)
        contacts.add(db, ada, "Tom", "json://tom", alerts=True)
        contacts.add(db, ada, "Eve", "json://eve")
        contacts.add(db, None, "Office", "json://office")
        yield db


def told(what):
    return [("Office", f"Ada's companion {what}"), ("Tom", f"Ada's companion {what}")]


def test_each_spell_offline_is_reported_once_to_those_who_asked(db):
    for spells, seen in enumerate([NOON, NOON + 100 * MINUTE]):
        units.record_presence(db, "a1", "link", "1.0", seen)
        at_work(db, seen, 14)
        fault_alerts.report_units(db, seen + 14 * MINUTE)
        assert posted(db) == sorted(told("is offline") * spells)
        for now in minutes(seen + 15 * MINUTE, 45):
            fault_alerts.report_units(db, now)
        assert posted(db) == sorted(told("is offline") * (spells + 1))


def test_a_power_cut_is_reported_once_and_less_urgently_than_a_call_for_help(db):
    for minute in 0, 2, 8, 14:
        units.record_status(db, "a1", {"mains": False}, NOON + minute * MINUTE)
        fault_alerts.report_units(db, NOON + minute * MINUTE)
    assert posted(db) == told("has lost mains power")
    assert {message.urgent for message in db.query(Message)} == {False}


def test_safe_mode_is_told_once_although_the_unit_keeps_trying_to_run(db):
    safe, trying = {"safe_mode": "it hung"}, {"uptime_s": 3}
    for minute, status in [(0, safe), (20, safe), (30, trying), (31, safe), (55, safe)]:
        units.record_status(db, "a1", status, NOON + minute * MINUTE)
        fault_alerts.report_units(db, NOON + minute * MINUTE)
    assert posted(db) == told("is out of order")


def test_a_revoked_unit_alarms_nobody(db):
    units.record_presence(db, "a1", "link", "1.0", NOON)
    units.revoke(db, "a1")
    at_work(db, NOON, 60)
    fault_alerts.report_units(db, NOON + 60 * MINUTE)
    assert posted(db) == []
