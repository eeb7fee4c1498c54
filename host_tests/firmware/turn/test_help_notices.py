"""Whatever fails, the stored notice is true of the call for help."""

import pytest

from companion.turn import fsm, tracing
from companion_tools.device.traces import file
from companion_tools.device.traces.replay import can_begin_at, replay
from host_tests.firmware.machines import Bench

FAILURES = {
    "error": lambda bench: bench.step("error"),
    "timeout": lambda bench: bench.wait(fsm.DEADLINE_MS[bench.state]),
    "link_lost": Bench.be_refused,
    "fault": lambda bench: bench.step("fault"),
}
NOTICE_OF = {
    "touched": "help_offline",
    "unreached": "help_offline",
    "asking": "help_unsure",
    "sending": "help_unsure",
    "told": "help_told",
}


def learn(bench, state):
    bench.step("help_state", tracing.HELP.index(state))


@pytest.mark.parametrize("failure", FAILURES)
@pytest.mark.parametrize("state", ["PROCESSING", "SPEAKING"])
@pytest.mark.parametrize(("help_state", "notice"), NOTICE_OF.items())
def test_a_failure_is_explained_by_how_the_call_stands(help_state, notice, state, failure):
    bench = Bench().reach(state)
    learn(bench, help_state)
    FAILURES[failure](bench)
    assert bench.core.facts.sound == notice


def test_a_touch_is_not_answered_with_an_older_requests_success():
    bench = Bench()
    learn(bench, "told")
    bench.step("help")
    bench.step("error")
    assert bench.core.facts.sound == "help_offline"


def test_a_touch_that_the_gateway_takes_and_says_nothing_of_is_unsure():
    bench = Bench()
    bench.step("help")
    learn(bench, "")
    bench.step("error")
    assert bench.core.facts.sound == "help_unsure"


def test_once_the_request_is_over_the_notices_are_ordinary_again():
    bench = Bench().reach("PROCESSING")
    learn(bench, "told")
    learn(bench, "")
    bench.step("error")
    assert bench.core.facts.sound == "failed"


@pytest.mark.parametrize("help_state", NOTICE_OF)
def test_a_replay_that_begins_when_idle_knows_how_the_call_stands(help_state, tmp_path):
    bench = Bench().reach("LISTENING")
    learn(bench, help_state)
    bench.step("stop")
    bench.reach("PROCESSING").step("error")
    bench.trace.close()
    records = tracing.decode(bench.trace.read(0)[1], 0)
    rest = max(i for i in range(1, len(records)) if can_begin_at(records[i], records[i - 1]))
    file.write(tmp_path / "trace.jsonl", records[rest:])
    read = file.read(tmp_path / "trace.jsonl")
    assert (read[0]["state"], read[0]["help"]) == ("IDLE", help_state)
    outcome = replay(read)
    assert (outcome.differences, outcome.matched) == ([], 3)
