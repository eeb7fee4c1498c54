"""Recordings as recorders and phones leave them, which `vad`, `wake` and `demo` all read."""

import tracemalloc

import av
import numpy as np
import pytest
import soundfile

from companion_tools import audio
from companion_tools.audio import read_wav, write_wav
from companion_tools.device.vad import on_cpython
from companion_tools.errors import UserError
from host_tests.firmware.audio.vad.sounds import NO, in_room

WORD = in_room(NO, lead_s=0.2, tail_s=0.2)


@pytest.fixture
def wav(tmp_path):
    write_wav(tmp_path / "no.wav", WORD)
    return tmp_path / "no.wav"


@pytest.mark.parametrize("length", [bytes(4), b"\xff" * 4])
def test_a_wav_whose_recorder_never_wrote_its_length_is_read_whole(wav, length):
    whole = wav.read_bytes()
    wav.write_bytes(whole[:4] + length + whole[8:40] + length + whole[44:])
    assert np.array_equal(read_wav(wav), WORD)


@pytest.mark.parametrize(("name", "codec"), [("memo.m4a", "aac"), ("memo.webm", "libopus")])
def test_a_phones_recording_is_heard_as_its_wav_would_be(tmp_path, name, codec):
    with av.open(tmp_path / name, "w") as file:
        stream = file.add_stream(codec, 48_000)
        frame = av.AudioFrame.from_ndarray(WORD[None], "s16", "mono")
        frame.sample_rate = 16_000
        file.mux([*stream.encode(frame), *stream.encode(None)])
    heard, wanted = (np.sum(on_cpython(one) >= 128) for one in (read_wav(tmp_path / name), WORD))
    assert wanted > 10 and abs(heard - wanted) <= 3


def test_a_long_stereo_recording_is_never_held_whole(wav):
    soundfile.write(wav, np.ones((60 * 48_000, 2), np.int16), 48_000)
    tracemalloc.start()
    try:
        assert len(read_wav(wav)) == 60 * 16_000
        assert tracemalloc.get_traced_memory()[1] < wav.stat().st_size
    finally:
        tracemalloc.stop()


def test_what_cannot_be_listened_to_is_refused_with_its_cause(wav, monkeypatch):
    playlist = wav.with_name("list.m4a")
    for content in b"", wav.read_bytes()[:30], b"ffconcat version 1.0\nfile no.wav\n":
        playlist.write_bytes(content)
        with pytest.raises(UserError, match=r"list\.m4a is damaged, or is not a recording"):
            read_wav(playlist)
    soundfile.write(wav, WORD, 1)
    with pytest.raises(UserError, match="is sampled at 1 Hz"):
        read_wav(wav)
    monkeypatch.setattr(audio, "MAX_FILE_SECONDS", 60)
    soundfile.write(wav, np.zeros(62 * 8000), 8000)
    with pytest.raises(UserError, match="is longer than"):
        read_wav(wav)
