"""The loop as a whole, on the chip's small stack and slow processor."""

import pytest

from companion_tools.device.traces.replay import replay
from host_tests.firmware import scripted_gateway
from host_tests.firmware.scripted_gateway import STOP

pytestmark = pytest.mark.micropython

COUNT_SCORES = """
import companion.preload
from companion.audio.vad.detector import Vad
score, scored = Vad.score, []
Vad.score = lambda vad, frame: scored.append(0) or score(vad, frame)
"""


def test_a_bug_in_the_loop_is_recorded_and_the_unit_recovers_to_idle():
    with scripted_gateway.room(online=False) as room:
        room.patch_firmware(
            "from companion.turn import core\n"
            "states, names_a_turn, _ = core._INPUTS['stop']\n"
            "wrong = lambda self, _: self.machine.fire('tts_end')\n"
            "core._INPUTS['stop'] = states, names_a_turn, wrong\n",
        )
        room.unit.wait_online()
        room.unit.tap()
        room.unit.run(200)
        room.unit.tap(*STOP)
        room.unit.wait_for("IDLE")
        assert room.reasons() == ["tap", "fault", "notice", "goodbye"]
        assert "tts_end in LISTENING" in room.unit.status()["last_error"]


@pytest.mark.parametrize("soft_reset", [False, True])
def test_imports_nest_at_most_five_deep(soft_reset):
    with scripted_gateway.room(parameters={"max_import_depth": 5}) as room:
        if soft_reset:
            room.unit.type(b"\x04")
            room.wait("hello", 2)
        room.unit.type(b"from companion.usb import gateway, recording, senses, sound\r")
        room.unit.run(200)
        assert room.seen("resets") == []


@pytest.mark.parametrize(("wake", "scored"), [(["tap"], False), (["tap", "voice"], True)])
def test_frames_are_scored_when_idle_only_if_a_voice_may_wake_the_unit(wake, scored):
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
