from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from companion_tools.errors import UserError
from companion_tools.store import contacts, counts, homes, residents, status, units

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
HOUR = timedelta(hours=1)


async def test_a_token_works_until_it_is_replaced_or_revoked(any_store):
    old = await any_store.change(units.enrol, "a1")
    new = await any_store.change(units.enrol, "a1")
    unit = await any_store.ask(units.authenticate, new)
    assert unit.id == "a1" and new not in unit.token_hash
    assert await any_store.ask(units.authenticate, old) is None
    await any_store.change(units.revoke, "a1")
    assert await any_store.ask(units.authenticate, new) is None


@pytest.mark.parametrize("unit_id", ["", "a/b", "a b", "..", "a1\n", "x" * 65])
def test_a_hardware_id_is_one_plain_word(store, unit_id):
    with pytest.raises(UserError, match="not a hardware id"), store.write() as db:
        units.enrol(db, unit_id)


def test_a_unit_that_moved_stays_online_when_its_old_gateway_notices(store):
    with store.write() as db:
        units.enrol(db, "a1")
        units.record_presence(db, "a1", "old", "1.0", NOON)
        units.record_presence(db, "a1", "new", "1.0", NOON)
        units.record_presence(db, "a1", "old", "1.0", NOON, online=False)
        assert units.get(db, "a1").online(NOON)
        assert not units.get(db, "a1").online(NOON + HOUR), "its gateway died without a word"
        units.record_presence(db, "a1", "new", "1.0", NOON, online=False)
        assert not units.get(db, "a1").online(NOON)


def test_drops_are_counted_once_across_repeats_and_reboots(any_store):
    reports = [(7, 10, 5, NOON), (7, 10, 5, NOON), (7, 40, 8, NOON), (7, 20, 6, NOON)]
    with any_store.write() as db:
        units.enrol(db, "a1")
        for boot, uptime_s, count, at in [*reports, (8, 5, 9, NOON + HOUR)]:
            dropped = {"mic": {"PROCESSING": count, "IDLE": 9000}}
            report = {"boot": boot, "uptime_s": uptime_s, "dropped": dropped, "cut_off": 1}
            units.record_status(db, "a1", report, at)
        assert counts.drops(db, NOON) == {("mic", "PROCESSING"): {NOON: 8, NOON + HOUR: 9}}
        assert counts.by_unit(db, NOON) == {"a1": {"cut_off": 2, "dropped": 17}}


def test_a_broken_status_keeps_its_sound_parts(any_store):
    report = {
        "state": "ID\0LE\ud800",
        "boot": "seven",
        "heap": {"free": float("nan")},
        "dropped": {"mic": {"SPEAKING": 2, "LISTENING": 10**30, "x": -1}, "touch": 4},
    }
    with any_store.write() as db:
        units.enrol(db, "a1")
        units.record_status(db, "a1", report, NOON)
    with any_store.read() as db:
        assert units.get(db, "a1").status["state"] == "IDLE?"
        assert counts.drops(db, NOON) == {("mic", "SPEAKING"): {NOON: 2}}


names = st.sampled_from(["boot", "dropped", "refused", "cut_off", "mic", "PROCESSING", "\0"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | names,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=40)
@given(st.dictionaries(names, values), st.dictionaries(names, values))
def test_no_status_makes_a_counter_fall(before, after):
    rises = status.rises(status.clean(before), status.clean(after))
    assert all(0 < rise < 1 << 40 for rise in rises.values())


def test_the_help_control_shows_once_anybody_can_be_told(any_store):
    with any_store.write() as db:
        units.enrol(db, "a1")
        units.enrol(db, "spare")
        ada = residents.add(db, name="Ada", time_zone="UTC", volume=7)
        units.assign(db, "a1", ada.id)
        assert not homes.of_units(db, ["a1"])["a1"].help_control
        contacts.add(db, ada.id, "Tom", "json://secret")
        assert homes.of_units(db, ["a1"])["a1"].help_control
        contacts.add(db, None, "Office", "json://office")
        home, spare = (homes.of_units(db, ["a1", "spare"])[name] for name in ("a1", "spare"))
    assert (home.name, home.volume, home.patience_ms, home.help_control) == ("Ada", 7, None, True)
    assert "secret" not in repr(home)
    assert (spare.name, spare.contacts) == (None, ())
