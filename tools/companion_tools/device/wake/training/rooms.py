"""Synthesize rooms: how they echo, and the steady noise in them."""

import numpy as np
import soxr
from numpy.random import Generator

from companion.protocol import RATE
from companion_tools.device.wake.training.signals import (
    HERTZ,
    Signal,
    added,
    any_of,
    between,
    colour,
    convolved,
    filtered,
    gain,
    normalised,
    through,
    wander,
)

_BACKGROUND_SAMPLES = 36 * RATE // 5  # two of the longest scene


def room(rng: Generator, reverberation_s: float) -> Signal:
    """Return the impulse response of a random room and microphone together."""
    time = np.arange(int(reverberation_s * RATE * 0.7) + 512) / RATE
    response = np.zeros(len(time))
    if reverberation_s:
        tail = rng.standard_normal(len(time)) * gain(-60 * time / reverberation_s) * (time > 0.006)
        response = tail / np.linalg.norm(tail) * gain(rng.uniform(-16, 5))
    response[64] = 1
    gains = colour(rng, between(rng, 1, 6), rng.normal(0, 1.5))
    gains /= np.hypot(1, (between(rng, 30, 300) / HERTZ) ** 2)
    if rng.random() < 0.15:
        gains /= np.hypot(1, (HERTZ / rng.uniform(3000, 7000)) ** 12)
    return filtered(response, gains)


def backgrounds(rng: Generator, noises: list[Signal], count: int) -> list[Signal]:
    """Return steady backgrounds, some synthesized and some made from recorded `noises`."""

    def one() -> Signal:
        if rng.random() < 0.55 or not noises:
            return _ambience(rng, _BACKGROUND_SAMPLES)
        if rng.random() < 0.2:
            return _music(rng, _BACKGROUND_SAMPLES)
        noise = any_of(rng, noises)
        noise = soxr.resample(noise, RATE, RATE * between(rng, 0.7, 1.4))
        return normalised(filtered(np.resize(noise, _BACKGROUND_SAMPLES), colour(rng, 4, 0)))

    return [one() for _ in range(count)]


def hiss(rng: Generator, count: int, tilt_db: float) -> Signal:
    return normalised(filtered(rng.standard_normal(count), colour(rng, 5, tilt_db)))


def struck(rng: Generator, low_hz: float, high_hz: float, decay_s: float) -> Signal:
    """Return an object's few resonances dying away, after the noise of the blow."""
    time = np.arange(int(min(6 * decay_s, 1.2) * RATE)) / RATE
    sound = hiss(rng, len(time), rng.uniform(-8, 0)) * between(rng, 0.05, 2)
    sound *= np.exp(-time / (decay_s * between(rng, 0.1, 1)))
    for _ in range(rng.integers(1, 9)):
        mode = np.sin(2 * np.pi * between(rng, low_hz, high_hz) * time)
        sound += mode * np.exp(-time / (decay_s * between(rng, 0.3, 1))) * between(rng, 0.1, 1)
    return sound


def _ambience(rng: Generator, count: int) -> Signal:
    """Return air or traffic, perhaps with a hum, a throb or crackling."""
    time = np.arange(count) / RATE
    sound = hiss(rng, count, rng.uniform(-9, 1))
    if rng.random() < 0.25:
        hum = rng.choice([50, 60, 100, 120, between(rng, 40, 500)])
        strength = between(rng, 0.2, 4)
        for harmonic in rng.integers(1, 12, 5):
            sound += np.sin(2 * np.pi * hum * harmonic * time) * strength / harmonic
    if rng.random() < 0.2:
        sound *= gain(np.sin(2 * np.pi * between(rng, 2, 30) * time) * rng.uniform(1, 6))
    if rng.random() < 0.2:
        clicks = (rng.random(count) < between(rng, 2, 50) / RATE) * rng.standard_normal(count) ** 3
        sound += convolved(clicks, struck(rng, 500, 7000, 0.003))[:count] * between(rng, 1, 10)
    return normalised(sound * gain(wander(rng, count, 1) * between(rng, 0.2, 3)))


def _music(rng: Generator, count: int) -> Signal:
    """Return chords, as from a radio."""
    sound, beat = np.zeros(count), int(between(rng, 0.2, 1) * RATE)
    time, key = np.arange(2 * beat) / RATE, between(rng, 80, 300)
    wave = np.fft.irfft(np.append(0, rng.random(8) / np.arange(1, 9) ** rng.uniform(0.5, 2)), 1024)
    shape = np.exp(-time * between(rng, 0.5, 8)) * through([1, 1, 1, 0], len(time))
    for at in range(0, count, beat):
        for note in key * 2 ** (rng.choice([0, 2, 4, 7, 9, 12, 16, 19], 3) / 12):
            sound = added(sound, wave[(time * note * 1024).astype(int) % 1024] * shape, at)
    return normalised(sound[:count])
