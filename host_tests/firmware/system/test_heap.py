"""Garbage is collected seldom, briefly, and only at rest."""

from collections import Counter

import numpy as np
import pytest

from host_tests import stalls
from host_tests.firmware import scripted_gateway
from host_tests.firmware.scripted_gateway import BOARDS, PER_MS, STOP, WORDS, tone

pytestmark = pytest.mark.micropython


@pytest.mark.parametrize("board", BOARDS)
def test_nothing_is_collected_in_2000_passes_of_any_state_or_just_after_a_conversation(board):
    options = {"runtime": "micropython", "board": board, "parameters": {"step_ms": 50}}
    with scripted_gateway.room(**options) as room:
        unit, passes = room.unit, Counter()

        def dwell(state):
            unit.wait_for(state)
            before = unit.status()["loops"]
            unit.run(8000)
            assert unit.state == state
            passes[state] += unit.status()["loops"] - before

        while passes["IDLE"] < 2000:
            dwell("IDLE")
        unit.tap()
        while len(passes) < 4 or min(passes.values()) < 2000:
            unit.wait_for("LISTENING")
            unit.play(np.tile(WORDS[200 * PER_MS : 900 * PER_MS], 12), wait=False)
            dwell("LISTENING")
            dwell("PROCESSING")
            room.gateway.reply(room.gateway.got("commit")[-1]["turn"], tone(8500))
            dwell("SPEAKING")
        unit.wait_for("LISTENING")
        unit.tap(*STOP)
        unit.run(9000)
        assert len(unit.collections) == 1  # at start-up
        assert room.seen("mic_samples_lost") == 0


def test_at_rest_there_is_room_for_an_hour_and_no_long_utterance_is_held():
    with stalls.home(step_ms=50) as room:
        stalls.rest(room, 1)
        before = room.unit.garbage()
        stalls.rest(room, 1)
        an_hour = 60 * (room.unit.garbage() - before)
        heap = room.unit.status()["heap"]
        assert 0 < an_hour < heap["free"] - 1_000_000 and len(room.unit.collections) == 1
        assert sum(heap.values()) == room.unit.parameters.psram_bytes
        room.ask(np.tile(WORDS, 10))  # whose buffer must not be kept
        room.unit.wait_for("IDLE")
        stalls.a_collection(room)
        _, collection = room.unit.collections
        assert collection["live_bytes"] < 670_000 and collection["ms"] <= 120


@pytest.mark.parametrize("wake", [["tap", "hand"], stalls.WAKE])
def test_at_rest_only_a_pass_that_sends_or_receives_takes_anything_from_the_heap(wake):
    allocating, _ = stalls.allocating_passes(wake)
    assert 0 < allocating <= 30  # twelve pings, two statuses, and a count of the heap


def test_with_the_vendors_threshold_left_alone_it_would_collect_every_few_seconds():
    with scripted_gateway.room(runtime="micropython", online=False) as room:
        room.patch_firmware("import gc\ngc.threshold = lambda amount: None")
        room.unit.wait_online()
        began = room.unit.now
        room.ask(np.tile(WORDS, 4))
        assert sum(one["ts"] > began for one in room.unit.collections) >= 3


def test_the_waking_tap_does_not_wait_for_the_heap_to_be_counted():
    with scripted_gateway.room(parameters={"heap_walk_ms": 250}) as room:
        room.unit.tap()
        assert room.wait("status", 2)["status"]["heap"]["free"] > 0
        assert room.wait("open")["at_ms"] - room.seen("touches")[0]["ts"] < 100
