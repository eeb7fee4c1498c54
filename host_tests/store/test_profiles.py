from datetime import time, timedelta

from sqlalchemy import delete, update

from companion_tools.care.agenda import items
from companion_tools.store import contacts, profiles, residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Contact, Item, Occurrence, Resident, Unit
from host_tests.care.homes import move_in

UNITS = ["a1", "b2", "spare", "unknown"]


def test_a_poll_notices_every_change_to_a_profile(any_store):
    cache, now = profiles.ProfileCache(), utc_now()
    with any_store.write() as db:
        ada, bea = move_in(db), move_in(db, "Bea", "b2")
        units.enrol(db, "spare")

    def setting(model, **values):
        return lambda db: db.execute(update(model).values(values))

    settings = {
        **dict.fromkeys(("name", "preferred_name", "full_name", "flat", "phone", "notes"), "X"),
        "time_zone": "Asia/Tokyo",
        "learnt_patience_ms": 900,
        "patience_ms": 800,
        "speech_rate": 0.85,
        "plan": "morning",
        "quiet_from": time(22),
        "quiet_until": time(7),
        "day_clock": True,
        "away_until": now.date(),
        "doses_held_at": now,
    }
    changes = [
        *(setting(Resident, **{name: value}) for name, value in settings.items()),
        setting(Resident, notes="X\nb2 Y"),
        setting(Resident, notes="X\nb2 Z"),
        setting(Unit, retune=True),
        setting(Resident, volume=2),
        setting(Unit, connection="elsewhere"),
        setting(Unit, assigned_at=now),
        lambda db: contacts.add(db, ada, "Sue", "json://localhost/sue"),
        setting(Resident, moved_out_at=now),
        setting(Resident, moved_out_at=None),
        lambda db: contacts.add(db, None, "Warden", "json://localhost/warden"),
        setting(Contact, url="json://localhost/new"),
        setting(Contact, alerts=~Contact.alerts),
        lambda db: db.execute(delete(Contact)),
        lambda db: items.add_own(db, ada, "key", "reminder", "to ring Sue", now + timedelta(1)),
        setting(Item, text="to ring Tom"),
        setting(Occurrence, state="due", on_screen=True),
        setting(Item, text="to ring Jo"),
        setting(Occurrence, times_spoken=1),
        setting(Occurrence, on_screen=False),
        lambda db: units.revoke(db, "a1"),
        lambda db: units.assign(db, "b2", None),
        lambda db: units.assign(db, "spare", bea),
        setting(Unit, plan="morning"),
    ]
    for change in changes:
        with any_store.read() as db:
            before = cache.of_units(db, UNITS)
        any_store.transact(change)
        with any_store.read() as db:
            assert before != cache.of_units(db, UNITS) == profiles.of_units(db, UNITS)


def test_a_poll_makes_anew_only_the_profile_that_changed(any_store):
    cache = profiles.ProfileCache()
    with any_store.write() as db:
        ada, _ = move_in(db), move_in(db, "Bea", "b2")
        before = cache.of_units(db, UNITS)
        residents.change(db, ada, volume=3)
        units.record_presence(db, "b2", None, "1.0", reported={"uptime_s": 5})
        after = cache.of_units(db, UNITS)
    assert after["a1"].volume == 3 and after["b2"] is before["b2"]
