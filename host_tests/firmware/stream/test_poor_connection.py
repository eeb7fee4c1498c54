"""Turns over a line that stalls, crawls or breaks."""

from itertools import accumulate

import numpy as np
import pytest

from companion import protocol
from companion.protocol import RATE
from companion_tools import audio
from host_tests.firmware import scripted_gateway
from host_tests.firmware.scripted_gateway import WORDS, tone

pytestmark = pytest.mark.micropython

STOP, MUTE, HELP = (60, 220), (260, 220), (290, 20)
FINISHED = ["tap", "vad_end", "tts_start", "tts_end"]
IN_TCP_BYTES = 5760 + 650  # and one message that the socket had begun to take


def talk(seconds):
    return np.resize(WORDS, int(seconds * RATE))


def start_talking(room, seconds):
    room.unit.tap()
    room.unit.wait_for("LISTENING")
    room.unit.play(talk(seconds), wait=False)


def finish(room, turn):
    room.gateway.reply(turn, tone(300))
    room.wait("played")
    room.unit.wait_for("LISTENING")


def spoken(room):
    kinds = ("hello", "open", "commit", "take_back", "choice", "cancel", "close")
    return [message["type"] for message in room.gateway.messages if message["type"] in kinds]


def test_a_stall_of_ten_seconds_is_sat_out_with_a_sign_and_nothing_is_lost(room):
    start_talking(room, 4)
    room.unit.run(500)
    room.unit.internet(False)
    room.unit.run(3300)
    assert "still listening" in room.showing()
    room.unit.run(6700)
    assert (room.unit.state, "Please wait" in room.showing()) == ("PROCESSING", True)
    room.unit.internet(True)
    turn = room.wait("commit")["turn"]
    room.unit.run(500)
    assert "Slow" not in room.showing()
    finish(room, turn)
    assert (room.reasons(), room.gateway.connections) == (FINISHED, 1)
    assert len(room.gateway.audio[turn]) > 4 * RATE


def test_an_utterance_goes_again_whole_on_a_new_connection_and_is_answered_once(room):
    turn = room.ask()
    first = room.gateway.audio.pop(turn)
    for message in room.gateway.reply_messages(turn, tone(1000))[:2]:
        room.gateway.send_raw(message)
    room.unit.run(100)
    room.gateway.hang_up()
    assert room.wait("commit", 2)["turn"] == turn
    finish(room, turn)
    assert room.gateway.audio[turn] == first
    assert spoken(room) == ["hello", "open", "commit"] * 2
    assert len({opened["key"] for opened in room.gateway.got("open")}) == 1
    assert (room.reasons(), room.gateway.got("played")[0]["samples"]) == (FINISHED, 4800)


def test_words_spoken_while_the_router_is_off_arrive_when_it_returns(room):
    room.unit.tap()
    room.unit.wait_for("LISTENING")
    room.unit.network(False)
    room.unit.play(talk(2))
    room.unit.run(8000)
    room.unit.network(True)
    turn = room.wait("commit")["turn"]
    finish(room, turn)
    assert (room.reasons(), room.seen("mic_samples_lost")) == (FINISHED, 0)
    assert len(room.gateway.audio[turn]) > 2 * RATE
    assert room.text().count("Slow connection. Please") == 1  # with no flicker on reconnecting


def test_a_touched_choice_goes_again_too(room):
    room.unit.tap()
    room.gateway.send("display", title="Sleep", choices=["Well", "Badly"])
    room.unit.run(1200)
    room.gateway.hang_up()
    room.unit.tap(80, 150)
    assert room.wait("choice")["text"] == "Well"
    assert spoken(room) == ["hello", "open", "hello", "open", "choice"]


def test_a_turn_that_was_given_up_is_said_to_have_failed_and_never_sent_later(room):
    room.unit.network(False)
    room.unit.run(100)
    room.unit.network(True)
    room.unit.wait_online()
    start_talking(room, 1)
    room.unit.network(False)
    room.unit.wait_for("SPEAKING", 21_000)
    assert room.reasons() == ["tap", "vad_end", "link_lost", "notice"]
    room.unit.network(True)
    room.wait("hello", 3)
    room.unit.run(1000)
    assert (room.gateway.audio, room.gateway.got("commit")) == ({}, [])


def test_with_nothing_said_a_lost_connection_is_soon_admitted(room):
    room.unit.tap()
    room.unit.wait_for("LISTENING")
    room.unit.network(False)
    room.unit.wait_for("SPEAKING", 4500)
    assert room.reasons() == ["tap", "link_lost", "notice"]


def begin_reply(room):
    """The first half of it arrives. Returns the rest."""
    messages = room.gateway.reply_messages(room.ask(), tone(2000))
    for message in messages[:11]:
        room.gateway.send_raw(message)
    room.unit.wait_for("SPEAKING")
    room.unit.run(300)
    return messages[11:]


