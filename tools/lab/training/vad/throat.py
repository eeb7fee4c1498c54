"""Synthesized sounds of a throat: reflexes, which should not make a turn, and cries, which must."""

import numpy as np
import soxr
from numpy.random import Generator
from numpy.typing import ArrayLike

from companion.audio.vad.detector import FRAME_SAMPLES
from companion.protocol import RATE
from companion_tools.device.wake.training.signals import (
    HERTZ,
    Signal,
    added,
    between,
    colour,
    filtered,
    frame_power,
    gain,
    lasting,
    normalised,
    through,
    wander,
)

Mouth = tuple[float, float]  # the first two formants, in hertz


def _open(rng: Generator) -> Mouth:
    return rng.uniform(500, 950), rng.uniform(1050, 1900)


def _closed(rng: Generator) -> Mouth:
    return rng.uniform(220, 450), rng.uniform(800, 1700)


def _resonances(rng: Generator, mouth: Mouth) -> Signal:
    gains = colour(rng, 3, 0)
    for formant in (*mouth, rng.uniform(2300, 3100), rng.uniform(3400, 4300), 5200, 6500):
        width = between(rng, 70, 220) + formant / 25
        gains = gains * formant**2 / np.hypot(formant**2 - HERTZ**2, width * HERTZ)
    return np.asarray(gains / (1 + (HERTZ / 3000) ** 2))


def _voice(rng: Generator, count: int, tune: ArrayLike, mouth: Mouth, roughness: float) -> Signal:
    pitch = through(tune, count) * np.exp(0.02 * wander(rng, count, 10))
    pitch *= np.exp(roughness * wander(rng, count, 250))
    pulses = np.diff(np.cumsum(pitch) / RATE % 1, prepend=0)
    pulses *= gain(25 * roughness * wander(rng, count, 150))
    tilt = (1 + HERTZ / 200) ** -rng.uniform(0.6, 1.8)
    return normalised(filtered(pulses, _resonances(rng, mouth) * tilt))


def _air(rng: Generator, count: int, mouth: Mouth) -> Signal:
    gains = _resonances(rng, mouth) ** rng.uniform(0.4, 1) * colour(rng, 3, rng.uniform(-4, 3))
    return normalised(filtered(rng.standard_normal(count), gains))


def _swell(count: int, peak: float, fall: float = 1.5) -> Signal:
    """A rise to full strength at the fraction `peak` of the sound, and a fall to nothing."""
    time = np.linspace(0, 1, count)
    return np.asarray(np.minimum(time / peak, ((1 - time) / (1 - peak)) ** fall))


def _in_turn(rng: Generator, parts: list[Signal], low_s: float, high_s: float) -> Signal:
    sound = parts[0]
    for part in parts[1:]:
        sound = added(sound, part, len(sound) + len(lasting(rng, low_s, high_s)))
    return sound


def breath(rng: Generator) -> Signal:
    def one() -> Signal:
        count = len(lasting(rng, 0.15, 1.3))
        return _air(rng, count, _open(rng)) * _swell(count, rng.uniform(0.1, 0.8))

    return _in_turn(rng, [one() for _ in range(rng.integers(1, 5))], 0.02, 0.3)


def sigh(rng: Generator) -> Signal:
    """Mostly air, with a little falling voice at the start."""
    count, mouth, pitch = len(lasting(rng, 0.5, 1.6)), _open(rng), between(rng, 110, 320)
    voiced = int(count * rng.uniform(0.15, 0.5))
    voice = _voice(rng, voiced, [pitch, pitch * 0.7], (pitch, mouth[1]), between(rng, 0.02, 0.1))
    air = _air(rng, count, mouth) * _swell(count, rng.uniform(0.05, 0.4))
    return added(air, voice * _swell(voiced, 0.3) * between(rng, 0.2, 2.5), int(rng.integers(1500)))


def yawn(rng: Generator) -> Signal:
    """A long breath in, and then a breathy note that falls much further than a moan's."""
    count, drawn, mouth = len(lasting(rng, 0.5, 1.6)), len(lasting(rng, 0.4, 1.2)), _open(rng)
    tune = np.array([1, 1, 0.75, 0.55]) * np.exp(rng.normal(0, 0.06, 4)) * between(rng, 170, 450)
    out = _voice(rng, count, tune, mouth, between(rng, 0.01, 0.08))
    out += _air(rng, count, mouth) * np.linspace(0.3, 1, count) * between(rng, 0.3, 1.5)
    breath_in = _air(rng, drawn, mouth) * _swell(drawn, 0.7, 0.7) * between(rng, 0.1, 0.8)
    return added(breath_in, out * _swell(count, rng.uniform(0.1, 0.4), 1), drawn)


