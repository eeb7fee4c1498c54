"""More speakers than the corpus has: recordings given other voices by the WORLD vocoder."""

from collections.abc import Iterator

import numpy as np
import pyworld
from numpy.random import Generator

from companion.protocol import RATE
from companion_tools.device.wake.training.signals import Signal, between, gain, through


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
