"""Garbage is collected only when the pause would go unnoticed."""

from collections import Counter

import numpy as np
import pytest

from host_tests.firmware import scripted_gateway
from host_tests.firmware.scripted_gateway import BOARDS, PER_MS, STOP, WORDS, tone

pytestmark = pytest.mark.micropython


def collections(room, automatic):
    return [one["ts"] for one in room.seen("collections") if one["automatic"] is automatic]


@pytest.mark.parametrize("board", BOARDS)
def test_no_automatic_collection_happens_in_2000_passes_of_any_state(board):
    options = {"runtime": "micropython", "board": board, "parameters": {"step_ms": 50}}
    with scripted_gateway.room(**options) as room:
        unit, passes, started = room.unit, Counter(), room.unit.now

        def dwell(state):
            unit.wait_for(state)
            before = unit.status()["loops"]
            unit.run(8000)
            assert unit.state == state
            passes[state] += unit.status()["loops"] - before

        while passes["IDLE"] < 2000:
            dwell("IDLE")
        unit.tap()
        woke = unit.now
        while len(passes) < 4 or min(passes.values()) < 2000:
            unit.wait_for("LISTENING")
            unit.play(np.tile(WORDS[200 * PER_MS : 900 * PER_MS], 12), wait=False)
            dwell("LISTENING")
            dwell("PROCESSING")
            room.gateway.reply(room.gateway.got("commit")[-1]["turn"], tone(8500))
            dwell("SPEAKING")
        assert max(collections(room, automatic=True)) < started  # the imports cause one
        assert max(collections(room, automatic=False)) < woke

        unit.wait_for("LISTENING")
        unit.tap(*STOP)
        unit.run(500)
        assert max(collections(room, automatic=False)) > woke
        assert room.seen("mic_samples_lost") == 0


def test_with_the_vendors_threshold_left_alone_it_would_collect_every_second():
    with scripted_gateway.room(runtime="micropython", online=False) as room:
        room.patch_firmware("import gc\ngc.threshold = lambda amount: None")
        room.unit.wait_online()
        began = room.unit.now
        room.unit.run(5000)
        assert sum(ts > began for ts in collections(room, automatic=True)) >= 5


def test_the_waking_tap_does_not_wait_for_the_heap_to_be_counted():
    with scripted_gateway.room(parameters={"heap_walk_ms": 250}) as room:
        room.unit.tap()
        assert room.wait("status", 2)["status"]["heap"]["free"] > 0
        assert room.wait("open")["at_ms"] - room.seen("touches")[0]["ts"] < 100
