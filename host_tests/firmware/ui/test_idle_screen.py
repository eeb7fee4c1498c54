"""The unit between conversations, and under a shaky finger."""

import numpy as np
import pytest

from companion_tools.audio import from_mulaw
from companion_tools.gateway.dialogue.reply.synthesis import CHIME
from host_tests.firmware import scripted_gateway
from host_tests.firmware.screens import ASKED, LONG, YES_OR_NOT
from host_tests.firmware.scripted_gateway import MUTE, PER_MS, SENTENCE, WORDS, tone

pytestmark = pytest.mark.micropython

OK, FIRST_CHOICE, SECOND_CHOICE = (140, 215), (50, 150), (260, 150)
CLOCK = ["Saturday morning", "9:32", "4:00 pm: Ring Sue"]


@pytest.fixture
def room():
    with scripted_gateway.room(runtime="micropython") as online:
        yield online


def rest(room, note="", number=0, clock=(), choices=("OK",)):
    room.gateway.send("rest", note=note, id=number, clock=list(clock), choices=list(choices))
    room.unit.run(600)


def answers(room):
    return [(message["id"], message["choice"]) for message in room.gateway.got("noted")]


def test_a_note_stays_through_a_conversation_until_ok_is_touched(room):
    rest(room, "Tea is at four", 7)
    room.unit.tap()
    room.unit.wait_for("LISTENING")
    room.unit.wait_for("IDLE", 20_000)
    room.unit.run(4000)
    assert "Tea is at four" in room.showing()
    room.unit.tap(*OK)
    rest(room, "And another", 8)
    room.unit.tap(*OK)  # the same shaky finger
    room.unit.run(500)
    assert [message["id"] for message in room.gateway.got("noted")] == [7]
    assert room.unit.state == "IDLE"


@pytest.mark.parametrize(("spot", "choice"), [(FIRST_CHOICE, "Yes"), (SECOND_CHOICE, "Not yet")])
def test_a_dose_question_is_answered_on_the_idle_screen(room, spot, choice):
    rest(room, ASKED, 7, choices=YES_OR_NOT)
    assert room.showing() == f"{ASKED} Yes Not yet Mute"
    room.unit.tap(*spot)
    room.unit.run(300)
    assert answers(room) == [(7, choice)] and "Thank you" in room.showing()
    assert room.reasons() == []


def test_a_note_stays_without_wifi_and_its_answer_is_sent_when_that_returns(room):
    rest(room, "Tea is at four", 7)
    room.unit.network(False)
    room.unit.wait_until(lambda: "Set up Wi-Fi" in room.showing(), 60_000)
    room.unit.run(300)
    assert room.showing() == "Not connected Set up Wi-Fi Tea is at four OK Mute"
    room.unit.tap(*OK)
    room.unit.run(5000)
    assert not room.unit.hotspot.name and "Tea" not in room.showing()
    room.unit.network(True)
    room.unit.wait_until(lambda: answers(room), 60_000)
    assert answers(room) == [(7, "OK")] and room.wait("noted")["ago_s"] >= 5


def test_an_answer_goes_again_on_each_connection_until_its_note_is_taken_away(room):
    rest(room, ASKED, 7, choices=YES_OR_NOT)
    room.unit.tap(*FIRST_CHOICE)
    room.gateway.hang_up()
    room.wait("noted", 2)
    rest(room)
    room.gateway.hang_up()
    room.wait("hello", 3)
    room.unit.run(1000)
    assert answers(room) == [(7, "Yes")] * 2


def test_a_finger_on_its_way_to_one_question_does_not_answer_the_next(room):
    rest(room, ASKED, 7, choices=YES_OR_NOT)
    room.gateway.send("rest", note="Have you taken your drops?", id=8, clock=[], choices=YES_OR_NOT)
    room.unit.run(200)
    room.unit.tap(*FIRST_CHOICE)
    room.unit.run(1200)
    room.unit.tap(160, 30)
    room.gateway.send("display", title="Had breakfast?", choices=YES_OR_NOT)
    room.unit.wait_for("LISTENING")
    room.unit.wait_for("IDLE", 20_000)
    room.unit.run(2000)
    room.unit.tap(*FIRST_CHOICE)
    room.unit.run(300)
    assert answers(room) == []


def test_a_question_is_not_kept_for_long_without_a_gateway(room):
    room.patch_firmware(
        "import companion.preload, companion.ui.idle_screen as r\nr.QUESTION_MS = 3000"
    )
    room.wait("hello", 2)
    rest(room, ASKED, 7, choices=YES_OR_NOT)
    room.unit.run(4000)
    room.unit.network(False)
    room.unit.run(2000)
    assert ASKED in room.showing()
    room.unit.run(2000)
    assert "tablets" not in room.showing()


def test_a_long_message_turns_its_pages(room):
    rest(room, LONG, 7)
    assert "chiropodist" in room.showing() and "aid." not in room.showing()
    room.unit.wait_until(lambda: "aid." in room.showing(), 31_000)
    assert "From Sue" in room.showing()


def test_the_words_about_a_lost_link_go_as_soon_as_it_returns(room):
    room.unit.network(False)
    room.unit.run(300)
    room.unit.tap()
    room.unit.wait_for("SPEAKING")
    room.unit.wait_for("IDLE")
    room.unit.run(300)
    assert "I can't connect" in room.showing()
    rested = room.unit.now
    room.unit.network(True)
    room.unit.wait_online()
    room.unit.run(300)
    assert room.unit.now - rested < 25_000 and "connect" not in room.showing()


def test_what_was_last_said_stays_while_the_unit_listens_and_no_longer(room):
    room.gateway.reply(room.ask(), tone(800), text="It is 10:20 in the morning.")
    room.wait("played")
    room.unit.run(600)
    assert room.showing() == "Listening It is 10:20 in the morning. Stop Mute"
    room.unit.wait_for("IDLE", 20_000)
    room.unit.tap()
    room.unit.run(600)
    assert room.showing() == "Listening Go ahead Stop Mute"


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
        sound = np.append(from_mulaw(CHIME), SENTENCE)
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
