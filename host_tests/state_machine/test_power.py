"""The power key, and the hours in which a unit may speak of its power."""

from datetime import datetime, time

import pytest

from companion_tools.gateway.dialogue import day
from companion_tools.store import residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Occurrence, Unit
from companion_tools.store.profiles import ResidentProfile

TOLD = [(who, "Ada's companion seems to be switched off") for who in ("office", "sue", "warden")]


def told(world):
    return sorted((sent.to, sent.title) for sent in world.sent)


def wait(world, seconds):
    for _ in range(seconds // 3):
        world.wait(seconds=3)


def online(world):
    return [unit.id for unit in world.rows(Unit) if unit.online(utc_now())]


def test_switching_off_is_reported_at_once_and_only_once_even_after_a_restart(world, ada):
    ada.mains = False
    ada.hold_power_key(let_go=False)
    wait(world, 21)
    assert told(world) == TOLD and "a1" not in online(world)
    world.restart(kill=True)
    world.wait(minutes=40)
    assert told(world) == TOLD

    ada.wants_link = ada.mains = True
    wait(world, 3)
    ada.hold_power_key(let_go=False)
    wait(world, 21)
    assert told(world) == sorted(TOLD * 2)


def test_a_key_that_is_let_go_alarms_nobody_though_the_unit_reported_in_between(world, ada):
    ada.hold_power_key(let_go=True)
    wait(world, 21)
    assert told(world) == [] and "a1" in online(world)


def test_a_key_that_is_let_go_alarms_nobody_even_if_the_database_misses_that(world, ada):
    ada.report(switching_off=True)
    world.run()
    world.database_down = True
    world.tick(6)
    ada.report()
    wait(world, 21)
    world.database_down = False
    world.wait(seconds=70)
    assert told(world) == [] and "a1" in online(world)


def test_a_unit_that_was_heard_on_a_later_connection_is_not_switched_off(world, ada):
    ada.report(switching_off=True)
    ada.disconnect()
    world.run()
    world.tick(1)
    wait(world, 3)
    ada.wants_link = False
    ada.disconnect()
    wait(world, 21)
    assert told(world) == []


def test_switching_off_in_a_database_outage_is_reported_from_the_spool(world, ada):
    world.database_down = True
    ada.hold_power_key(let_go=False)
    wait(world, 21)
    world.stop(kill=True)
    world.database_down = False
    world.restart()
    wait(world, 69)
    assert told(world) == TOLD


def test_a_dose_is_not_offered_to_a_unit_whose_key_is_held(world):
    world.remind("Bea", "It is time for your pink tablet", "08:51")
    world.wait_until("08:50:55")
    world.units["b1"].hold_power_key(let_go=False)
    wait(world, 9)
    first = world.rows(Occurrence)[0]
    assert (first.state, first.invited) == ("due", False)


def test_a_spare_unit_is_switched_off_without_an_alert(world, ada):
    world.change(units.assign, "a1", None)
    ada.hold_power_key(let_go=False)
    wait(world, 21)
    assert told(world) == [] and "a1" not in online(world)


def test_daytime_is_sent_on_each_connection_and_when_it_changes(world, ada):
    usual, hers = (8 * 60, 21 * 60), (13 * 60, 3 * 60 + 30)
    settings = {"time_zone": "America/New_York", "quiet_from": time(22, 30), "quiet_until": time(8)}
    world.change(residents.change, 1, **settings)
    ada.disconnect()
    wait(world, 9)
    world.change(units.assign, "a1", 2)
    assert ada.daytimes == [usual, hers, hers, usual]


@pytest.mark.parametrize(("hour", "begins"), [("00:59", 8 * 60), ("02:00", 7 * 60)])
def test_daytime_moves_when_the_clocks_change(hour, begins):
    profile = ResidentProfile(time_zone="Europe/London", quiet_from=time(21), quiet_until=time(8))
    now = datetime.fromisoformat(f"2027-03-28T{hour}").replace(tzinfo=profile.zone)
    assert day.daytime(profile, now) == (begins, begins + 13 * 60)
