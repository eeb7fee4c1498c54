import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from companion.turn import fsm, tracing
from companion.turn.fsm import REPLY
from host_tests.firmware.machines import INPUTS, QUIET, VOICE, Bench

STAY, DROP = "stay", "drop"
# fmt: off
OUTCOMES = {
    # input, value:      IDLE        LISTENING    PROCESSING   SPEAKING
    ("mic", VOICE):     (DROP,       STAY,        DROP,        DROP),
    ("far_voice", 0):   (DROP,       STAY,        DROP,        DROP),
    ("vision", 0):      ("hand",     DROP,        DROP,        DROP),
    ("name", 900):      ("name",     DROP,        DROP,        DROP),
    ("cry", 900):       ("cry",      DROP,        DROP,        DROP),
    ("called", 0):      (DROP,       STAY,        STAY,        DROP),
    ("tap", 0):         ("tap",      DROP,        "cancel",    "barge_in"),
    ("stop", 0):        (DROP,       "dismiss",   DROP,        DROP),
    ("choice", 0):      (DROP,       "choice",    DROP,        DROP),
    ("help", 0):        ("help",     "help",      STAY,        "help"),
    ("mute", 1):        (STAY,       "muted",     "muted",     "muted"),
    ("announce", 0):    ("notice",   DROP,        DROP,        DROP),
    ("missed_touch", 0): ("notice",  DROP,        DROP,        DROP),
    ("power", 0):       ("notice",   DROP,        DROP,        DROP),
    ("online", 0):      (STAY,       STAY,        STAY,        STAY),
    ("offline", 0):     (STAY,       STAY,        STAY,        STAY),
    ("slow", 1):        (DROP,       STAY,        STAY,        STAY),
    ("resumable", 0):   (DROP,       STAY,        STAY,        STAY),
    ("mic_settled", 0): (STAY,       "fault notice", STAY,     STAY),
    ("help_state", 4):  (STAY,       STAY,        STAY,        STAY),
    ("check_in", 0):    ("check_in", DROP,        DROP,        DROP),
    ("ring", 0):        ("ring",     "make_way ring", DROP,    DROP),
    ("put_through", 0): ("put_through", *["make_way put_through"] * 3),
    ("hang_up", 0):     (DROP,       DROP,        DROP,        DROP),
    ("finished", 500):  (DROP,       STAY,        DROP,        DROP),
    ("seems_finished", 500): (DROP,   STAY,        DROP,        DROP),
    ("late_hint", 500): (DROP,       DROP,        DROP,        DROP),
    ("phase", 0):       (DROP,       DROP,        STAY,        STAY),
    ("heard", 0):       (DROP,       DROP,        STAY,        STAY),
    ("caption", 0):     (DROP,       DROP,        STAY,        STAY),
    ("audio", 3200):    (DROP,       DROP,        "tts_start", STAY),
    ("withheld", 1):    (DROP,       DROP,        STAY,        STAY),
    ("wait", 5000):     (DROP,       DROP,        STAY,        STAY),
    ("end", 0):         (DROP,       DROP,        "notice",    STAY),
    ("no_reply", 0):    (DROP,       DROP,        "no_reply",  DROP),
    ("said_mute", 0):   (DROP,       DROP,        STAY,        DROP),
    ("error", 0):       (DROP,       DROP,        "notice",    "fault notice"),
    ("progress", 0):    (DROP,       DROP,        DROP,        STAY),
    ("played", 0):      (DROP,       DROP,        DROP,        "tts_end"),
    ("fault", 0):       (DROP,       "fault notice", "fault notice", "fault notice"),
}
# fmt: on
ANSWERED_OFFLINE = [("tap", 0), ("name", 900), ("cry", 900)]


def test_the_outcomes_cover_every_input_and_the_trace_knows_every_reason():
    assert {name for name, _ in OUTCOMES} == set(INPUTS)
    assert {cause for cause, _, _ in fsm.GIVE_UP} == set(tracing.CAUSES[1:])
    assert set(tracing.REASONS) == set(fsm.TRANSITIONS)


