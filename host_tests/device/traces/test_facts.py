"""A `facts` record packs many values into 16 bits, and none may spill into another."""

from itertools import combinations, product

from companion.turn import tracing
from companion.turn.fsm import IDLE, WAYS_OF_WAKING, Facts
from companion_tools.device.traces.wording import Narrator

FLAGS = ("online", "muted", "mic_settled", "duplex")


def test_every_way_of_waking_has_a_bit_of_its_own():
    choices = [
        set(c) for n in range(len(WAYS_OF_WAKING) + 1) for c in combinations(WAYS_OF_WAKING, n)
    ]
    for on, flag, wakes in product(choices, FLAGS, (0, 15)):
        facts, trace = Facts(), tracing.Trace()
        facts.switched_off, facts.wakes_in_a_row = tuple(set(WAYS_OF_WAKING) - on), wakes
        setattr(facts, flag, True)
        trace.facts(0, IDLE, 1, facts)
        [record] = tracing.decode(bytes(trace.ring[: tracing.RECORD_BYTES]), 0)
        assert (set(record["wake"]), record["wakes_in_a_row"]) == (on, wakes)
        assert [name for name in FLAGS if record[name]] == [flag]


def test_the_speech_threshold_is_not_told_as_a_way_of_waking():
    facts = {"kind": "facts", "patience_ms": 2000, "threshold": 128, "wake": ["tap", "hand"]}
    told = [line.text for line in Narrator().tell([facts, facts, facts | {"threshold": 108}])]
    assert told == [
        "settings: patience 2.0 s; speech threshold 128; wakes by tap, hand",
        "settings: patience 2.0 s; speech threshold 108; wakes by tap, hand",
    ]
