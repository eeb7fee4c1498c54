"""Small pieces of signal processing for making sounds. Everything is mono at the unit's rate."""

from typing import TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from companion.audio.vad.detector import FRAME_SAMPLES
from companion.protocol import RATE

Signal = NDArray[np.float64]
T = TypeVar("T")


def any_of(rng: Generator, sounds: list[T]) -> T:
    return sounds[rng.integers(len(sounds))]


def between(rng: Generator, low: float, high: float) -> float:
    """Return a random value with every doubling equally likely."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def lasting(rng: Generator, low_s: float, high_s: float) -> Signal:
    """Return the time of each sample of a sound of random length."""
    return np.arange(int(between(rng, low_s, high_s) * RATE)) / RATE


def gain(decibels: ArrayLike) -> Signal:
    return np.asarray(10 ** (np.asarray(decibels) / 20))


def through(points: ArrayLike, count: int) -> Signal:
    """Return a line of `count` samples through evenly spaced points."""
    values = np.asarray(points, np.float64)
    return np.asarray(np.interp(np.linspace(0, len(values) - 1, count), range(len(values)), values))


def wander(rng: Generator, count: int, hertz: float) -> Signal:
    """Return a random line of about unit size that turns `hertz` times a second."""
    return through(rng.standard_normal(int(count / RATE * hertz) + 2), count)


def normalised(sound: Signal) -> Signal:
    return np.asarray(sound / (sound.std() + 1e-12))


def frame_power(sound: Signal) -> Signal:
    whole = sound[: len(sound) // FRAME_SAMPLES * FRAME_SAMPLES]
    return np.asarray(whole.reshape(-1, FRAME_SAMPLES).var(axis=1) + 1e-12)


def levelled(sound: Signal) -> Signal:
    """Scale a sound so that its frames within 20 dB of the loudest have unit power."""
    power = frame_power(sound)
    return np.asarray(sound / np.sqrt(power[power >= power.max() / 100].mean()))


def convolved(sound: Signal, response: Signal) -> Signal:
    count = len(sound) + len(response) - 1
    size = -(-count // 4096) * 4096
    return np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(response, size))[:count]


HERTZ = np.fft.rfftfreq(512, 1 / RATE) + 1


def filtered(sound: Signal, gains: Signal) -> Signal:
    """Apply a gain for each of HERTZ."""
    response = np.fft.fftshift(np.fft.irfft(gains)) * np.hanning(512)
    return convolved(sound, response)[256 : 256 + len(sound)]


def colour(rng: Generator, ripple_db: float, tilt_db: float) -> Signal:
    """Return random smooth gains for `filtered`, sloping by `tilt_db` an octave."""
    octaves = np.log2(1 + HERTZ / 150)
    knots = ripple_db * rng.standard_normal(rng.integers(4, 14))
    ripple = np.interp(octaves, np.linspace(0, octaves[-1], len(knots)), knots)
    return gain(ripple + tilt_db * (octaves - 2))


def added(sound: Signal, other: Signal, at: int) -> Signal:
    result = np.zeros(max(len(sound), at + len(other)))
    result[: len(sound)] = sound
    result[at : at + len(other)] += other
    return result
