"""What a real chip would do to the firmware: its collector, its stack and its flawed senses."""

from collections import Counter

import numpy as np
import pytest

from companion_tools.device.traces.replay import replay
from host_tests.firmware import scripted_gateway
from host_tests.firmware.scripted_gateway import BOARDS, PER_MS, WORDS, tone

pytestmark = pytest.mark.micropython

STOP = (60, 215)
COUNT_SCORES = """
import companion.preload
from companion.audio.vad.detector import Vad
score, scored = Vad.score, []
Vad.score = lambda vad, frame: scored.append(0) or score(vad, frame)
"""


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


@pytest.mark.parametrize("soft_reset", [False, True])
def test_imports_nest_at_most_five_deep(soft_reset):
    with scripted_gateway.room(parameters={"max_import_depth": 5}) as room:
        if soft_reset:
            room.unit.type(b"\x04")
            room.wait("hello", 2)
        room.unit.type(b"from companion.usb import gateway, recording, senses, sound\r")
        room.unit.run(200)
        assert room.seen("resets") == []


def test_help_and_mute_can_be_seen_at_rest():
    with scripted_gateway.room({"help_control": True}) as room:
        room.unit.run(300)
        screen = room.unit.screen()
        assert (
            screen.crop((246, 0, 320, 56)).getbbox() and screen.crop((200, 192, 320, 240)).getbbox()
        )


@pytest.mark.parametrize("readings", [[2047], [900, 900], [900, 900, 8, 900, 900]])
def test_failed_reads_of_the_proximity_sensor_do_not_open_the_microphone(room, readings):
    room.unit.bad_proximity(readings)
    room.unit.run(1000)
    assert room.reasons() == []
    room.unit.hand()
    assert room.reasons() == ["hand"]


def test_a_failed_read_of_a_covered_sensor_is_no_wave():
    with scripted_gateway.room(online=False, parameters={"proximity_far": 900}) as room:
        room.unit.wait_online()
        room.unit.bad_proximity([0])
        room.unit.run(1000)
        assert room.reasons() == []


def test_a_board_with_no_proximity_sensor_is_never_woken_by_it():
    with scripted_gateway.room(parameters={"has_proximity": False}) as room:
        room.unit.run(5000)
        assert room.reasons() == []


def test_a_glitched_led_is_right_again_within_a_second(room):
    room.unit.glitch_ring((0, 0, 90))
    room.unit.run(1020)
    assert set(room.unit.ring) == {(0, 0, 0)}


@pytest.mark.parametrize(("wake", "scored"), [(["tap"], False), (["tap", "voice"], True)])
def test_frames_are_scored_at_rest_only_if_a_voice_may_wake_the_unit(wake, scored):
    with scripted_gateway.room({"wake": wake}, online=False) as room:
        room.patch_firmware(COUNT_SCORES)
        room.unit.wait_online()
        room.unit.type(b"scored.clear()\r")
        room.unit.run(1000)
        room.unit.type(b"print('scored', len(scored) > 0)\r")
        room.unit.run(50)
        assert f"scored {scored}".encode() in room.unit.console


def test_a_trace_replays_though_time_passes_within_a_pass():
    with scripted_gateway.room(parameters={"step_ms": 50, "bytecode_ns": 3600}) as room:
        for _ in range(3):
            room.unit.tap()
            room.unit.wait_for("IDLE")
        outcome = replay(room.unit.trace())
        assert (outcome.differences, outcome.matched) == ([], 6)
