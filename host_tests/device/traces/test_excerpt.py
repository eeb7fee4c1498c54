from datetime import UTC, datetime, timedelta

import pytest

from companion_tools.device.traces import excerpt
from companion_tools.device.traces.replay import replay
from companion_tools.store import traces, units
from host_tests.databases import *  # noqa: F403
from host_tests.firmware.machines import Bench

BOOT_AT = datetime(2026, 3, 1, tzinfo=UTC)
TAP_MS = 3 * 86_400_000


def store_run(store, bench, most=1000):
    first, data = bench.trace.read(0, most)
    with store.write() as db:
        units.enrol(db, "u1")
        traces.append(db, "u1", 1, first, bench.now, data, at(bench.now))


def at(ms):
    return BOOT_AT + timedelta(milliseconds=ms)


def read(store, start_ms, end_ms):
    with store.read() as db:
        return excerpt.read(db, "u1", at(start_ms), at(end_ms))


@pytest.fixture
def bench():
    bench = Bench()
    bench.trace.__init__()
    bench.trace.fault(0, "IDLE", "reset", 1)
    bench.trace.facts(0, "IDLE", 1, bench.core.facts)
    bench.now = TAP_MS
    bench.reach("PROCESSING").wait(20_000)
    bench.step("played")
    return bench


def test_it_reaches_back_days_to_a_rest_and_on_to_the_end_of_the_conversation(store, bench):
    store_run(store, bench)
    outcome = replay(read(store, TAP_MS + 1000, TAP_MS + 3000))
    assert (outcome.differences, outcome.matched, outcome.skipped) == ([], 5, 0)


def test_an_input_whose_transition_has_not_yet_arrived_is_no_difference(store, bench):
    store_run(store, bench, most=3)
    records = read(store, TAP_MS - 1000, TAP_MS + 1000)
    assert [record.get("input", record["kind"]) for record in records[-2:]] == ["tap", "gap"]
    assert replay(records).differences == []


def test_a_time_at_which_nothing_happened_has_no_records(store, bench):
    store_run(store, bench)
    assert read(store, TAP_MS - 9000, TAP_MS - 5000) == []
