"""Make a wake network's examples: the phrase in many voices, and what is not the phrase."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator
from rich.progress import track

from companion.protocol import RATE
from companion_tools.device.wake.training import takes
from companion_tools.device.wake.training.corpus import Corpus
from companion_tools.device.wake.training.learning import Examples
from companion_tools.device.wake.training.rooms import backgrounds
from companion_tools.device.wake.training.scenes import LONGEST_TAKE, SceneMaker
from companion_tools.device.wake.training.signals import any_of
from companion_tools.device.wake.training.takes import Take
from companion_tools.device.wake.training.voice_conversion import VoiceConverter
from companion_tools.errors import UserError
from companion_tools.speech.embedded.asr import WhisperAsr

_MOST_READERS = 20
_STUDIED_SAMPLES = 160 * RATE  # of each reader
_TRIES = 10  # in 300 takes, this refuses a phrase that is too long in about 55% of its takes
_RUNNING_ON = 0.35  # of takes. Without them, a network waits for a silence after the phrase


def short_enough(phrase: str, say: Callable[[str], Take]) -> Take:
    """Return a take of the phrase that fits a scene. Voices vary, so several are tried."""
    for _ in range(_TRIES):
        take = say(phrase)
        if take.end <= LONGEST_TAKE:
            return take
    raise UserError(f"{phrase!r} takes too long to say; choose a shorter name")


class ExampleMaker:
    """Makes examples from a corpus. `size` scales every count, from 1 for a real model."""

    def __init__(self, rng: Generator, corpus: Corpus, whisper: WhisperAsr, size: float) -> None:
        self._rng, self._size = rng, size
        self._scene_maker = SceneMaker(
            corpus.readers, backgrounds(rng, corpus.noises, self._many(200))
        )
        self._converter = VoiceConverter(whisper)
        for reader in track(corpus.readers[-_MOST_READERS:], "1/6 Studying the readers "):
            self._converter.add(reader[:_STUDIED_SAMPLES])

    def examples(self, phrases: Sequence[str], rivals: Sequence[str] = ()) -> Examples:
        """Return scenes with and without the phrases. Another network listens for `rivals`."""
        rng, scene_maker = self._rng, self._scene_maker
        said: list[Take] = []
        copies: list[Take] = []
        others: list[Take] = []
        for _ in track(range(self._many(300)), "2/6 Saying the phrase    "):
            said.append(short_enough(str(rng.choice(phrases)), self._said))
            copies += self._copies(said[-1], 12)
        for _ in track(range(self._many(400)), "3/6 Saying other things  "):
            take = self._other(str(rng.choice(phrases)), rivals)
            others += [take, take, *self._copies(take, 4)]
        positives, negatives = [], []
        for _ in track(range(self._many(1000)), "4/6 Putting them in rooms"):
            for among in [said] * 4 + [copies] * 6:
                positives.append(scene_maker.with_take(rng, any_of(rng, among)))
            near = [any_of(rng, others) for _ in range(5)]
            part = takes.part(rng, any_of(rng, said if rng.random() < 0.4 else copies))
            near.append(Take(part, len(part)))
            negatives += [scene_maker.with_take(rng, take)[0] for take in near]
            negatives += [scene_maker.with_talk(rng) for _ in range(20)]
        scenes, ends = zip(*positives, strict=True)
        return Examples(np.stack(scenes), np.array(ends), np.stack(negatives))

    def _said(self, phrase: str) -> Take:
        alone = takes.of_phrase(self._rng, phrase)
        if self._rng.random() < _RUNNING_ON:
            return takes.running_on(self._rng, phrase, alone, self._converter.likeness)
        return Take(alone, len(alone))

    def _other(self, phrase: str, rivals: Sequence[str]) -> Take:
        if rivals and self._rng.random() < 0.15:
            return self._said(str(self._rng.choice(rivals)))
        sound = takes.of_other_words(self._rng, phrase)
        return Take(sound, len(sound))

    def _copies(self, take: Take, count: int) -> list[Take]:
        """Return the take in real readers' voices, with its own timing."""
        sounds = self._converter.copies(self._rng, take.sound, count)
        runs_on = take.end < len(take.sound)
        return [Take(sound, take.end if runs_on else len(sound)) for sound in sounds]

    def _many(self, count: int) -> int:
        return max(1, round(count * self._size))