def test_a_reply_that_has_begun_goes_on_and_its_utterance_is_not_sent_again(room):
    rest = begin_reply(room)
    room.gateway.hang_up()
    assert room.wait("open", 2)["playing"] == [1, RATE, RATE]
    for message in rest:
        room.gateway.send_raw(message)
    assert room.wait("played")["samples"] == 2 * RATE
    assert spoken(room) == ["hello", "open", "commit", "hello", "open"]


def test_a_reply_that_cannot_go_on_ends_in_the_notice(room):
    begin_reply(room)
    room.unit.network(False)
    room.unit.wait_until(lambda: "notice" in room.reasons(), 20_500)
    assert (room.reasons()[3:], room.seen("resets")) == (["link_lost", "notice"], [])


def test_a_reply_that_is_all_here_is_played_to_its_end_without_the_line(room):
    room.gateway.reply(room.ask(), tone(1500))
    room.unit.wait_for("SPEAKING")
    room.unit.run(300)
    room.gateway.hang_up()
    room.unit.wait_for("LISTENING")
    assert room.reasons() == FINISHED
    room.ask()
    assert spoken(room) == ["hello", "open", "commit"] * 2
    assert room.gateway.got("open")[1]["played"] == [1, 24_000]


def test_a_gateway_that_refuses_the_utterance_is_not_given_it_again(room):
    room.ask()
    room.gateway.send_close(protocol.MALFORMED)
    room.unit.wait_for("SPEAKING", 1000)
    assert room.reasons()[2:] == ["link_lost", "notice"]


@pytest.mark.parametrize("control", [STOP, MUTE])
def test_speech_that_is_still_waiting_never_leaves_after_stop_or_mute(room, control):
    start_talking(room, 3)
    room.unit.internet(False)
    room.unit.run(2500)
    room.unit.tap(*control)
    room.unit.internet(True)
    room.wait("close")
    room.unit.run(1000)
    assert sum(map(len, room.gateway.audio.values())) <= IN_TCP_BYTES


@pytest.mark.parametrize(("fault", "seconds"), [("internet", 0.7), ("network", 2)])
def test_words_are_still_delivered_after_an_impatient_tap(room, fault, seconds):
    start_talking(room, seconds)
    getattr(room.unit, fault)(False)
    room.unit.wait_for("PROCESSING")
    room.unit.run(50)
    room.unit.tap()
    getattr(room.unit, fault)(True)
    assert len(room.gateway.audio[room.wait("commit")["turn"]]) > seconds * RATE


def test_a_turn_that_makes_the_gateway_fail_is_tried_only_a_few_times(room):
    room.ask()
    for count in range(1, 5):
        room.wait("commit", count)
        room.gateway.send_close(1011)
    room.unit.wait_for("SPEAKING", 1000)
    assert room.reasons()[2:] == ["link_lost", "notice"]


def test_help_does_not_queue_behind_speech_or_sit_out_a_stall():
    with scripted_gateway.room({"help_control": True}) as room:
        start_talking(room, 2)
        room.unit.internet(False)
        room.unit.run(1500)
        room.unit.tap(*HELP)
        room.unit.wait_for("SPEAKING", 5000)
        assert room.reasons() == ["tap", "help", "link_lost", "notice"]
        room.unit.internet(True)
        room.wait("help")
        assert sum(map(len, room.gateway.audio.values())) <= IN_TCP_BYTES


@pytest.mark.parametrize("line", [{"round_trip_ms": 400}, {"line_kbit_s": 100}])
def test_on_a_slow_line_speech_arrives_late_and_no_sentence_is_broken(line):
    with scripted_gateway.room(parameters=line | {"step_ms": 20}) as room:
        turn = room.ask(talk(8))
        assert room.gateway.got("commit")[0]["at_ms"] > room.transitions()[1]["ts"] + 1000
        assert len(room.gateway.audio[turn]) > 8 * RATE
        codes, head = audio.to_mulaw(tone(100)), protocol.header(protocol.AUDIO, turn)
        for start in 0, 4 * RATE:
            room.gateway.send("caption", turn=turn, text="Hello.", start=start, samples=4 * RATE)
            for _ in range(40):
                room.gateway.send_raw(head + codes)
        room.gateway.send("end", turn=turn, samples=8 * RATE, goodbye=False)
        room.wait("played")
        played = accumulate(span["end"] - span["start"] for span in room.seen("speaker"))
        assert {round(ms, -1) for ms in played} <= {4000, 8000}
        assert room.seen("speaker")[0]["start"] - room.transitions()[2]["ts"] < 200


def test_a_reply_whose_only_sentence_broke_off_is_still_played(room):
    turn = room.ask()
    room.gateway.send("caption", turn=turn, text="Hello.", start=0, samples=4 * RATE)
    room.gateway.send_raw(protocol.header(protocol.AUDIO, turn) + audio.to_mulaw(tone(100)))
    room.gateway.send("end", turn=turn, samples=1600, goodbye=False)
    assert room.wait("played")["samples"] == 1600
