"""Conversations through the whole firmware, and the faults that voice devices have in them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from companion import protocol
from companion.ui.look import RING
from companion_tools import audio
from host_tests.firmware import scripted_gateway
from host_tests.firmware.scripted_gateway import BOARDS, PER_MS, SENTENCE, WORDS, tone
from host_tests.gateway.rig import shown

pytestmark = pytest.mark.micropython

TAIL_MS = 43 + 15  # the DMA ring, and the pass in which the abort is noticed
STOP, MUTE, UNMUTE = (60, 215), (260, 215), (160, 215)


def spans(room, state):
    transitions = room.transitions()
    ends = [t["ts"] for t in transitions[1:]] + [room.unit.now + 1000]
    return [(t["ts"], end) for t, end in zip(transitions, ends, strict=False) if t["to"] == state]


def check_promises(room):
    """Judged by what the room and the gateway saw."""
    speaking, listening = spans(room, "SPEAKING"), spans(room, "LISTENING")
    for sound in room.seen("speaker"):
        for ms in range(sound["start"], sound["end"], 10):
            assert any(start <= ms <= end + TAIL_MS for start, end in speaking)
    hellos = [hello["at_ms"] for hello in room.gateway.got("hello")]
    sent_again = [
        (at, to) for at in hellos for fro, to in spans(room, "PROCESSING") if fro < at < to
    ]
    for ms in room.gateway.audio_times:
        assert any(start <= ms <= end + 40 for start, end in listening + sent_again)
    ring = room.seen("ring")
    for state in RING:
        for start, end in spans(room, state):
            if end - start > 20 and start + 5 < room.unit.now:
                during = [c for c in ring if c["ts"] < end]
                assert not during or during[-1]["ts"] <= start + 5
                assert tuple(during[-1]["rgb"] if during else (0, 0, 0)) == RING[state]


@pytest.mark.parametrize("runtime", ["micropython", "cpython"])
def test_a_conversation_goes_blue_amber_white_and_blue_and_needs_one_tap(runtime):
    with scripted_gateway.room(runtime=runtime) as room:
        for _ in range(2):
            turn = room.ask()
            room.unit.run(200)
            room.gateway.reply(turn, tone(500), text="Good morning.")
            room.unit.wait_for("SPEAKING")
            room.unit.wait_for("LISTENING")
        room.unit.tap(*STOP)
        assert room.reasons() == ["tap", *["vad_end", "tts_start", "tts_end"] * 2, "dismiss"]
        assert all(word in room.text() for word in ("Listening", "Thinking", "Speaking", "Good"))
        assert room.seen("mic_samples_lost") == 0
        check_promises(room)


def test_the_gateway_gets_the_utterance_without_a_gap_from_a_soft_start_on():
    speech = SENTENCE[np.flatnonzero(abs(SENTENCE) > 500)[0] :].copy()
    speech[: 150 * PER_MS] //= 60
    with scripted_gateway.room(runtime="micropython", parameters={"room_noise": 2}) as room:
        room.unit.tap()
        room.unit.run(1000)
        room.unit.play(speech[: 1500 * PER_MS], wait=False)
        room.unit.run(700)
        room.unit.stall(200)
        heard = audio.from_mulaw(room.gateway.audio[room.wait("commit")["turn"]]).astype(float)
    for start, end in [(0, 150), (150, 1500)]:
        at = np.argmax(np.correlate(heard, speech[: 1500 * PER_MS].astype(float)))
        part = slice(start * PER_MS, end * PER_MS)
        assert np.corrcoef(heard[at:][part], speech[part])[0, 1] > 0.95


def test_a_tap_silences_a_reply_within_100_ms_and_the_gateway_learns_how_much_was_heard(room):
    room.gateway.reply(room.ask(), tone(4000))
    room.unit.wait_for("SPEAKING")
    room.unit.run(1500)
    room.unit.tap()
    room.unit.wait_for("LISTENING")
    (sound,) = room.seen("speaker")
    assert sound["end"] - room.seen("touches")[-1]["ts"] <= 100
    assert abs(room.wait("played")["samples"] / PER_MS - (sound["end"] - sound["start"])) < 120
    assert room.reasons()[-1] == "barge_in"


@pytest.mark.parametrize(("tap", "reason"), [(True, "barge_in"), (False, "timeout")])
def test_a_gateway_that_goes_mute_in_mid_reply_traps_nobody(room, tap, reason):
    for message in room.gateway.reply_messages(room.ask(), tone(2000))[:6]:
        room.gateway.send_raw(message)
    room.unit.run(1500)
    if tap:
        room.unit.tap()
    room.unit.wait_until(lambda: reason in room.reasons(), 400 if tap else 11_000)


@pytest.mark.parametrize("lost", range(5))
def test_a_turn_ends_whichever_message_is_lost(room, lost):
    messages = room.gateway.reply_messages(room.ask(), tone(300))
    assert len(messages) == 5
    for message in messages[:lost] + messages[lost + 1 :]:
        room.gateway.send_raw(message)
    room.wait("played")
    room.unit.run(400)
    assert room.reasons()[3] == ("timeout" if lost == 4 else "tts_end")


def test_nothing_goes_up_until_a_fast_reply_and_its_echo_are_over():
    with scripted_gateway.room(runtime="micropython", parameters={"echo_db": 0}) as room:
        turn = room.ask()
        room.gateway.reply(turn, np.tile(WORDS, 7)[: 8000 * PER_MS])
        room.unit.wait_for("SPEAKING")
        room.unit.wait_for("LISTENING")
        room.unit.run(1500)
        (sound,) = room.seen("speaker")
        assert sound["end"] - sound["start"] == pytest.approx(8000, abs=2)
        assert room.transitions()[-1]["ts"] > sound["end"]
        assert list(room.gateway.audio) == [turn]


def test_audio_that_comes_after_the_deadline_is_dropped_and_counted(room):
    turn = room.ask()
    room.wait("close")
    room.unit.wait_for("IDLE")
    assert room.reasons()[2:] == ["timeout", "notice", "goodbye"]
    late = room.unit.now
    room.gateway.reply(turn, tone(500))
    room.unit.run(1000)
    assert room.unit.status()["dropped"]["audio"] == {"IDLE": 5}
    assert not room.unit.speaker(late).any()
    assert "went wrong" in room.text()


@pytest.mark.parametrize("samples", [40, 3200 + 1, 8000 + 37])
def test_a_reply_that_ends_on_a_short_frame_is_heard_to_its_last_sample(room, samples):
    sent = audio.from_mulaw(audio.to_mulaw(tone(samples / PER_MS) // 4 + 4000))
    room.gateway.reply(room.ask(), sent)
    assert room.wait("played")["samples"] == samples
    assert np.array_equal(np.trim_zeros(room.unit.speaker(volume=False)), sent)


def test_nothing_of_a_cancelled_turn_plays(room):
    old = room.ask()
    begun, *rest = room.gateway.reply_messages(old, tone(1000))[1:]
    room.gateway.send_raw(begun)
    room.unit.run(50)
    room.unit.tap()
    assert room.wait("cancel")["turn"] == old
    new = room.ask()
    for message in rest:
        room.gateway.send_raw(message)
    room.gateway.reply(new, tone(300))
    room.wait("played")
    assert [s["end"] - s["start"] for s in room.seen("speaker")] == [pytest.approx(300, abs=1)]
    assert room.unit.status()["dropped"]["audio"] == {"PROCESSING": 9}


def test_captions_turn_their_pages_in_step_with_the_speech(room):
    text = "First we shall talk about the roses in your garden, and lastly about the apple tree."
    room.gateway.reply(room.ask(), tone(6000), text=text)
    room.wait("played")
    start = room.seen("speaker")[0]["start"]
    shown = {word: e["ts"] - start for e in room.seen("text") for word in e["text"].split()}
    assert shown["First"] < 100
    assert 2000 < shown["apple"] < 6000 * text.index("apple") / len(text)


def test_a_hand_wakes_the_unit_and_is_counted_as_vision_in_other_states(room):
    room.unit.run(1000)  # in the dark, the sensor's noise must first show that it is there
    room.unit.hand()
    room.gateway.reply(room.ask(), tone(2000))
    room.unit.wait_for("SPEAKING")
    room.unit.hand()
    assert room.reasons()[0] == "hand"
    assert room.unit.status()["dropped"]["vision"] == {"SPEAKING": 1}


@pytest.mark.parametrize(("has_camera", "reasons"), [(True, ["face"]), (False, [])])
def test_a_face_wakes_the_unit_and_a_missing_camera_does_no_harm(has_camera, reasons):
    options = {"parameters": {"has_camera": has_camera}, "board": "cores3-bottom3"}
    with scripted_gateway.room({"wake": ["tap", "face"]}, **options) as room:
        room.unit.face()
        room.unit.run(200)
        assert room.reasons() == reasons
        assert room.unit.status()["camera"] is has_camera
        assert room.seen("mic_samples_lost") == 0


def test_waking_by_voice_keeps_the_first_word():
    with scripted_gateway.room({"wake": ["tap", "voice"]}, runtime="micropython") as room:
        room.unit.run(1500)
        room.unit.play(WORDS)
        heard = audio.from_mulaw(room.gateway.audio[room.wait("commit")["turn"]]).astype(float)
        assert room.reasons() == ["voice", "vad_end"]
    at = np.argmax(np.correlate(heard, WORDS.astype(float)))
    assert np.corrcoef(heard[at : at + len(WORDS)], WORDS)[0, 1] > 0.95


def test_when_no_words_were_heard_the_screen_asks_for_them_again(room):
    room.gateway.send("no_reply", turn=room.ask())
    room.unit.run(300)
    assert (room.unit.state, "Please say that again" in room.text()) == ("LISTENING", True)


def test_a_choice_can_be_touched(room):
    room.unit.tap()
    room.gateway.send("display", title="Sleep", choices=["Well", "Badly"])
    room.unit.run(200)
    room.unit.tap(240, 150)
    assert room.wait("choice")["text"] == "Badly"


def test_a_finger_that_lands_twice_neither_answers_a_question_nor_cancels_its_answer(room):
    room.gateway.send("display", title="Tablets taken?", choices=["Yes", "No"])
    for reasons in (["tap"], ["tap", "choice"]):
        room.unit.run(1100)
        room.unit.tap(80, 150)
        room.unit.run(200)
        room.unit.tap(90, 140)
        assert room.reasons() == reasons


def test_a_mute_is_visible_stops_the_microphone_and_survives_a_power_cut(room):
    room.unit.tap()
    room.unit.wait_for("LISTENING")
    room.unit.run(100)
    room.unit.tap(*MUTE)
    room.unit.run(500)
    restart = room.unit.now
    room.unit.power_cycle()
    room.wait("hello", 2)
    room.unit.tap()
    room.unit.hand()
    assert (room.unit.state, room.unit.status()["mic"]["frames"]) == ("IDLE", 0)
    assert any("Microphone is" in e["text"] for e in room.seen("text") if e["ts"] > restart)
    room.unit.tap(*UNMUTE)
    room.unit.run(3000)
    assert room.ask()


def test_a_spoken_mute_is_announced_and_saved_as_a_touched_one_is(room):
    turn = room.ask()
    room.gateway.send("mute", turn=turn)
    room.gateway.reply(turn, tone(300), text="Still on.")
    room.unit.run(3000)
    assert room.reasons()[2:4] == ["muted", "notice"] and "Still on" not in room.text()
    assert '"muted": true' in (room.unit.flash / "settings.json").read_text()


def test_the_gateway_cannot_mute_but_in_answer_to_her_words(room):
    room.gateway.send("mute", turn=1)
    room.unit.run(200)
    room.gateway.send("mute", turn=room.ask() + 1)
    room.unit.run(200)
    assert not room.unit.status()["muted"]


def test_a_finger_that_lands_twice_on_mute_leaves_the_microphone_off(room):
    room.unit.tap(*MUTE)
    room.unit.run(200)
    room.unit.tap(*MUTE)
    room.unit.run(3000)
    assert room.unit.status()["muted"]
    room.unit.tap(*UNMUTE)
    room.unit.run(200)
    assert not room.unit.status()["muted"]


def test_help_takes_the_words_of_the_turn_that_it_replaces_off_the_screen():
    with scripted_gateway.room({"help_control": True}) as room:
        room.gateway.send("heard", turn=room.ask(), text="Roses")
        room.unit.run(200)
        assert "Roses" in room.seen("text")[-1]["text"]
        room.unit.tap(290, 20)
        room.unit.run(400)
        assert "Roses" not in room.showing() and "Calling for help" in room.showing()


def test_progress_never_runs_ahead_of_what_was_heard_on_a_slow_board():
    with scripted_gateway.room(parameters={"call_us": 400}) as room:
        room.gateway.reply(room.ask(), tone(8000))
        room.wait("played")
        start = room.seen("speaker")[0]["start"]
        for progress in room.gateway.got("progress"):
            assert progress["samples"] / PER_MS <= progress["at_ms"] - start + 20


def test_a_tap_while_offline_is_answered_aloud_and_on_the_screen(room):
    room.unit.network(False)
    room.unit.run(300)
    room.unit.tap()
    room.unit.wait_for("IDLE")
    assert room.reasons() == ["notice", "goodbye"]
    assert "can't connect" in room.text()
    assert room.unit.speaker().any()


@pytest.mark.parametrize("board", BOARDS)
def test_the_steady_audio_path_allocates_nothing(board):
    with scripted_gateway.room({"patience_ms": 2000}, runtime="micropython", board=board) as room:
        unit, gateway = room.unit, room.gateway
        unit.run(1200)  # until the status and the trace have gone
        unit.heap_lock(True)
        unit.run(1000)
        unit.heap_lock(False)

        unit.tap()
        unit.play(np.tile(WORDS[200 * PER_MS : 900 * PER_MS], 6), wait=False)
        unit.run(600)
        before = len(gateway.audio[1])
        unit.heap_lock(True)
        unit.run(3000)
        unit.heap_lock(False)
        assert len(gateway.audio[1]) - before == pytest.approx(3000 * PER_MS, abs=640)

        frames = gateway.reply_messages(room.wait("commit")["turn"], tone(6000))[1:-1]
        for frame in frames[:15]:
            gateway.send_raw(frame)
        # Control messages do allocate: a batch of the trace, and the progress of each second.
        gateway.send("trace_ack", boot=gateway.got("trace")[-1]["boot"], next=1_000_000)
        room.wait("progress")
        unit.heap_lock(True)
        for frame in frames[15:]:
            gateway.send_raw(frame)
        unit.run(900)
        unit.heap_lock(False)
        gateway.send("end", turn=1, samples=6000 * PER_MS, goodbye=True)
        assert room.wait("played")["samples"] == 6000 * PER_MS
        assert (len(room.seen("speaker")), unit.status()["last_error"]) == (1, "")


@pytest.mark.parametrize("board", BOARDS)
def test_a_talk_shows_the_name_sends_only_after_the_announcement_and_ends_at_mute(board):
    with scripted_gateway.room(runtime="micropython", board=board) as room:
        unit, gateway = room.unit, room.gateway
        gateway.send("put_through", name="Sue")
        gateway.reply(turn := room.wait("put_through")["turn"], tone(2000))
        unit.wait_for("SPEAKING")
        unit.play(WORDS)
        assert not gateway.audio and "Sue is on the line" in shown(unit)

        unit.wait_for("LISTENING")
        unit.run(1500)  # until the status and the trace have gone
        before = len(gateway.audio[turn + 1])
        unit.heap_lock(True)
        unit.run(1000)
        unit.heap_lock(False)
        assert len(gateway.audio[turn + 1]) - before == pytest.approx(1000 * PER_MS, abs=640)

        gateway.reply(turn + 1, tone(2000))
        unit.wait_for("SPEAKING")
        unit.run(200)
        sent = len(gateway.audio_times)
        unit.play(WORDS)
        unit.tap(*MUTE)
        assert room.wait("close")["reason"] == "muted"
        gateway.send("put_through", name="Sue")
        unit.run(1000)
        unit.wait_for("IDLE")  # after the notice that it is muted
        assert (len(gateway.got("put_through")), len(gateway.audio_times)) == (1, sent)
        assert (unit.violations, unit.status()["last_error"]) == ([], "")


def act(room, action):
    unit, gateway = room.unit, room.gateway
    turn = max([m["turn"] for m in gateway.messages if "turn" in m], default=1)
    {
        "tap": unit.tap,
        "hand": lambda: unit.hand(120),
        "corner": lambda: unit.tap(*MUTE),
        "help": lambda: unit.tap(290, 20),
        "speak": lambda: (unit.play(WORDS), unit.run(400)),
        "reply": lambda: gateway.reply(turn, tone(600)),
        "error": lambda: gateway.send("error", turn=turn, cause="tts"),
        "check_in": lambda: gateway.send("check_in"),
        "hang_up": gateway.hang_up,
        "ring": lambda: gateway.send("ring"),
        "put_through": lambda: gateway.send("put_through", name="Sue"),
    }[action]()


ACTIONS = ["tap", "speak", "reply"] * 2 + ["hand", "corner", "help", "error", "check_in", "hang_up"]
ACTIONS += ["ring", "put_through"]


@settings(max_examples=8)
@given(
    st.lists(
        st.tuples(st.sampled_from(ACTIONS), st.sampled_from([0, 30, 300])), min_size=8, max_size=12
    )
)
def test_colour_uplink_and_sound_follow_the_state_whatever_happens(script):
    with scripted_gateway.room({"help_control": True, "patience_ms": 300}) as room:
        room.gateway.reply(room.ask(), tone(300))
        for action, wait_ms in script:
            act(room, action)
            room.unit.run(wait_ms)
        check_promises(room)
        assert room.unit.status()["last_error"] == ""


@pytest.mark.parametrize(
    "message",
    [
        "{",
        '{"type": "end", "turn": 1}',
        '{"type": "hint", "turn": 99999, "pause": 1, "patience_ms": 1}',
        b"\1" * 5000,
    ],
    ids=["not JSON", "a field missing", "no such turn", "too long"],
)
def test_a_malformed_message_costs_one_reconnection(room, message):
    room.gateway.send_raw(message)
    room.wait("hello", 2)
    assert room.unit.status()["last_error"] == ""


def test_messages_from_a_newer_gateway_are_ignored(room):
    room.gateway.send("poem", lines=4)
    room.gateway.send_raw(protocol.header(200, 1) + b"verse")
    room.gateway.send("settings", settings={"volume": 3, "colour": "red", "muted": True})
    room.unit.run(500)
    settings = room.unit.status()["settings"]
    assert (settings["volume"], settings["muted"], room.gateway.connections) == (3, False, 1)


def echoing_room(echo_db):
    options = {"board": "cores3-pdm", "runtime": "micropython", "parameters": {"echo_db": echo_db}}
    return scripted_gateway.room({"volume": 10}, **options)


@pytest.mark.parametrize("echo_db", [-32, 0])
def test_a_unit_that_listens_while_it_plays_does_not_interrupt_itself(echo_db):
    with echoing_room(echo_db) as room:
        turn = room.ask()
        room.gateway.reply(
            turn, np.concatenate([SENTENCE, np.zeros(1500 * PER_MS, np.int16), WORDS])
        )
        room.wait("played")
        room.unit.run(1000)
        assert room.reasons()[2:] == ["tts_start", "tts_end"]
        assert list(room.gateway.audio) == [turn]


def test_a_voice_stops_a_reply_within_400_ms_and_becomes_the_next_utterance():
    voice = SENTENCE[np.flatnonzero(abs(SENTENCE) > 1000)[0] :]
    with echoing_room(-20) as room:
        room.gateway.reply(room.ask(), np.tile(SENTENCE[::-1], 2))
        room.unit.run(2000)
        room.unit.play(voice)
        turn = room.wait("commit", 2)["turn"]
        assert room.reasons()[2:4] == ["tts_start", "barge_in"]
        assert room.seen("speaker")[-1]["end"] - room.seen("played")[-1]["start"] <= 400
        assert len(room.gateway.audio[turn]) > PER_MS * 600
        check_promises(room)


def test_the_last_of_five_choices_can_be_touched(room):
    room.unit.tap()
    scale = ["Never", "Rarely", "Sometimes", "Often", "Always"]
    room.gateway.send("display", title="How often?", choices=scale)
    room.unit.run(400)
    assert " ".join(scale) in room.text()
    room.unit.tap(240, 160)
    assert room.wait("choice")["text"] == "Always"