@pytest.mark.parametrize("state", fsm.STATES)
@pytest.mark.parametrize(("name", "value"), OUTCOMES)
def test_every_input_in_every_state(state, name, value):
    bench = Bench(wake=[way for way in fsm.WAYS_OF_WAKING if way != "voice"]).reach(state)
    before, expected = len(bench.reasons()), OUTCOMES[name, value][fsm.STATES.index(state)]
    used = bench.step(name, value)
    assert bench.reasons()[before:] == ([] if expected in (STAY, DROP) else expected.split())
    assert used == (expected != DROP)
    assert bench.trace.dropped[name][state] == (expected == DROP)
    assert [r["input"] for r in bench.records("drop")] == [name] * (expected == DROP)


@pytest.mark.parametrize("state", fsm.STATES)
def test_a_row_that_is_not_in_the_table_raises(state):
    bench = Bench().reach(state)
    illegal = [reason for reason, row in fsm.TRANSITIONS.items() if state not in row[0]]
    for reason in [*illegal, "nonsense"]:
        with pytest.raises(fsm.IllegalTransitionError):
            bench.core.machine.fire(reason)
    assert bench.state == state


def test_a_transition_is_traced_with_its_ends_reason_and_time():
    (record,) = Bench(now=1234).reach("LISTENING").records("transition")
    assert (
        record.items() >= {"from": "IDLE", "to": "LISTENING", "reason": "tap", "ts": 1234}.items()
    )


@pytest.mark.parametrize(("voiced_ms", "state"), [(180, "LISTENING"), (200, "PROCESSING")])
def test_a_turn_needs_200_ms_of_voice(voiced_ms, state):
    bench = Bench().reach("LISTENING")
    bench.hear(VOICE, voiced_ms)
    bench.hear(QUIET, 2020)
    assert bench.state == state
    assert bench.trace.refused["vad_end"] == ("cancel" in bench.sent()) == (voiced_ms < 200)


@pytest.mark.parametrize(("voiced_ms", "last"), [(180, "cancel"), (200, "commit")])
def test_a_far_voice_ends_only_an_utterance_that_makes_a_turn(voiced_ms, last):
    bench = Bench().reach("LISTENING")
    bench.hear(VOICE, voiced_ms)
    bench.step("far_voice")
    bench.hear(VOICE, 100)
    assert bench.sent() == ["open", last]
    assert bench.reasons()[1:] == ["far_voice"] * (last == "commit")
    assert (bench.trace.refused["far_voice"], bench.core.cut_off) == (last == "cancel", 0)


def test_a_silence_as_long_as_the_patience_does_not_end_a_turn():
    bench = Bench(patience_ms=1200).reach("LISTENING")
    bench.hear(VOICE, 400)
    bench.hear(QUIET, 1200)
    bench.hear(VOICE, 400)
    bench.hear(QUIET, 1220)
    assert bench.sent() == ["open", "pause", "resume", "pause", "commit"]


def test_a_hint_shortens_only_the_pause_that_it_is_about():
    bench = Bench().reach("LISTENING")
    for _ in range(2):
        bench.hear(VOICE, 400)
        bench.hear(QUIET, 1000 if "pause" in bench.sent() else 300)
        assert bench.state == "LISTENING"
        bench.step("finished", 500)
    bench.hear(QUIET, 20)
    assert bench.state == "PROCESSING"


def closed_by(kind):
    bench = Bench().reach("LISTENING")
    bench.hear(VOICE, 400)
    bench.hear(QUIET, 300)
    bench.step(kind, 500)
    bench.hear(QUIET, 220)
    assert bench.state == "PROCESSING"
    return bench


def test_a_voice_takes_back_a_turn_that_a_guess_closed_and_every_other_frame_is_dropped():
    bench = closed_by("seems_finished")
    bench.hear(QUIET, 700)
    bench.hear(VOICE, 100)
    assert (bench.reasons()[-1], bench.sent()[-2:]) == ("take_back", ["cancel", "take_back"])
    assert (bench.trace.dropped["mic"]["PROCESSING"], bench.core.cut_off) == (39, 1)
    bench.hear(QUIET, 2020)
    assert bench.sent()[-2:] == ["pause", "commit"], "the first part must not be lost to a cough"


@pytest.mark.parametrize(
    ("kind", "quiet_ms", "voice_ms"),
    [("finished", 0, 400), ("seems_finished", 1500, 400), ("seems_finished", 0, 80)],
)
def test_nothing_else_takes_a_turn_back(kind, quiet_ms, voice_ms):
    bench = closed_by(kind)
    bench.hear(QUIET, quiet_ms)
    bench.hear(VOICE, voice_ms)
    assert bench.state == "PROCESSING"


