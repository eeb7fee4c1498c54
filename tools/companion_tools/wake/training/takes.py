"""Synthesized takes of a phrase, and of things that come near it."""

import shutil

import numpy as np
from numpy.random import Generator

from companion.hearing.vad import FRAME_SAMPLES
from companion_tools.vad.training import voices
from companion_tools.vad.training.signals import Signal, frame_power

_PROGRAMS: dict[str, voices.Speaker] = {"flite": voices.flite, "espeak-ng": voices.espeak}


def missing_programs() -> list[str]:
    return [name for name in _PROGRAMS if not shutil.which(name)]


def _said(rng: Generator, text: str) -> Signal:
    """By any speaker, without the silence at its ends."""
    others = [speaker for name, speaker in _PROGRAMS.items() if shutil.which(name)]
    speakers = [voices.piper, voices.piper, *others]
    sound = speakers[rng.integers(len(speakers))](rng, text)
    power = frame_power(sound)
    loud = np.flatnonzero(power > power.max() / 1500)
    return sound[max(0, loud[0] - 1) * FRAME_SAMPLES : (loud[-1] + 1) * FRAME_SAMPLES]


def of_phrase(rng: Generator, phrase: str) -> Signal:
    first, *rest = phrase.replace(",", " ").split()
    gap = "," if rest and rng.random() < (0.6 if "," in phrase else 0.25) else ""
    return _said(rng, " ".join([first + gap, *rest]) + rng.choice(list("..,!?")))


def of_other_words(rng: Generator, phrase: str) -> Signal:
    """Often with one of the phrase's words, so that the rest of it is seen to matter."""
    words, own = voices.chatter(rng, 1, 3).split(), phrase.replace(",", " ").split()
    if len(set(own)) > 1 and rng.random() < 0.3:
        words.insert(rng.integers(len(words) + 1), own[rng.integers(len(own))])
    text = " ".join(words)
    said_it = " ".join(own).lower() in text.lower()
    return of_other_words(rng, phrase) if said_it else _said(rng, text)


def part(rng: Generator, take: Signal) -> Signal:
    """Too little of a take to count: its start or its end."""
    count = int(len(take) * rng.uniform(0.3, 0.55))
    fade = np.minimum(np.arange(count, 0, -1) / 300, 1)
    return np.asarray(take[:count] * fade if rng.random() < 0.5 else take[-count:] * fade[::-1])
