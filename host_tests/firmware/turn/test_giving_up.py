"""A turn outlives a slow or lost connection, until a guard gives it up and the trace says why."""

import pytest

from companion.turn import fsm, tracing
from companion_tools.device.traces import wording
from companion_tools.device.traces.replay import replay
from host_tests.firmware.machines import QUIET, VOICE, Bench


def waited_ms(bench):
    began, turn = bench.now, bench.core.turn
    while bench.core.turn == turn:
        bench.wait(100)
    return bench.now - began


def cause(bench):
    """As the unit traced it, and as replay finds it again."""
    *_, lost, notice = bench.records("transition")
    assert (lost["reason"], notice["reason"]) == ("link_lost", "notice")
    [replayed] = replay(tracing.decode(bench.trace.read(0)[1], 0)).given_up
    assert wording.transition(replayed) == wording.transition(lost)
    return lost["cause"]


@pytest.mark.parametrize(
    ("state", "silent_ms", "after_ms", "why"),
    [
        ("LISTENING", 0, 4000, "nothing_said"),
        ("PROCESSING", 1000, 19_000, "gateway_silent"),
        ("PROCESSING", 30_000, 6000, "gateway_silent"),
        ("SPEAKING", 1000, 19_000, "gateway_silent"),
    ],
)
def test_a_lost_connection_is_waited_for(state, silent_ms, after_ms, why):
    bench = Bench().reach(state)
    bench.step("offline", silent_ms)
    assert (waited_ms(bench), cause(bench)) == (after_ms, why)


@pytest.mark.parametrize("state", fsm.AWAKE)
def test_a_turn_that_the_gateway_would_not_take_again_ends_at_once(state):
    bench = Bench().reach(state)
    bench.be_refused()
    assert cause(bench) == "unresumable"


def test_a_turn_is_sent_again_three_times():
    bench = Bench().reach("PROCESSING")
    for _ in range(3):
        bench.step("offline")
        bench.step("online")
    assert bench.state == "PROCESSING"
    bench.step("offline")
    assert cause(bench) == "resumed_too_often"


def test_a_check_in_that_has_not_begun_is_not_waited_for():
    bench = Bench()
    bench.step("check_in")
    bench.step("offline")
    assert cause(bench) == "nothing_to_resend"


def test_words_about_help_are_not_left_hanging():
    bench = Bench().reach("SPEAKING")
    bench.step("help_state", tracing.HELP.index("sending"))
    bench.step("offline")
    assert (cause(bench), bench.core.facts.sound) == ("call_open", "help_unsure")


def test_a_resident_who_is_speaking_may_finish():
    bench = Bench().reach("LISTENING")
    bench.step("offline")
    bench.hear(VOICE, 10_000)
    bench.hear(QUIET, 2020)
    assert bench.reasons() == ["tap", "vad_end"]


def test_a_hesitant_start_begins_the_wait_for_speech_afresh():
    bench = Bench().reach("LISTENING")
    bench.step("offline")
    bench.hear(QUIET, 3500)
    bench.hear(VOICE, 100)
    bench.hear(QUIET, 4500)
    assert bench.state == "LISTENING"
    bench.hear(QUIET, 200)
    assert cause(bench) == "nothing_said"


def test_a_reply_that_is_all_here_needs_no_connection():
    bench = Bench().reach("SPEAKING")
    bench.step("end", 1)
    bench.be_refused()
    bench.wait(5000)
    bench.step("played")
    assert bench.reasons()[-2:] == ["tts_start", "goodbye"]


def test_the_part_of_a_reply_that_came_before_a_new_connection_does_not_count():
    bench = Bench().reach("PROCESSING")
    bench.step("audio", 1600)
    bench.step("offline")
    bench.step("online")
    bench.step("audio", 1600)
    assert bench.state == "PROCESSING"


def test_a_slow_connection_puts_the_deadline_off_but_not_for_ever():
    bench = Bench().reach("PROCESSING")
    bench.step("slow", 1)
    assert waited_ms(bench) == fsm.MAX_HELD_UP_MS + fsm.DEADLINE_MS["PROCESSING"]


def test_a_tap_does_not_cancel_words_that_the_connection_is_holding_up():
    bench = Bench().reach("PROCESSING")
    bench.step("slow", 1)
    bench.wait(100)
    bench.step("tap")
    assert (bench.state, bench.trace.refused["cancel"]) == ("PROCESSING", 1)
