"""Synthesized sounds of a home, none of which should make a turn."""

import numpy as np
from numpy.random import Generator

from companion.protocol import RATE
from companion_tools.device.training.signals import (
    Signal,
    added,
    between,
    colour,
    convolved,
    filtered,
    gain,
    lasting,
    normalised,
    through,
    wander,
)


def hiss(rng: Generator, count: int, tilt_db: float) -> Signal:
    return normalised(filtered(rng.standard_normal(count), colour(rng, 5, tilt_db)))


def _struck(rng: Generator, low_hz: float, high_hz: float, decay_s: float) -> Signal:
    """An object's few resonances dying away, after the noise of the blow."""
    time = np.arange(int(min(6 * decay_s, 1.2) * RATE)) / RATE
    sound = hiss(rng, len(time), rng.uniform(-8, 0)) * between(rng, 0.05, 2)
    sound *= np.exp(-time / (decay_s * between(rng, 0.1, 1)))
    for _ in range(rng.integers(1, 9)):
        mode = np.sin(2 * np.pi * between(rng, low_hz, high_hz) * time)
        sound += mode * np.exp(-time / (decay_s * between(rng, 0.3, 1))) * between(rng, 0.1, 1)
    return sound


def knock(rng: Generator) -> Signal:
    blow, beat = _struck(rng, 80, 1500, between(rng, 0.012, 0.1)), between(rng, 0.11, 0.4)
    sound = blow
    for count in range(1, rng.integers(1, 8)):
        at = int((count + rng.uniform(-0.1, 0.1)) * beat * RATE)
        sound = added(sound, blow * between(rng, 0.5, 1.3), at)
    return sound


def slam(rng: Generator) -> Signal:
    latch = _struck(rng, 500, 5000, 0.02) * between(rng, 0.03, 1)
    return added(latch, _struck(rng, 50, 900, between(rng, 0.05, 0.3)), int(rng.integers(3000)))


def clatter(rng: Generator) -> Signal:
    """Keys, cutlery or cups."""
    lowest, span = between(rng, 400, 4000), lasting(rng, 0.2, 1.8)
    pieces = [_struck(rng, lowest, 7800, between(rng, 0.005, 0.1)) for _ in range(3)]
    sound = np.zeros(1)
    for _ in range(int(between(rng, 2, 40))):
        piece = pieces[rng.integers(3)] * between(rng, 0.1, 1)
        sound = added(sound, piece, int(rng.integers(len(span))))
    return sound


def rustle(rng: Generator) -> Signal:
    """A page, bedclothes or a tap."""
    count = len(lasting(rng, 0.2, 2.2))
    sound = np.zeros(count)
    for _ in range(2):
        level = wander(rng, count, between(rng, 2, 10)) * 8 + wander(rng, count, 80) * 4
        sound += hiss(rng, count, rng.uniform(-6, 4)) * gain(level)
    return sound * np.hanning(count) ** 0.3


def scrape(rng: Generator) -> Signal:
    """A drawer or a chair that sticks and slips, and then stops with a bump."""
    count = len(lasting(rng, 0.25, 1.4))
    rate = between(rng, 15, 200) * np.exp(0.3 * wander(rng, count, between(rng, 15, 200)))
    slips = np.diff(np.floor(np.cumsum(rate) / RATE), prepend=0) * gain(5 * wander(rng, count, 40))
    slips += rng.standard_normal(count) * between(rng, 0.01, 0.3)
    body = _struck(rng, 90, 2500, between(rng, 0.004, 0.05))
    sound = normalised(convolved(slips * np.hanning(count) ** 0.5, body))
    return added(sound, normalised(_struck(rng, 70, 1500, 0.05)) * between(rng, 0.1, 3), count)


def ring(rng: Generator) -> Signal:
    """A telephone, a doorbell or an appliance: exact notes that warble, beep or play a tune."""
    time = lasting(rng, 0.4, 2.4)
    beats = time * between(rng, 1.5, 30)
    notes = between(rng, 300, 2500) * 2 ** (rng.integers(-5, 6, rng.choice([1, 2, 2, 3, 8])) / 12)
    phase = 2 * np.pi * np.cumsum(notes[beats.astype(int) % len(notes)]) / RATE
    overtones = np.arange(1, 9) if rng.random() < 0.6 else np.append(1, rng.uniform(1, 5, 3))
    sound = np.zeros(len(time))
    for ratio in overtones[overtones * notes.max() < RATE / 2]:
        sound += np.sin(ratio * phase) * between(rng, 0.05, 1) / ratio**0.5
    shapes = [np.ones(len(time)), beats % 1 < rng.uniform(0.4, 0.9), np.exp(-3 * (beats % 1))]
    return np.asarray(sound * shapes[rng.integers(3)])


def ambience(rng: Generator, count: int) -> Signal:
    """A steady background: air or traffic, perhaps with a hum, a throb or crackling."""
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
        sound += convolved(clicks, _struck(rng, 500, 7000, 0.003))[:count] * between(rng, 1, 10)
    return normalised(sound * gain(wander(rng, count, 1) * between(rng, 0.2, 3)))


def music(rng: Generator, count: int) -> Signal:
    """Chords from a radio."""
    sound, beat = np.zeros(count), int(between(rng, 0.2, 1) * RATE)
    time, key = np.arange(2 * beat) / RATE, between(rng, 80, 300)
    wave = np.fft.irfft(np.append(0, rng.random(8) / np.arange(1, 9) ** rng.uniform(0.5, 2)), 1024)
    shape = np.exp(-time * between(rng, 0.5, 8)) * through([1, 1, 1, 0], len(time))
    for at in range(0, count, beat):
        for note in key * 2 ** (rng.choice([0, 2, 4, 7, 9, 12, 16, 19], 3) / 12):
            sound = added(sound, wave[(time * note * 1024).astype(int) % 1024] * shape, at)
    return normalised(sound[:count])


SOUNDS = (knock, slam, clatter, rustle, scrape, ring, ring, ring)
