import json

import numpy as np
import pytest
import soundfile
import soxr

from companion_tools.audio import write_wav
from companion_tools.device.vad import on_micropython
from companion_tools.errors import UserError
from host_tests.cli.command import invoke
from host_tests.firmware.audio.vad.sounds import NO, in_room


def vad(*arguments):
    return invoke("vad", *arguments).output


@pytest.fixture
def word(tmp_path):
    write_wav(tmp_path / "no.wav", in_room(NO, lead_s=0.2, tail_s=0.2))
    return tmp_path / "no.wav"


@pytest.mark.slow
def test_json_gives_each_file_a_line_from_a_fresh_start(word):
    first, second = map(json.loads, vad("--json", word, word).splitlines())
    assert first == second
    assert (first["file"], first["frame_ms"]) == (str(word), 20)
    assert first["voiced"] == "".join(str(int(value >= 128)) for value in first["score"])
    assert "1" * 10 in first["voiced"]


@pytest.mark.slow
def test_the_summary_says_whether_a_recording_would_make_a_turn(word, tmp_path):
    write_wav(tmp_path / "empty.wav", np.zeros(0, np.int16))
    heard, empty = vad(word, tmp_path / "empty.wav").splitlines()
    assert "makes a turn" in heard
    assert "makes no turn" in empty


@pytest.mark.slow
def test_a_stereo_recording_at_another_rate_is_heard_too(tmp_path):
    sound = soxr.resample(in_room(NO) / 32768, 16_000, 44_100)
    soundfile.write(tmp_path / "phone.wav", np.stack([sound, sound], axis=1), 44_100, "PCM_24")
    assert "makes a turn" in vad(tmp_path / "phone.wav")


@pytest.mark.slow
def test_the_result_is_the_same_without_micropython(word, monkeypatch):
    usual = vad("--json", word)
    monkeypatch.setenv("PATH", "")
    assert vad("--json", word) == usual


@pytest.mark.xtensa
def test_the_units_machine_code_gives_the_same_result(word):
    assert vad("--json", "--runtime", "xtensa", word) == vad("--json", "--runtime", "cpython", word)


def test_without_qemu_the_xtensa_runtime_says_what_to_install(word, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UserError, match="install the qemu-user package"):
        vad("--runtime", "xtensa", word)


@pytest.mark.slow
@pytest.mark.micropython
def test_a_recording_may_be_larger_than_micropythons_heap():
    assert len(on_micropython(np.zeros(180 * 16_000, np.int16))) == 9000


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"cannot read .*gone\.wav"):
        vad(tmp_path / "gone.wav")