def clearing(rng: Generator) -> Signal:
    pitch = between(rng, 100, 330)

    def one() -> Signal:
        count, mouth = len(lasting(rng, 0.1, 0.45)), (_open, _closed, _closed)[rng.integers(3)](rng)
        tune = pitch * np.exp(rng.normal(0, 0.15, 4)) * [1.1, 1.1, 1, 0.8]
        rasp = _voice(rng, count, tune, mouth, between(rng, 0.1, 0.5))
        rasp += _air(rng, count, mouth) * gain(5 * wander(rng, count, 90)) * between(rng, 0.2, 1.5)
        sound = rasp * _swell(count, between(rng, 0.03, 0.5), between(rng, 0.4, 1.5))
        hummed = len(lasting(rng, 0.06, 0.2))
        hum = _voice(rng, hummed, tune[1:], _closed(rng), between(rng, 0.02, 0.1))
        hum *= _swell(hummed, 0.2, 1) * between(rng, 0.2, 1.5) * (rng.random() < 0.6)
        return added(sound, hum, int(count * rng.uniform(0.6, 1.1)))

    return _in_turn(rng, [one() for _ in range(rng.integers(1, 4))], 0.02, 0.25)


def ahem(rng: Generator) -> Signal:
    """A gentler clearing: the throat bursts open on a short, falling note."""
    pitch, mouth = between(rng, 110, 380), (_open, _closed, _closed)[rng.integers(3)](rng)

    def one() -> Signal:
        count, burst = len(lasting(rng, 0.14, 0.42)), len(lasting(rng, 0.05, 0.2))
        tune = pitch * np.exp(rng.normal(0, 0.05, 3)) * [1.1, 1, rng.uniform(0.7, 1)]
        note = _voice(rng, count, tune, mouth, between(rng, 0.01, 0.08))
        note += _air(rng, count, mouth) * between(rng, 0.05, 0.5)
        rasp = _voice(rng, burst, tune, mouth, 0.4) + _air(rng, burst, mouth) * between(rng, 0.3, 2)
        rasp *= _swell(burst, 0.05, 0.7) * between(rng, 0.5, 2)
        note *= _swell(count, 0.08, between(rng, 0.5, 2))
        return added(rasp, note, int(rng.integers(burst)))

    return _in_turn(rng, [one() for _ in range(rng.integers(1, 4))], 0.04, 0.4)


def sneeze(rng: Generator) -> Signal:
    """A blast of air that ends in a high, falling voice. A short one is a cough."""
    count, voiced, pitch = len(lasting(rng, 0.15, 0.6)), len(lasting(rng, 0.06, 0.28)), 330
    tune = np.array([1.1, 1, rng.uniform(0.55, 0.9)]) * pitch * between(rng, 0.55, 1.6)
    blast = _air(rng, count, (between(rng, 500, 2500), 2600))
    blast *= _swell(count, between(rng, 0.02, 0.3))
    mouth = (_open, _closed)[rng.integers(2)](rng)
    voice = _voice(rng, voiced, tune, mouth, between(rng, 0.03, 0.2))
    return added(blast, voice * _swell(voiced, 0.15) * between(rng, 0.3, 2), int(count * 0.35))


