"""A microphone that fails is restarted and reported."""

import pytest

from host_tests.firmware import scripted_gateway
from host_tests.firmware.scripted_gateway import tone

pytestmark = pytest.mark.micropython


def test_a_mic_that_gives_only_zeros_after_a_reply_is_restarted_and_reported(room):
    room.gateway.reply(room.ask(), tone(300))
    room.wait("played")
    room.unit.wait_for("LISTENING")
    room.unit.mic_fault("zeros")
    room.wait("close")
    room.unit.wait_for("IDLE")
    assert "microphone" in room.faults()
    assert room.gateway.got("status")[-1]["status"]["mic"]["restarts"] == 1
    assert room.ask()


def test_a_mic_that_stalls_while_the_link_stays_up_and_ticks_wrap_is_reported_and_recovers():
    with scripted_gateway.room(online=False) as room:
        room.unit.wait_online()
        room.unit.run(room.unit.parameters.ticks_wrap_after_ms - room.unit.now - 500)
        room.unit.mic_fault("stall")
        room.unit.run(4000)
        assert room.ask()
        assert room.gateway.got("status")[-1]["status"]["mic"]["restarts"] == 1
        assert room.gateway.connections == 1


def test_the_watchdog_restarts_a_unit_whose_mic_stays_dead(room):
    room.unit.mic_fault("zeros", lasting=True)
    room.wait("hello", 2)
    room.unit.mic_fault(None)
    assert len(room.seen("resets")) == 1
    room.unit.run(2500)
    assert room.ask()
