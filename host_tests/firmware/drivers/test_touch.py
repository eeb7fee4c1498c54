"""A tap on Help is taken, or else asked for again, whatever the unit was doing."""

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from companion_tools.device.traces.replay import replay
from host_tests import stalls
from host_tests.device.certificates import Authority

pytestmark = pytest.mark.micropython


def test_no_tap_falls_between_the_writes_that_follow_a_conversation():
    with stalls.home(["tap"]) as room:
        unit = room.unit
        for after_ms in 0, 25, 50, 75:
            stalls.the_end_of_a_conversation(room)
            writes = len(unit.flash_writes)
            unit.wait_until(lambda writes=writes: len(unit.flash_writes) > writes)
            unit.run(after_ms)
            unit.tap()
            unit.run(300)
            assert room.reasons()[-1] == "tap"


@pytest.mark.parametrize(("latches", "outcome"), [(True, stalls.ASKED_AGAIN), (False, stalls.LOST)])
def test_a_tap_within_a_handshake_is_asked_for_again_if_the_board_keeps_its_interrupt(
    latches, outcome
):
    with stalls.home(["tap"], touch_latches=latches) as room:
        room.secure(Authority())
        assert stalls.tap_help(room, stalls.a_handshake, 400) == outcome
        assert replay(room.unit.trace()).differences == []


def test_in_a_turn_a_missed_tap_is_asked_for_on_the_screen_and_the_turn_goes_on():
    with stalls.home(["tap"]) as room:
        room.secure(Authority())
        assert stalls.tap_help(room, stalls.a_handshake_in_a_turn, 400) == stalls.ASKED_AGAIN
        assert room.reasons()[:2] == ["tap", "vad_end"] and len(room.gateway.got("commit")) == 2


def test_a_stall_with_no_touch_or_with_a_finger_that_stays_asks_for_nothing(room):
    room.unit.stall(500)
    room.unit.run(1000)
    assert room.reasons() == []
    room.unit.stall(500)
    room.unit.run(100)
    room.unit.tap(ms=600)
    room.unit.stall(500)
    room.unit.run(1000)
    assert room.reasons() == ["tap"] and "missed_touch" not in room.unit.status()["dropped"]


def test_a_p384_chain_stalls_the_unit_for_longer():
    took = []
    for curve in ec.SECP256R1, ec.SECP384R1:
        with stalls.home(["tap"], tls_clock_error_s=0) as room:
            room.secure(Authority(curve=curve))
            stalls.a_handshake(room)
            began = room.unit.now
            room.wait("hello", 3)
            took.append(room.unit.now - began)
    assert took[1] - took[0] == pytest.approx(room.unit.parameters.tls_p384_ms, abs=30)
