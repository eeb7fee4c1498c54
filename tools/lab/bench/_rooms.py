"""Mixes real recordings into rooms with a television, or with a resident who trails off."""

from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from companion.audio.vad.detector import FRAME_SAMPLES
from companion.protocol import RATE
from companion_tools.audio import Samples, read_wav

Sound = NDArray[np.float64]

RESIDENT_RMS = 2000
_ROOM_DB = -45
_READ_S = 180  # of each reader


def readers(corpus: Path, held_out: bool) -> list[Sound]:
    """Return alternate readers: those held out, or those that chose the thresholds."""
    paths = sorted(corpus.glob("reading/libri-[0-9]*.opus"))[held_out::2]
    return [soundfile.read(path, _READ_S * RATE)[0] for path in paths]


def words(corpus: Path, held_out: bool) -> list[Sound]:
    """Return the first half of the single words, or those held out: by other speakers."""
    paths = sorted(corpus.glob("words/*.wav"))
    first = paths[: len(paths) // 2]
    known = {path.name.split("_")[1] for path in first}
    others = [path for path in paths if path.name.split("_")[1] not in known]
    return [read_wav(path).astype(float) for path in (others if held_out else first)]


def coughs(corpus: Path, held_out: bool) -> list[Sound]:
    paths = sorted(corpus.glob("nonspeech/cough/*.wav"))[held_out::2]
    return [read_wav(path).astype(float) for path in paths]


def speech_at(sound: Sound, db: float) -> Sound:
    """Return speech without the pauses at its ends, at `db` against the resident's level."""
    frames = sound[: len(sound) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    power = frames.var(axis=1)
    active = np.flatnonzero(power > power.max() / 300)  # within 25 dB of the peak
    gain = RESIDENT_RMS * 10 ** (db / 20) / np.sqrt(power[active].mean())
    return np.asarray(frames[active[0] : active[-1] + 1].ravel() * gain)


def passage(reader: Sound, seconds: float, db: float, luck: np.random.Generator) -> Sound:
    start = luck.integers(len(reader) - int(seconds * RATE))
    return speech_at(reader[start : start + int(seconds * RATE)], db)


def pair(voices: list[Sound], number: int) -> tuple[Sound, Sound]:
    """Return two different readers, and another pair for each number."""
    step = 1 + number // len(voices) % (len(voices) - 1)
    return voices[number % len(voices)], voices[(number + step) % len(voices)]


def mix(luck: np.random.Generator, seconds: float, *parts: tuple[float, Sound]) -> Samples:
    """Return a quiet room in which each part begins at its own second."""
    room = luck.normal(0, RESIDENT_RMS * 10 ** (_ROOM_DB / 20), int(seconds * RATE))
    for second, sound in parts:
        stretch = room[int(second * RATE) :][: len(sound)]
        stretch += sound[: len(stretch)]
    return np.clip(room, -32768, 32767).astype(np.int16)
