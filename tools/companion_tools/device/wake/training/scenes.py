"""Make training scenes: the features of a take, or of other talk, in a random room."""

from dataclasses import dataclass

import numpy as np
import soxr
from numpy.random import Generator
from numpy.typing import NDArray

from companion.audio.vad.detector import FRAME_SAMPLES
from companion.protocol import RATE
from companion_tools.audio import rounded
from companion_tools.device.wake.training import signals
from companion_tools.device.wake.training.features import measured
from companion_tools.device.wake.training.rooms import room
from companion_tools.device.wake.training.signals import Signal, between, gain
from companion_tools.device.wake.training.takes import Take

FRAMES = 112
LONGEST_TAKE = 80 * FRAME_SAMPLES
_AFTER_FRAMES = 14  # at least, from the end of a take to the end of its scene
_WARM_UP = 24 * FRAME_SAMPLES  # heard before a scene begins, so that the noise floor has settled
_LENGTH = _WARM_UP + FRAMES * FRAME_SAMPLES


def _at_any_speed(rng: Generator, sound: Signal) -> Signal:
    """Resample to a random speed, which also changes the size of the throat."""
    return signals.levelled(soxr.resample(sound, RATE * between(rng, 0.86, 1.17), RATE, "LQ"))


@dataclass(frozen=True)
class SceneMaker:
    readers: list[Signal]
    backgrounds: list[Signal]

    def with_take(self, rng: Generator, take: Take) -> tuple[NDArray[np.int16], int]:
        """Return a scene with the take, and the frame in which the phrase ends."""
        sound = _at_any_speed(rng, take.sound)
        said = take.end * len(sound) // len(take.sound)
        latest = _LENGTH - _AFTER_FRAMES * FRAME_SAMPLES
        end = int(rng.integers(min(_WARM_UP + said, latest), latest + 1))
        mix = np.pad(sound, _LENGTH)[_LENGTH + said - end :][:_LENGTH]
        before = max(0, end - said - int(between(rng, 0.02, 0.4) * RATE))
        runs_on = len(sound) - said
        after = end + (runs_on or int(between(rng, 0.01, 0.25) * RATE))
        if rng.random() < 0.2:
            mix[:before] = self._talk(rng)[:before]
        if runs_on or rng.random() < 0.15:
            mix[after:] = self._talk(rng)[after:]
        return self.heard(rng, mix), (end - _WARM_UP) // FRAME_SAMPLES

    def with_talk(self, rng: Generator) -> NDArray[np.int16]:
        """Return a scene of other talk. Some begin in silence, or that would mark the phrase."""
        mix = self._talk(rng)
        if rng.random() < 0.25:
            mix[: rng.integers(_WARM_UP, _LENGTH // 2)] = 0
        return self.heard(rng, mix)

    def heard(self, rng: Generator, mix: Signal) -> NDArray[np.int16]:
        if rng.random() < 0.12:
            mix = mix + self._talk(rng) * gain(-rng.uniform(10, 25))
        echo_s = between(rng, 0.15, 0.8) * (rng.random() < 0.6)
        mix = signals.levelled(signals.convolved(mix, room(rng, echo_s))[: len(mix)])
        noise = signals.any_of(rng, self.backgrounds)
        noise = np.resize(noise[rng.integers(len(noise) // 2) :], len(mix))
        mix += noise * gain(-rng.uniform(4, 22) if rng.random() < 0.55 else -rng.uniform(22, 60))
        mix = mix * 32768 * gain(rng.uniform(-45, -12))
        mix += rng.standard_normal(len(mix), np.float32) * between(rng, 1, 8)
        samples = rounded(mix)
        return measured(samples[_WARM_UP:], samples[:_WARM_UP])

    def _talk(self, rng: Generator) -> Signal:
        weights = np.sqrt([len(reader) for reader in self.readers])
        reader = self.readers[rng.choice(len(weights), p=weights / weights.sum())]
        count = _LENGTH * 5 // 4
        stretch = reader[rng.integers(len(reader) - count) :][:count].astype(np.float64)
        return _at_any_speed(rng, stretch)[:_LENGTH]