def laugh(rng: Generator) -> Signal:
    """Quick, even puffs of air, each voiced for a moment."""
    mouth, pitch = (_open, _open, _closed)[rng.integers(3)](rng), between(rng, 140, 450)
    beat, share, airy = int(rng.integers(2400, 3800)), rng.uniform(0.3, 0.75), between(rng, 0.04, 1)
    beats = rng.integers(3, 15)
    count, voiced = int(beat * beats), int(beat * share)
    pulse = np.tile(np.pad(_swell(voiced, rng.uniform(0.15, 0.5), 1), (beat - voiced, 0)), beats)
    tune = np.outer(np.exp(rng.normal(0, 0.08, beats)), np.exp(rng.normal(0, 0.1, 4))).ravel()
    tune *= pitch * np.linspace(1.1, 0.8, 4 * beats)
    sound = _voice(rng, count, tune, mouth, between(rng, 0.01, 0.12))
    sound *= pulse + between(rng, 0.01, 0.2)
    sound += _air(rng, count, mouth) * airy * (0.2 + np.roll(pulse, -voiced // 2))
    return np.asarray(sound * _swell(count, 0.05, 0.5) * gain(3 * wander(rng, count, 5)))


def snort(rng: Generator) -> Signal:
    """A snore, or a nose being blown."""
    count, mouth = len(lasting(rng, 0.3, 1.4)), (between(rng, 200, 1200), between(rng, 1300, 2500))
    flutter = _voice(rng, count, [between(rng, 20, 70)] * 2, mouth, between(rng, 0.05, 0.4))
    air = _air(rng, count, mouth) * gain(4 * wander(rng, count, 40)) * between(rng, 0.2, 5)
    return (flutter + air) * _swell(count, rng.uniform(0.1, 0.7), 0.7)


def bark(rng: Generator) -> Signal:
    count, mouth = len(lasting(rng, 0.1, 0.28)), _open(rng)
    tune = np.array([0.7, 1, 0.95, 0.6]) * between(rng, 280, 800)
    one = _voice(rng, count, tune, mouth, between(rng, 0.03, 0.25))
    one = (one + _air(rng, count, mouth) * between(rng, 0.1, 1)) * _swell(count, 0.2)
    return _in_turn(rng, [one] * int(rng.integers(1, 5)), 0.08, 0.5)


def _held(rng: Generator, count: int, pitch: float, mouth: Mouth) -> Signal:
    tune = pitch * np.exp(rng.normal(0, between(rng, 0.04, 0.15), 4)) * [0.95, 1.05, 1, 0.85]
    tremor = np.sin(np.linspace(0, count / RATE * rng.uniform(25, 45), 200))
    shaky = through(tune, 200) * (1 + tremor * between(rng, 0.004, 0.05))
    sound = _voice(rng, count, shaky, mouth, between(rng, 0.005, 0.05))
    sound += _air(rng, count, mouth) * between(rng, 0.01, 0.25)
    edges = _swell(count, between(rng, 0.03, 0.6), 1) ** 0.6
    return np.asarray(sound * edges * gain(2 * wander(rng, count, 6)))


def moan(rng: Generator) -> Signal:
    mouth = (_open, _closed)[rng.integers(2)](rng)
    return _held(rng, len(lasting(rng, 0.5, 2.2)), between(rng, 85, 300), mouth)


def groan(rng: Generator) -> Signal:
    """Half breath, but unlike a sigh it is voiced to the end."""
    pitch, mouth = between(rng, 110, 380), (_open, _open, _closed)[rng.integers(3)](rng)

    def one() -> Signal:
        count = len(lasting(rng, 0.42, 1.1))
        tune = pitch * np.exp(rng.normal(0, 0.05, 3)) * [1.1, 1, rng.uniform(0.7, 1)]
        sound = _voice(rng, count, tune, mouth, between(rng, 0.01, 0.08))
        sound += _air(rng, count, mouth) * between(rng, 0.1, 0.8)
        return np.asarray(sound * _swell(count, between(rng, 0.05, 0.5), 0.6))

    return _in_turn(rng, [one() for _ in range(rng.integers(1, 4))], 0.25, 0.7)


def cry(rng: Generator) -> Signal:
    return _held(rng, len(lasting(rng, 0.5, 2)), between(rng, 250, 900), _open(rng))


def scream(rng: Generator) -> Signal:
    """A note that is slid up to, held unsteadily and let fall. A bell's note is exact."""
    time = lasting(rng, 0.5, 2.5)
    count, left = len(time), time[::-1]
    slides = rng.uniform(0, 0.5) * np.exp(-time / between(rng, 0.02, 0.15))
    slides += rng.uniform(0.05, 0.6) * np.exp(-left / between(rng, 0.04, 0.25))
    drift = sum(between(rng, 0.004, 0.04) * wander(rng, count, hertz) for hertz in (2, 12, 200))
    pitch = between(rng, 330, 2000)
    phase = 2 * np.pi * np.cumsum(pitch * np.exp(drift - slides)) / RATE
    sound, fall_db = np.zeros(count), rng.uniform(3, 14)
    for harmonic in range(1, int(7600 / pitch) + 1):
        level = -fall_db * abs(np.log2(harmonic * pitch / 1200)) + rng.normal(0, 4)
        sound += np.sin(harmonic * phase) * gain(level + 2 * wander(rng, count, 8))
    sound = normalised(sound) * gain(between(rng, 0.2, 5) * wander(rng, count, 120))
    sound += _air(rng, count, (between(rng, 800, 1500), 1900)) * between(rng, 0.02, 0.7)
    edges = np.minimum(time / between(rng, 0.02, 0.2), left / between(rng, 0.05, 0.4)).clip(0, 1)
    return np.asarray(np.tanh(sound * edges * between(rng, 0.1, 2)))  # a microphone overloads


def sob(rng: Generator) -> Signal:
    pitch, mouth = between(rng, 180, 500), (_open, _closed)[rng.integers(2)](rng)
    parts = [_held(rng, len(lasting(rng, 0.28, 0.7)), pitch, mouth) for _ in range(3)]
    return _in_turn(rng, parts, 0.05, 0.25)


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
    """Return a cough or a laugh with a real voice in it, so that sounding human is not enough."""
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


REFLEXES = (breath, sigh, sigh, yawn, clearing, ahem, ahem, sneeze, laugh, laugh, snort, bark)
CRIES = (moan, groan, cry, scream, scream, sob)