def test_a_turn_whose_reply_has_begun_is_not_taken_back():
    bench = closed_by("seems_finished")
    bench.step("audio", 3200)
    bench.hear(VOICE, 400)
    assert bench.state == "SPEAKING"


@pytest.mark.parametrize(("then", "reason"), [(VOICE, "take_back"), (QUIET, "tts_start")])
def test_a_reply_does_not_begin_over_a_voice_that_has_just_gone_on(then, reason):
    bench = closed_by("seems_finished")
    bench.hear(VOICE, 20)
    bench.step("audio", 3200)
    assert bench.state == "PROCESSING"
    bench.hear(then, 80)
    assert bench.reasons()[-1] == reason


def test_short_noises_neither_add_up_nor_keep_the_unit_listening():
    bench = Bench().reach("LISTENING")
    while bench.state == "LISTENING":
        bench.hear(VOICE, 80)
        bench.hear(QUIET, 900)
    assert bench.reasons() == ["tap", "no_speech"]
    assert bench.records("transition")[-1]["ts"] <= fsm.NO_SPEECH_MS + 700


def test_a_long_story_is_sent_at_the_cap_and_no_timer_cuts_it_first():
    bench = Bench().reach("LISTENING")
    bench.hear(QUIET, 11_900)
    bench.hear(VOICE, 59_480)
    assert bench.state == "LISTENING"
    bench.hear(VOICE, 20)  # with the pre-roll, that is 60 s
    assert bench.sent() == ["open", "commit"]


def test_a_reply_waits_in_amber_until_the_jitter_buffer_lets_it_begin():
    bench = Bench().reach("PROCESSING")
    bench.step("withheld", 1)
    bench.step("audio", 16_000)
    assert (bench.state, bench.core.facts.received) == ("PROCESSING", 16_000)
    bench.step("withheld", 0)
    assert bench.state == "SPEAKING"


def test_blue_waits_for_the_microphone():
    bench = Bench().reach("SPEAKING")
    bench.step("mic_settled", 0)
    bench.step("tap")
    assert (bench.state, bench.core.facts.sound) == ("SPEAKING", None)
    bench.step("mic_settled", 1)
    assert bench.reasons()[-1] == "barge_in"


def test_after_three_turns_without_words_the_unit_says_so():
    bench = Bench().reach("LISTENING")
    for _ in range(3):
        bench.hear(VOICE, 400)
        bench.hear(QUIET, 2020)
        bench.step("no_reply")
    assert bench.reasons().count("no_reply") == 2
    assert bench.core.facts.sound == "unheard"


@pytest.mark.parametrize("fact", [("mute", 1), ("offline", 0)])
@pytest.mark.parametrize(
    ("name", "value"), [("vision", 0), ("vision", 1), ("check_in", 0), *ANSWERED_OFFLINE]
)
def test_nothing_wakes_a_muted_or_offline_unit(fact, name, value):
    bench = Bench(wake=fsm.WAYS_OF_WAKING)
    bench.step(*fact)
    bench.hear(VOICE, 400)
    bench.step(name, value)
    answered = fact[0] == "offline" and (name, value) in ANSWERED_OFFLINE
    assert (bench.reasons(), bench.sent()) == (["notice"] * answered, [])


def test_a_face_or_a_voice_wakes_the_unit_only_where_that_is_switched_on():
    bench = Bench()
    bench.step("vision", 1)
    bench.hear(VOICE, 400)
    assert bench.reasons() == []
    assert not any("scores" in record for record in bench.records("drop"))


def test_a_television_wakes_the_unit_twice_and_then_not_until_it_is_off():
    bench = Bench(wake=("tap", "voice"))
    for _ in range(120):
        bench.hear(VOICE, 2000)
        bench.step("stop")
    assert bench.sent().count("open") == 2
    bench.wait(30_000)
    bench.hear(VOICE, 200)
    assert bench.state == "LISTENING"


def test_speech_just_after_the_turn_closed_counts_once_as_being_cut_off():
    bench = Bench().reach("PROCESSING")
    bench.hear(VOICE, 600)
    bench.step("audio", 3200)
    bench.step("tap")
    assert bench.core.cut_off == 1


