"""Reflexes with a real voice in them, so that sounding human is not enough to make a turn."""

import numpy as np
import soxr
from numpy.random import Generator

from companion.audio.vad.detector import FRAME_SAMPLES
from companion.protocol import RATE
from companion_tools.device.wake.training.signals import (
    HERTZ,
    Signal,
    added,
    between,
    filtered,
    frame_power,
    lasting,
    normalised,
)


def _fading(rng: Generator, sound: Signal, count: int) -> Signal:
    time = np.linspace(0, 1, len(sound[:count]))
    return np.asarray(
        normalised(sound[:count]) * np.minimum(time * 15, (1 - time) ** between(rng, 0.4, 1.5))
    )


def _vowel(rng: Generator, word: Signal, low_s: float, high_s: float) -> Signal:
    """The loudest part of a word, raised in pitch as effort raises it."""
    word = soxr.resample(word, RATE * between(rng, 0.95, 1.35), RATE, "LQ")
    start = max(0, int(frame_power(word).argmax()) - 1) * FRAME_SAMPLES
    return _fading(rng, word[start:], len(lasting(rng, low_s, high_s)))


def _blast(rng: Generator, cough: Signal) -> Signal:
    power = frame_power(cough)
    start = max(0, int(np.argmax(power > power.max() / 4)) - 1) * FRAME_SAMPLES
    return _fading(rng, cough[start:], len(lasting(rng, 0.08, 0.3)))


def spliced(rng: Generator, cough: Signal, word: Signal) -> Signal:
    """A cough that ends in a voice, the same behind closed lips, or a laugh."""
    blast = _blast(rng, cough)
    if rng.random() < 0.25:
        puff = added(blast[-1200:] * between(rng, 0.1, 1), _vowel(rng, word, 0.07, 0.13), 700)
        sound, beat = puff, int(rng.integers(2500, 3800))
        for count in range(1, rng.integers(4, 12)):
            again = soxr.resample(puff, RATE * between(rng, 0.9, 1.1), RATE, "LQ")
            sound = added(sound, again * between(rng, 0.5, 1.2), count * beat)
        return sound
    sound = np.zeros(0)
    for _ in range(rng.integers(1, 4)):
        voice = _vowel(rng, word, 0.1, 0.3) * between(rng, 0.3, 1.5)
        one = added(blast, voice, int(len(blast) * rng.uniform(0.3, 1.2)))
        sound = added(sound, one, len(sound) + len(lasting(rng, 0.03, 0.35)))
    if rng.random() < 0.4:
        return filtered(sound, 0.05 + 1 / (1 + (HERTZ / between(rng, 300, 900)) ** 2))
    return sound
