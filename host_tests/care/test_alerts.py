from datetime import UTC, datetime, timedelta

import pytest

from companion_tools.care import alerts
from companion_tools.store import contacts, units
from host_tests.care.homes import at_work, minutes, move_in

pytestmark = pytest.mark.slow

NOON = datetime(2026, 7, 6, 12, tzinfo=UTC)
MINUTE = timedelta(minutes=1)


def home_with_contacts(store, inbox, name="Ada"):
    with store.write() as db:
        ada = move_in(db, name)
        contacts.add(db, ada, "Tom", inbox.url("tom"), alerts=True)
        contacts.add(db, ada, "Eve", inbox.url("eve"))
        contacts.add(db, None, "Office", inbox.url("office"))


def test_each_spell_offline_is_reported_once_to_those_who_asked(any_store, inbox):
    home_with_contacts(any_store, inbox)
    expected = [("office", "Ada's companion is offline"), ("tom", "Ada's companion is offline")]
    for spells, seen in enumerate([NOON, NOON + 100 * MINUTE]):
        with any_store.write() as db:
            units.record_presence(db, "a1", "link", "1.0", seen)
            at_work(db, seen, 14)
        alerts.send_due(any_store, seen + 14 * MINUTE)
        assert inbox.titles() == sorted(expected * spells)
        for now in minutes(seen + 15 * MINUTE, 45):
            alerts.send_due(any_store, now)
        assert inbox.titles() == sorted(expected * (spells + 1))


def test_a_power_cut_is_reported_even_if_the_first_attempt_fails(store, inbox):
    home_with_contacts(store, inbox)
    for minute, broken in [(0, set()), (2, {"tom", "office"}), (8, {"tom"}), (14, set())]:
        inbox.broken = broken
        with store.write() as db:
            units.record_status(db, "a1", {"mains": False}, NOON + minute * MINUTE)
        alerts.send_due(store, NOON + minute * MINUTE)
    assert inbox.titles() == [("office", "Ada's companion has lost mains power")]


def test_safe_mode_is_told_once_although_the_unit_keeps_trying_to_run(store, inbox):
    home_with_contacts(store, inbox)
    safe, trying = {"safe_mode": "it hung"}, {"uptime_s": 3}
    for minute, status in [(0, safe), (20, safe), (30, trying), (31, safe), (55, safe)]:
        with store.write() as db:
            units.record_status(db, "a1", status, NOON + minute * MINUTE)
        alerts.send_due(store, NOON + minute * MINUTE)
    assert inbox.titles().count(("office", "Ada's companion is out of order")) == 1


def test_a_revoked_unit_alarms_nobody(store, inbox):
    home_with_contacts(store, inbox)
    with store.write() as db:
        units.record_presence(db, "a1", "link", "1.0", NOON)
        units.revoke(db, "a1")
        at_work(db, NOON, 60)
    alerts.send_due(store, NOON + 60 * MINUTE)
    assert inbox.messages == []


def test_an_alert_is_not_sent_as_urgently_as_a_call_for_help(store, inbox):
    home_with_contacts(store, inbox)
    with store.write() as db:
        units.record_status(db, "a1", {"safe_mode": "it hung"}, NOON)
    alerts.send_due(store, NOON + 20 * MINUTE)
    assert {message["type"] for message in inbox.messages} == {"warning"}
