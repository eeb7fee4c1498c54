"""The turn machine while a responder is on the line."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from companion.protocol import MAX_TALK_MS
from companion.turn import fsm
from host_tests.firmware.machines import INPUTS, QUIET, VOICE, Bench


def talking(state, **options):
    bench = Bench(**options)
    bench.step("put_through")
    if state != "PROCESSING":
        for name, value in ("audio", 3200), ("end", 0), ("played", 0):
            bench.step(name, value)
    if state == "SPEAKING":
        bench.step("audio", 3200)
    assert bench.state == state
    bench.core.machine.outbox.clear()
    return bench


def test_her_voice_is_sent_in_listening_and_theirs_plays_in_speaking():
    bench = talking("LISTENING")
    bench.hear(VOICE, 400)
    bench.hear(QUIET, 100_000)
    assert (bench.state, bench.core.facts.utterance.length_ms) == ("LISTENING", 100_400)
    assert bench.sent() == [], "no pause, commit or deadline applies"
    for name, value in ("audio", 640), ("end", 0), ("played", 0):
        bench.step(name, value)
    assert bench.reasons() == ["put_through", "tts_start", "tts_end", "responder", "tts_end"]
    assert bench.core.facts.utterance.length_ms == 0, "nothing from before LISTENING is sent"


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([name for name in INPUTS if name != "played"])), st.booleans())
def test_nothing_but_the_end_of_the_announcement_opens_the_microphone(names, duplex):
    bench = talking("PROCESSING", duplex=duplex)
    for name in names:
        bench.step(name, {"audio": 3200, "mic_settled": 1}.get(name, 0))
        bench.hear(VOICE, 300)
        assert not (bench.core.facts.talk and bench.state == "LISTENING")


@pytest.mark.parametrize("state", fsm.AWAKE)
@pytest.mark.parametrize(
    ("name", "reasons", "notice"),
    [
        ("stop", ["stop_talk"], None),
        ("mute", ["muted"], None),
        ("hang_up", ["hang_up", "notice"], "talk_over"),
        ("offline", ["link_lost", "notice"], "talk_over"),
    ],
)
def test_a_talk_ends_at_once_in_any_state(state, name, reasons, notice):
    bench = talking(state)
    before, facts = len(bench.reasons()), bench.core.facts
    bench.step(name, 1)
    assert (bench.reasons()[before:], facts.talk, facts.notice()) == (reasons, False, notice)
    assert ("turn_ended", fsm.WITHDRAW) in [(k, d) for k, _, d in bench.core.machine.outbox]


@pytest.mark.parametrize("name", ["ring", "put_through"])
def test_a_muted_unit_takes_no_talk(name):
    bench = Bench()
    bench.step("mute", 1)
    bench.step(name)
    assert (bench.state, bench.trace.refused[name], bench.sent()) == ("IDLE", 1, [])


@pytest.mark.parametrize("state", fsm.AWAKE)
def test_help_is_sent_without_cutting_the_responder_off(state):
    bench = talking(state)
    bench.step("help")
    assert (bench.state, bench.core.facts.talk, bench.sent()) == (state, True, ["help"])
    bench.step("offline")
    assert bench.core.facts.notice() == "help_offline"


def test_words_that_a_talk_cuts_short_are_still_sent_to_be_checked():
    bench = Bench().reach("LISTENING")
    bench.hear(VOICE, 400)
    bench.step("put_through")
    assert bench.sent() == ["open", "commit", "cancel", "close", "open", "put_through"]
    assert ("turn_ended", 1, fsm.FINISH) in bench.core.machine.outbox


def test_the_unit_ends_a_talk_that_its_gateway_does_not():
    bench = talking("LISTENING")
    bench.wait(MAX_TALK_MS - 100)
    assert bench.state == "LISTENING"
    bench.wait(100)
    assert bench.reasons()[-2:] == ["timeout", "notice"]
