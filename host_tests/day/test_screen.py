"""The unit between conversations, and under a shaky finger."""

import numpy as np
import pytest

from companion_tools.audio import from_mulaw
from companion_tools.gateway.dialogue import chime
from host_tests.firmware import scripted_gateway
from host_tests.firmware.scripted_gateway import PER_MS, SENTENCE, WORDS, tone
from host_tests.firmware.test_home import MUTE

pytestmark = pytest.mark.micropython

OK, FIRST_CHOICE = (50, 215), (50, 150)
CLOCK = ["Saturday morning", "9:32", "4:00 pm: Ring Sue"]


@pytest.fixture
def room():
    with scripted_gateway.room(runtime="micropython") as online:
        yield online


def rest(room, note="", number=0, clock=()):
    room.gateway.send("rest", note=note, id=number, clock=list(clock))
    room.unit.run(500)


def test_a_note_stays_through_a_conversation_until_ok_is_touched(room):
    rest(room, "Tea is at four", 7)
    room.unit.tap()
    room.unit.wait_for("LISTENING")
    room.unit.wait_for("IDLE", 20_000)
    room.unit.run(500)
    assert "Tea is at four" in room.showing()
    room.unit.tap(*OK)
    rest(room, "And another", 8)
    room.unit.tap(*OK)  # the same shaky finger
    room.unit.run(500)
    assert [message["id"] for message in room.gateway.got("noted")] == [7]
    assert room.unit.state == "IDLE"


def test_the_clock_leaves_the_ring_off_and_goes_when_it_is_no_longer_sure():
    with scripted_gateway.room(runtime="micropython", parameters={"step_ms": 100}) as room:
        rest(room, clock=CLOCK)
        assert "Ring Sue Saturday morning 9:32" in room.showing() and not np.any(room.unit.ring)
        room.unit.run(66_000)
        assert "9:32" not in room.showing()


def test_muting_is_said_aloud_and_shown_even_after_a_failure(room):
    room.gateway.send("error", turn=room.ask(), cause="tts")
    room.unit.wait_for("SPEAKING")
    room.unit.wait_for("IDLE", 20_000)
    room.unit.run(500)
    room.unit.tap(*MUTE)
    room.unit.wait_for("SPEAKING")
    room.unit.wait_for("IDLE")
    room.unit.run(500)
    assert "Microphone is off" in room.showing() and len(room.seen("speaker")) == 2


def test_a_finger_that_keeps_landing_does_not_undo_a_mute(room):
    for _ in range(15):
        room.unit.tap(*MUTE)
        room.unit.run(220)
    assert room.unit.status()["muted"] and room.reasons().count("notice") == 1


def test_two_touches_are_one_answer_and_it_is_shown(room):
    room.gateway.send("display", title="Sleep well?", choices=["Yes", "No"])
    room.unit.tap(160, 30)
    room.unit.run(1200)
    room.unit.tap(*FIRST_CHOICE)
    room.unit.run(200)
    assert '"Yes"' in room.showing()
    room.gateway.reply(room.wait("choice")["turn"], tone(50))
    room.gateway.send("display", title="Tablets taken?", choices=["Yes", "No"])
    room.unit.run(550)
    assert room.unit.state == "LISTENING"
    room.unit.tap(*FIRST_CHOICE)
    room.unit.run(300)
    assert len(room.gateway.got("choice")) == 1


def test_a_long_word_is_shown_whole(room):
    room.gateway.reply(room.ask(), tone(1500), text="Congratulations, granddaughter!")
    room.unit.wait_for("SPEAKING")
    room.unit.run(700)
    assert "Congratulations, granddaughter!" in room.showing()


def test_its_own_chime_and_notices_are_never_taken_for_speech():
    settings = {"wake": ["tap", "voice", "name", "cry"]}
    with scripted_gateway.room(settings, runtime="micropython", board="cores3-pdm") as room:
        room.gateway.send("check_in")
        sound = np.append(from_mulaw(chime.CODES), SENTENCE)
        room.gateway.reply(room.wait("check_in")["turn"], sound, goodbye=True)
        room.wait("played")
        for _ in range(2):
            room.unit.run(1500)
            room.unit.tap(*MUTE)
            room.unit.run(3000)
        assert room.reasons() == ["check_in", "tts_start", "goodbye", *["notice", "goodbye"] * 2]


def test_whatever_sound_stops_a_reply_is_sent_so_that_the_reply_can_go_on():
    with scripted_gateway.room(runtime="micropython", board="cores3-pdm") as room:
        room.gateway.reply(room.ask(), np.tile(SENTENCE, 2))
        room.unit.wait_for("SPEAKING")
        room.unit.run(1500)
        room.unit.play(WORDS[: 400 * PER_MS])
        assert room.wait("played")["by_voice"] and room.wait("commit", 2)