@pytest.mark.parametrize("failure", ["offline", "error", "no_reply", "end", None])
def test_whatever_fails_after_the_help_control_the_resident_hears_that_nobody_was_reached(failure):
    bench = Bench()
    bench.step("help")
    bench.step(failure) if failure else bench.wait(20_000)
    assert bench.core.facts.sound == "help_offline"


flag = st.integers(0, 1)
ACTIONS = st.one_of(
    st.tuples(st.just("step"), st.sampled_from(INPUTS[1:]), flag, st.sampled_from([None, 9])),
    st.tuples(st.just("step"), st.sampled_from(["online", "mic_settled", "tap"]), st.just(1)),
    st.tuples(st.just("step"), st.just("audio"), st.sampled_from([100, 3200])),
    st.tuples(st.just("hear"), st.sampled_from([VOICE, QUIET]), st.sampled_from([20, 200, 400])),
    st.tuples(st.just("wait"), st.sampled_from([100, 2500, 21_000])),
)


class Watched(Bench):
    """Checks the invariants after every input."""

    def step(self, name, value=0, turn=None):
        state, dropped = self.state, self.trace.dropped[name]
        before = dropped[state]
        used = super().step(name, value, turn)
        facts = self.core.facts
        assert dropped[state] - before == (not used)
        assert facts.sound is None or self.state == "SPEAKING"
        assert facts.sound != REPLY or facts.received
        if self.state == "LISTENING":
            assert facts.open and facts.mic_settled and not facts.muted
        assert facts.open == (self.state != "IDLE" and not self.in_a_notice())
        return used

    def in_a_notice(self):
        moves = [detail for kind, _, detail in self.core.machine.outbox if kind == "moved"]
        return moves[-1] == "notice"


@settings(max_examples=150)
@given(st.sampled_from(fsm.STATES), st.lists(ACTIONS, max_size=40), st.booleans())
def test_invariants_hold_and_every_state_is_left_whatever_happens(start, actions, duplex):
    bench = Watched(300, fsm.WAYS_OF_WAKING, duplex, now=(1 << 30) - 3000)
    bench.reach(start)
    for method, *arguments in actions:
        getattr(bench, method)(*arguments)
    bench.wait(95_000)
    assert bench.state == "IDLE"
    transitions = bench.records("transition")
    assert [t["from"] for t in transitions[1:]] == [t["to"] for t in transitions[:-1]]
    brackets = [kind for kind in bench.sent() if kind in ("open", "close")]
    assert brackets == ["open", "close"] * (len(brackets) // 2)


def timed(wait_ms):
    bench = Bench().reach("SPEAKING")
    for name, value in ("wait", wait_ms), ("end", 0), ("played", 0):
        bench.step(name, value)
    return bench


@pytest.mark.parametrize("wait_ms", [3000, 60_000])
def test_a_timed_step_listens_for_its_time_and_then_asks_to_go_on(wait_ms):
    bench = timed(wait_ms)
    bench.wait(wait_ms - 100)
    assert bench.state == "LISTENING"
    bench.wait(100)
    assert (bench.state, bench.reasons()[-1], bench.sent()[-1]) == (
        "PROCESSING",
        "waited",
        "waited",
    )


def test_a_timed_step_does_not_cut_off_words_that_begin_as_its_time_ends():
    bench = timed(60_000)
    bench.wait(59_900)
    bench.hear(VOICE, 40_000)
    bench.hear(QUIET, 2020)
    assert bench.reasons()[-1] == "vad_end"


def test_a_wait_outlasts_a_cough_but_not_the_next_reply():
    bench = timed(20_000)
    bench.hear(VOICE, 400)
    bench.hear(QUIET, 2020)
    bench.step("no_reply")
    bench.wait(20_000)
    assert bench.reasons()[-1] == "waited"
    for name, value in ("audio", 3200), ("end", 0), ("played", 0):
        bench.step(name, value)
    bench.wait(fsm.NO_SPEECH_MS)
    assert bench.reasons()[-1] == "no_speech"


def test_a_timed_step_that_loses_its_link_says_so_and_does_not_go_on():
    bench = timed(3000)
    bench.step("offline")
    bench.hear(QUIET, fsm.UNSPOKEN_MS + 200)
    assert bench.reasons()[-2:] == ["link_lost", "notice"] and "waited" not in bench.sent()
