"""The resident and the gateway learn of lost mains, a flat battery and the power key."""

import time

import pytest

from companion_tools.device.traces.replay import replay
from host_tests.firmware.scripted_gateway import HELP, MUTE, tone

pytestmark = pytest.mark.micropython


def make_it(room, day):
    minute = int(time.time()) // 60 + (0 if day else 600)
    room.gateway.send("daytime", begins=(minute - 60) % 1440, ends=(minute + 60) % 1440)
    room.unit.run(100)


def warnings(room):
    return [one["value"] for one in room.unit.trace() if one.get("input") == "power"]


def last_status(room):
    return room.gateway.got("status")[-1]["status"]


def test_in_a_power_cut_by_day_each_warning_is_shown_and_said_once(room):
    unit = room.unit
    make_it(room, day=True)
    unit.network(False)
    unit.mains(False)
    unit.run(2000)
    assert "Plug me in" in room.showing() and not unit.speaker().any()
    unit.run(12_000)
    assert warnings(room) == [0] and unit.speaker().any() and "Plug me in" in room.showing()
    unit.battery(20)
    unit.run(8000)
    assert warnings(room) == [0, 1] and "Plug me in now" in room.showing()
    for plugged in True, False:  # a loose plug
        unit.mains(plugged)
        unit.run(6000)
        assert ("Plug me in" in room.showing()) != plugged
    assert warnings(room) == [0, 1] and replay(unit.trace()).differences == []


def test_at_night_it_is_only_shown_and_the_gateway_knows_at_once(room):
    make_it(room, day=False)
    room.unit.battery(63)
    room.unit.mains(False)
    room.unit.run(1200)
    assert (last_status(room)["mains"], last_status(room)["battery"]) == (False, 63)
    room.unit.run(6000)
    assert "no mains power" in room.showing() and warnings(room) == []
    make_it(room, day=True)
    room.unit.run(5000)
    assert warnings(room) == [0]


@pytest.mark.parametrize("touch", [MUTE, HELP], ids=["muted", "calling for help"])
def test_it_is_not_said_to_somebody_who_wants_quiet_or_help(room, touch):
    room.gateway.send("settings", settings={"help_control": True})
    make_it(room, day=True)
    room.unit.network(False)
    room.unit.run(300)
    room.unit.tap(*touch)
    room.unit.mains(False)
    room.unit.run(20_000)
    assert warnings(room) == [] and "Plug me in" in room.showing()


def test_it_does_not_take_the_place_of_a_tap_that_waits_for_the_microphone(room):
    make_it(room, day=True)
    room.unit.mains(False)
    turn = room.ask()
    room.unit.run(3500)
    room.gateway.reply(turn, tone(300), goodbye=True)
    room.unit.wait_for("IDLE")
    room.unit.tap()
    room.unit.run(500)
    assert room.reasons()[-2:] == ["goodbye", "tap"]


def test_it_does_not_wipe_away_the_advice_to_use_the_phone(room):
    make_it(room, day=True)
    room.unit.network(False)
    room.unit.mains(False)
    room.unit.run(2000)
    room.unit.tap()
    room.unit.run(9000)
    assert "use your phone" in room.showing() and warnings(room) == []


def test_a_flat_battery_switches_the_unit_off_and_the_mains_brings_it_back(room):
    room.unit.battery(0.02)
    room.unit.mains(False)
    room.unit.run(3000)
    assert (room.unit.state, room.unit.status()) == (None, None)
    room.unit.mains(True)
    room.unit.wait_online()


@pytest.mark.parametrize("held_ms", [500, 2000, 4500])
def test_the_gateway_hears_of_a_held_key_and_of_one_that_was_let_go(room, held_ms):
    before = len(room.gateway.got("status"))
    room.unit.power_key(held_ms)
    assert ("Switching off" in room.text()) == (held_ms > 1000)
    room.unit.run(8000)
    sent = [one["status"] for one in room.gateway.got("status")[before:]]
    flags = {500: [], 2000: [True, None], 4500: [True]}[held_ms]
    assert [one.get("switching_off") for one in sent] == flags
    assert room.unit.online == (held_ms < 4000)
    if held_ms == 2000:
        assert sent[1]["uptime_s"] - sent[0]["uptime_s"] >= 5  # when it would have been off


def test_each_status_tells_of_the_key_until_it_is_known_to_be_let_go(room):
    before = len(room.gateway.got("status"))
    room.unit.power_key(2000)
    room.unit.tap()
    room.unit.run(6000)
    sent = room.gateway.got("status")[before:]
    assert [one["status"].get("switching_off") for one in sent] == [True, True, None]
