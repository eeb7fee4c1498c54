"""The sounds that scenes are made of, by kind. The WORLD vocoder adds voices to the corpus's."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyworld
from numpy.random import Generator

from companion.protocol import RATE
from companion_tools.audio import read_wav
from companion_tools.device.wake.training import voices
from companion_tools.device.wake.training.signals import Signal, between, gain, through
from lab.training.vad.scenes import Library

_KINDS = {"words": "word", "utterances": "sentence", "noise": "noise", "cough": "cough"}


def synthesized() -> Library:
    rng = np.random.default_rng(1)
    library: Library = {}
    for kind, count, words in ("word", 160, (1, 1)), ("sentence", 50, (5, 12)):
        piper = [voices.piper(rng, voices.chatter(rng, *words)) for _ in range(2 * count)]
        espeak = [voices.espeak(rng, voices.chatter(rng, *words)) for _ in range(count)]
        others = [other for take in piper for other in revoiced(rng, take, 3)]
        library[f"synthesized {kind}"] = piper + espeak + others
    return library


def recorded(paths: list[Path], readings: list[Path]) -> Library:
    """Return the recordings by kind, with revoiced copies.

    Coughs are revoiced too, or the vocoder's own sound would be a sign of speech.
    """
    rng = np.random.default_rng(2)
    library: Library = defaultdict(list)
    for path in paths:
        kind = _KINDS.get(path.parent.name, "other")
        sound = read_wav(path) / 32768
        library[kind].append(sound)
        if kind != "noise":
            takes = 10 if kind == "sentence" else 5
            library[f"revoiced {kind}"].extend(revoiced(rng, sound, takes))
    for path in readings:
        sound = read_wav(path) / 32768
        if path.name.startswith("commands-"):
            library["word"] += list(sound[: len(sound) // RATE * RATE].reshape(-1, RATE))
        else:
            starts = rng.integers(len(sound) - 4 * RATE, size=60 if "many" in path.name else 10)
            library["sentence"] += [sound[start : start + 4 * RATE].copy() for start in starts]
    return library


def revoiced(rng: Generator, sound: Signal, count: int) -> Iterator[Signal]:
    """Yield the sound with another pitch, tune, throat and pace; often shaky or breathy."""
    pitch, times = pyworld.dio(sound, RATE, frame_period=5, allowed_range=0.2)
    pitch = pyworld.stonemask(sound, pitch, times, RATE)
    envelope = pyworld.cheaptrick(sound, pitch, times, RATE)
    noisiness = pyworld.d4c(sound, pitch, times, RATE, threshold=0.5)
    usual = np.median(pitch[pitch > 0]) if pitch.any() else 150
    bins = np.arange(envelope.shape[1])
    for _ in range(count):
        steps = int(len(pitch) * between(rng, 0.75, 1.5))
        rows = np.linspace(0, len(pitch) - 1, steps).astype(int)
        columns = np.minimum(bins * between(rng, 0.87, 1.15), bins[-1]).astype(int)
        tune = through(rng.normal(0, 0.1, 2 + steps // 70), steps)
        tremor = np.sin(np.arange(steps) * rng.uniform(0.12, 0.22)) * between(rng, 0.003, 0.05)
        jitter = rng.normal(0, between(rng, 0.003, 0.04), steps)
        centre = np.clip(usual * between(rng, 0.6, 1.6), 75, 300)
        new_pitch = (pitch[rows] / usual) ** rng.uniform(0.3, 1.3) * centre
        breath = between(rng, 0.01, 0.5) * (0.4 + 3 * bins / bins[-1])
        weak = gain(-2 * rng.uniform(-1, 3) * np.log2(1 + bins / 32))
        yield pyworld.synthesize(
            new_pitch * np.exp(tune + tremor + jitter),
            np.ascontiguousarray(envelope[rows][:, columns] * weak),
            np.ascontiguousarray(np.minimum(noisiness[rows] + breath, 0.999999)),
            RATE,
            5,
        )
