"""Synthesize takes of a phrase, and of things that come near it."""

import shutil
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from companion.audio.vad.detector import FRAME_SAMPLES
from companion_tools.device.wake.training import voices
from companion_tools.device.wake.training.network import Floats
from companion_tools.device.wake.training.signals import Signal, frame_power
from companion_tools.language.en.training_words import OPENINGS

_PROGRAMS: dict[str, voices.Speaker] = {"flite": voices.flite, "espeak-ng": voices.espeak}
_RUN_ON_FRAMES = 20  # of the words after a phrase, which is as long as a network may wait


class Take(NamedTuple):
    sound: Signal
    end: int  # the sample at which the phrase ends, and any other words begin


def missing_programs() -> list[str]:
    return [name for name in _PROGRAMS if not shutil.which(name)]


def _said(rng: Generator, text: str) -> Signal:
    """Return the text in a random voice, without the silence at its ends."""
    others = [speaker for name, speaker in _PROGRAMS.items() if shutil.which(name)]
    speakers = [voices.piper, voices.piper, *others]
    sound = speakers[rng.integers(len(speakers))](rng, text)
    power = frame_power(sound)
    loud = np.flatnonzero(power > power.max() / 1500)
    return sound[max(0, loud[0] - 1) * FRAME_SAMPLES : (loud[-1] + 1) * FRAME_SAMPLES]


def of_phrase(rng: Generator, phrase: str, then: str = "") -> Signal:
    first, *rest = phrase.replace(",", " ").split()
    gap = "," if rest and rng.random() < (0.6 if "," in phrase else 0.25) else ""
    ending = rng.choice([" ", ", "]) + then if then else rng.choice(list("..,!?"))
    return _said(rng, " ".join([first + gap, *rest]) + ending)


def running_on(
    rng: Generator, phrase: str, alone: Signal, likeness: Callable[[Signal, Signal], Floats]
) -> Take:
    """Return the start of a sentence that opens with the phrase, and goes on in one breath.

    The phrase ends where the last frame of `alone` falls, once that is stretched to fit.
    """
    then = f"{rng.choice(OPENINGS)} {voices.chatter(rng, 2, 3).lower()}"
    sentence = of_phrase(rng, phrase, then)
    first, *rest = likeness(alone, sentence)
    fit = np.where(np.arange(len(first)) < 4, first, -np.inf)
    for row in rest:
        before = np.pad(fit, (3, 0), constant_values=-np.inf)
        fit = row + np.max([before[skip:][: len(fit)] for skip in range(4)], axis=0)
    end = (int(fit.argmax()) + 1) * FRAME_SAMPLES
    return Take(sentence[: end + _RUN_ON_FRAMES * FRAME_SAMPLES], end)


def of_other_words(rng: Generator, phrase: str) -> Signal:
    """Return other words, often with one of the phrase's, so that the rest is seen to matter."""
    words, own = voices.chatter(rng, 1, 3).split(), phrase.replace(",", " ").split()
    if len(set(own)) > 1 and rng.random() < 0.3:
        words.insert(rng.integers(len(words) + 1), own[rng.integers(len(own))])
    text = " ".join(words)
    said_it = " ".join(own).lower() in text.lower()
    return of_other_words(rng, phrase) if said_it else _said(rng, text)


def part(rng: Generator, whole: Take) -> Signal:
    """Return too little of the phrase to count: its start or its end."""
    take = whole.sound[: whole.end]
    count = int(len(take) * rng.uniform(0.3, 0.55))
    fade = np.minimum(np.arange(count, 0, -1) / 300, 1)
    return np.asarray(take[:count] * fade if rng.random() < 0.5 else take[-count:] * fade[::-1])
