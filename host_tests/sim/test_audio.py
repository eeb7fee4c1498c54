import numpy as np
import pytest

from host_tests.sim.programs import RUNTIMES, finish, running

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("runtime", RUNTIMES)]

SILENT = {"room_noise": 0, "mic_click": 0}
RAMP = np.arange(32_000, dtype=np.int16)  # each sample tells when it was made

CAPTURE = """
Mic.config(dma_buf_len=320, dma_buf_count=16); Mic.begin(); Mic.begin()
buffers = [array("h", bytes(640)) for _ in range(40)]
for n, buffer in enumerate(buffers):
    while n > 1 and Mic.isRecording() == 2:
        time.sleep_ms(5)
    if n == 20:
        time.sleep_ms(%d)
    Mic.record(buffer, 16000)
time.sleep_ms(100)
show([sample for buffer in buffers for sample in buffer])
"""
PLAY = """
sound = array("h", [10000] * 3200)
Speaker.config(magnification=8); Speaker.setVolume(255)
Speaker.playRaw(sound, 16000, False, 1, 0, False)
"""


def capture(folder, runtime, stall_ms):
    with running(folder, runtime, CAPTURE % stall_ms, **SILENT) as unit:
        unit.play(RAMP, wait=False)
        steps = np.diff(finish(unit)[0])
        return (steps[steps != 1] - 1).tolist(), unit.report()["board"]["mic_samples_lost"]


def test_a_stall_within_the_dma_ring_loses_nothing(tmp_path, runtime):
    assert capture(tmp_path, runtime, 280) == ([], 0)


def test_a_longer_stall_leaves_a_gap_and_the_report_counts_it(tmp_path, runtime):
    gaps, lost = capture(tmp_path, runtime, 500)
    assert gaps == [lost] == [(500 - 20 - 280) * 16]


def test_a_flash_write_can_cost_samples(tmp_path, runtime):
    program = """
        Mic.begin(); Mic.begin(); buffer = bytearray(640)
        with open("log", "w") as file:
            file.write("x")
        Mic.record(buffer)
    """
    with running(tmp_path, runtime, program) as unit:
        finish(unit)
        board = unit.report()["board"]
        assert [write["path"] for write in board["flash_writes"]] == ["/flash/log"] * 2
        assert board["mic_samples_lost"] == (80 - 48) * 16


def test_a_fresh_microphone_reads_zero_before_it_has_filled_anything(tmp_path, runtime):
    program = """
        Mic.begin(); Mic.begin(); buffer = bytearray(640); Mic.record(buffer)
        show(Mic.isRecording()); time.sleep_ms(3); show(Mic.isRecording())
    """
    with running(tmp_path, runtime, program) as unit:
        assert finish(unit) == [0, 1]


@pytest.mark.parametrize(("fault", "seen"), [("zeros", (0, False)), ("stall", (1, False))])
def test_a_microphone_fault_lasts_until_a_restart(tmp_path, runtime, fault, seen):
    program = """
        Mic.begin(); Mic.begin(); buffer = bytearray(640); time.sleep_ms(200)
        for _ in range(2):
            Mic.record(buffer); time.sleep_ms(100); show(Mic.isRecording(), any(buffer))
            Mic.end(); Mic.begin()
    """
    with running(tmp_path, runtime, program) as unit:
        unit.run(150)
        unit.mic_fault(fault)
        assert finish(unit) == [seen, (0, True)]


@pytest.mark.parametrize(("tail_ms", "whole"), [(0, False), (53, True)])
def test_the_end_of_a_sound_is_lost_unless_its_tail_is_awaited(tmp_path, runtime, tail_ms, whole):
    program = PLAY + f"while Speaker.isPlaying(0): pass\ntime.sleep_ms({tail_ms}); Speaker.end()"
    with running(tmp_path, runtime, program) as unit:
        finish(unit)
        heard = np.count_nonzero(unit.speaker(volume=False) == 10_000)
        assert heard == (3200 if whole else 3200 - 680)
        assert unit.speaker().max() == 9840


def test_an_underrun_is_a_gap_in_the_room(tmp_path, runtime):
    again = "Speaker.playRaw(sound, 16000, False, 1, 0, False)\n"
    with running(tmp_path, runtime, PLAY + again + "time.sleep_ms(500)\n" + again) as unit:
        unit.run(1000)
        spans = unit.report()["board"]["speaker"]
        assert [span["end"] - span["start"] for span in spans] == [400, 200]


def test_a_pdm_microphone_hears_the_speaker_at_the_given_coupling(tmp_path, runtime):
    program = """
mic = M5.createMic(); mic.config(i2s_port=0); mic.begin(); mic.begin()
buffer = array("h", bytes(3200)); mic.record(buffer)
"""
    program += PLAY + "time.sleep_ms(200); show(max(buffer))"
    with running(tmp_path, runtime, program, echo_db=-20, reverb_ms=0, **SILENT) as unit:
        assert finish(unit) == [pytest.approx(984, abs=1)]
        assert unit.violations == []
