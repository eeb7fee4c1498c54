import random
from datetime import UTC, datetime, timedelta

import pytest

from companion.system.ticks import MASK
from companion.turn.tracing import Trace
from companion_tools.store import traces, units
from companion_tools.store.database import open_store

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
SECOND = timedelta(seconds=1)
BEFORE_WRAP = MASK - 5000


def send(store, first, count, boot=1, delay_s=0):
    """Record n is made n seconds after noon, and the message arrives a minute after noon."""
    trace = Trace()
    for second in range(first + count):
        trace.transition((BEFORE_WRAP + 1000 * second) & MASK, "IDLE", "LISTENING", "tap", "")
    now, data = (BEFORE_WRAP + 60_000) & MASK, trace.read(first)[1]
    with store.write() as db:
        return traces.append(db, "a1", boot, first, now, data, NOON + (60 + delay_s) * SECOND)


def read(store, start=0, end=60):
    with store.read() as db:
        return traces.read(db, "a1", NOON + start * SECOND, NOON + end * SECOND)


@pytest.fixture
def store(any_store):
    with any_store.write() as db:
        units.enrol(db, "a1")
    return any_store


def test_overlapping_messages_to_two_gateways_store_each_record_once(store, any_url):
    gateways, dice, sent = [store, open_store(any_url)], random.Random(1), set()
    for _ in range(30):
        first, count = dice.randrange(50), dice.randrange(8)
        assert send(dice.choice(gateways), first, count) == first + count
        sent |= set(range(first, first + count))
    gateways[1].close()
    stored = [(r["seq"], r["at"]) for r in read(store) if r["kind"] != "gap"]
    assert stored == [(seq, NOON + seq * SECOND) for seq in sorted(sent)]


def test_records_that_never_arrived_are_marked_as_a_gap(store):
    send(store, 0, 3)
    send(store, 10, 4)
    send(store, 2, 1, boot=2)
    gaps = [(r["boot"], r["seq"], r["missing"]) for r in read(store) if r["kind"] == "gap"]
    assert sorted(gaps) == [(1, 3, 7), (2, 0, 2)]
    assert [(r["kind"], r["seq"]) for r in read(store, 9, 10)] == [("gap", 3), ("transition", 10)]
    assert [r["seq"] for r in read(store, 11, 12)] == [11, 12]


def test_a_message_that_was_held_up_keeps_its_place(store):
    for first, delay_s in ((0, 0), (2, 30), (4, 0)):
        send(store, first, 2, delay_s=delay_s)
    assert [(r["kind"], r["seq"]) for r in read(store, 0, 9)] == [
        ("transition", n) for n in range(6)
    ]


def test_half_a_record_is_refused(store):
    with pytest.raises(ValueError, match="middle of a record"), store.write() as db:
        traces.append(db, "a1", 1, 0, 0, b"half")
