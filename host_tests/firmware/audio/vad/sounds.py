"""Sounds for the VAD's tests that need no corpus."""

from pathlib import Path

import numpy as np

from companion.protocol import RATE
from companion_tools.audio import read_wav

# Said by piper's en_US-john-medium, a voice made from public-domain recordings.
NO = read_wav(Path(__file__).with_name("no.wav")).astype(float)


def in_room(sound, peak=8000, noise=15, lead_s=0.6, tail_s=0.4):
    """The sound as a microphone gives it, over faint hiss."""
    mix = np.pad(sound * peak / np.abs(sound).max(), (int(lead_s * RATE), int(tail_s * RATE)))
    mix += np.random.default_rng(0).normal(0, noise, len(mix))
    return mix.round().clip(-32768, 32767).astype(np.int16)


def extremes():
    """A frame each of digital silence, both rails, a click, full-scale noise and square waves."""
    time, rng = np.arange(320), np.random.default_rng(0)
    high = [time < 0, time >= 0, time == 200, rng.random(320) < 0.5]
    high += [time // half % 2 == 0 for half in (1, 4, 16, 16, 64, 64, 160)]
    parts = [np.zeros(320), *(np.where(each, 32767, -32768) for each in high), np.zeros(960)]
    return np.concatenate([*parts, rng.integers(-1, 2, 320)]).astype(np.int16)
