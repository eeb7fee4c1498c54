"""Synthesized sounds of a home, none of which should make a turn."""

import numpy as np
from numpy.random import Generator

from companion.protocol import RATE
from companion_tools.device.wake.training.rooms import hiss, struck
from companion_tools.device.wake.training.signals import (
    Signal,
    added,
    between,
    convolved,
    gain,
    lasting,
    normalised,
    wander,
)


def knock(rng: Generator) -> Signal:
    blow, beat = struck(rng, 80, 1500, between(rng, 0.012, 0.1)), between(rng, 0.11, 0.4)
    sound = blow
    for count in range(1, rng.integers(1, 8)):
        at = int((count + rng.uniform(-0.1, 0.1)) * beat * RATE)
        sound = added(sound, blow * between(rng, 0.5, 1.3), at)
    return sound


def slam(rng: Generator) -> Signal:
    latch = struck(rng, 500, 5000, 0.02) * between(rng, 0.03, 1)
    return added(latch, struck(rng, 50, 900, between(rng, 0.05, 0.3)), int(rng.integers(3000)))


def clatter(rng: Generator) -> Signal:
    """Keys, cutlery or cups."""
    lowest, span = between(rng, 400, 4000), lasting(rng, 0.2, 1.8)
    pieces = [struck(rng, lowest, 7800, between(rng, 0.005, 0.1)) for _ in range(3)]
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
    body = struck(rng, 90, 2500, between(rng, 0.004, 0.05))
    sound = normalised(convolved(slips * np.hanning(count) ** 0.5, body))
    return added(sound, normalised(struck(rng, 70, 1500, 0.05)) * between(rng, 0.1, 3), count)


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


SOUNDS = (knock, slam, clatter, rustle, scrape, ring, ring, ring)
