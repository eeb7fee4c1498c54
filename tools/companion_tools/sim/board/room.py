"""The sound in the room: what the speaker gives out, and what reaches the microphone.

Times are counts of 16 kHz samples since the unit was first switched on.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from companion.protocol import RATE
from companion_tools.audio import Samples
from companion_tools.sim.board.parameters import Parameters

PER_MS = RATE // 1000
_REFLECTIONS = 48

Wave = NDArray[np.float32]


@dataclass
class Sound:
    """Samples that begin at a given time."""

    start: int
    samples: Samples
    gain: float = 1.0

    @property
    def end(self) -> int:
        return self.start + len(self.samples)

    def add_to(self, wave: Wave, start: int, with_gain: bool = True) -> None:
        first, last = max(start, self.start), min(start + len(wave), self.end)
        if first < last:
            part = self.samples[first - self.start : last - self.start]
            wave[first - start : last - start] += part * np.float32(self.gain if with_gain else 1)


def _reflections(parameters: Parameters) -> tuple[NDArray[np.int64], Wave]:
    """Return the delay and weight of each echo. The direct path has half of the energy."""
    random = np.random.default_rng(0)
    length = parameters.reverb_ms * PER_MS
    later = np.sort(random.integers(1, length, _REFLECTIONS)) if length else np.zeros(0, np.int64)
    tail = random.choice([-1, 1], len(later)) * 10.0 ** (-3 * later / max(1, length))
    weights = np.append(np.linalg.norm(tail) or 1, tail)
    weights *= 10 ** ((parameters.echo_db or 0) / 20) / np.linalg.norm(weights)
    # What the speaker plays during a step is known only after it.
    return np.append(0, later) + parameters.step_ms * PER_MS, weights.astype(np.float32)


class Room:
    """Mixes noise, the resident's sounds and the speaker's echo for the microphone."""

    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        # Some seconds, of a prime length so that no frame size repeats it.
        noise = np.random.default_rng(0).normal(0, parameters.room_noise, 100_003)
        self._noise = noise.astype(np.float32)
        self._delays, self._weights = _reflections(parameters)
        self._coming: list[Sound] = []  # to the microphone
        self._speaker: list[Sound] = []
        self._mic_gain = 1.0
        self._quiet = self._sampled(self._noise)  # which is all that most steps hear
        self._queue_end = 0
        self.present = 0  # the microphone has been sent everything before this

    def play(self, samples: Samples) -> Sound:
        """Make a sound, after any that is still going on."""
        sound = Sound(max(self.present, self._queue_end), samples)
        self._coming.append(sound)
        self._queue_end = sound.end
        return sound

    def start_mic(self, gain: float) -> None:
        if gain != self._mic_gain:
            self._mic_gain = gain
            self._quiet = self._sampled(self._noise)
        t = np.arange(self._parameters.mic_settle_ms * PER_MS)
        click = self._parameters.mic_click * np.exp(-8 * t / max(1, len(t))) * np.cos(t / 20)
        self._coming.append(Sound(self.present, click.astype(np.int16)))

    def air(self, until: int) -> Samples:
        """Return what the microphone hears from the present until then, and move the present on."""
        start, self.present = self.present, until
        if not self._coming and self._parameters.echo_db is None:
            at = start % len(self._quiet)
            if at + until - start <= len(self._quiet):
                return self._quiet[at : at + until - start]
        wave = self._noise.take(np.arange(start, until), mode="wrap")
        for sound in self._coming:
            sound.add_to(wave, start)
        self._coming = [sound for sound in self._coming if sound.end > until]
        if self._parameters.echo_db is not None:
            longest = int(self._delays[-1])
            past = self.speaker(start - longest, until)
            wave += self._weights @ past[longest - self._delays[:, None] + np.arange(len(wave))]
        return self._sampled(wave)

    def speak(self, sound: Sound) -> None:
        """Add speaker output. Adjoining pieces are joined, so that there are few to search."""
        if not (sound.gain and len(sound.samples)):
            return
        last = self._speaker[-1] if self._speaker else None
        if last and (last.end, last.gain) == (sound.start, sound.gain) and len(last.samples) < RATE:
            last.samples = np.concatenate([last.samples, sound.samples])
        else:
            self._speaker.append(sound)

    def cut_speaker(self, at: int) -> None:
        """Drop the speaker output that was mixed but not yet heard."""
        while self._speaker and self._speaker[-1].start >= at:
            self._speaker.pop()
        if self._speaker:
            last = self._speaker[-1]
            last.samples = last.samples[: at - last.start]

    def speaker(self, start: int, end: int, with_gain: bool = True) -> Samples:
        """Return the speaker's output between two times."""
        wave = np.zeros(end - start, np.float32)
        for sound in reversed(self._speaker):
            if sound.end < start - RATE:  # they are in order, give or take a DMA ring
                break
            sound.add_to(wave, start, with_gain)
        return np.clip(wave, -32768, 32767).astype(np.int16)

    def spans(self, until: int) -> list[tuple[int, int]]:
        """Return the start and end of each unbroken stretch of the speaker's output."""
        spans: list[tuple[int, int]] = []
        for sound in self._speaker:
            end = min(sound.end, until)
            if spans and sound.start <= spans[-1][1]:
                spans[-1] = spans[-1][0], max(spans[-1][1], end)
            elif sound.start < until:
                spans.append((sound.start, end))
        return spans

    def _sampled(self, wave: Wave) -> Samples:
        return (wave * self._mic_gain).clip(-32752, 32751).astype(np.int16)
