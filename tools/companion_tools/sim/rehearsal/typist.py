"""Speaks typed sentences into the room, each when the unit is ready to hear it."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from companion.turn.fsm import IDLE, LISTENING
from companion_tools.audio import Samples
from companion_tools.errors import UserError
from companion_tools.sim.board.room import PER_MS
from companion_tools.sim.rehearsal.screen_content import BARE_SPOT
from companion_tools.sim.rehearsal.transcript import plain
from companion_tools.sim.rehearsal.unit import RehearsalUnit
from companion_tools.speech import stages

MAX_SENTENCE = 300
MAX_WAITING = 4
SHORT = 2  # words
_LOOK_EVERY_S = 0.05
_BREATH = np.zeros(500 * PER_MS, np.int16)  # a microphone that has just started must settle


@dataclass(eq=False)
class _Sentence:
    text: str


class Typist:
    """The queue of typed sentences."""

    def __init__(self, unit: RehearsalUnit, voice: stages.Tts) -> None:
        self._unit, self._voice = unit, voice
        self._waiting: deque[_Sentence] = deque()

    def add(self, text: str) -> None:
        if not plain(text) or len(text) > MAX_SENTENCE:
            raise UserError(f"Type some words, of up to {MAX_SENTENCE} characters.")
        if len(self._waiting) >= MAX_WAITING:
            raise UserError("Wait until it has heard the others.")
        self._waiting.append(_Sentence(text.strip()))
        self._unit.voicing = True

    def forget(self) -> None:
        self._waiting.clear()
        self._unit.voicing = False

    def waiting(self) -> list[dict[str, str]]:
        unit, why = self._unit, "Waiting for its turn to be said."
        if unit.picture.muted:
            why = "Waiting, as the unit is muted. Turn its microphone on, on its screen."
        elif not unit.online:
            why = "Waiting until the unit is online."
        return [{"text": sentence.text, "note": why} for sentence in list(self._waiting)]

    async def say_next(self) -> None:
        """Return once the first sentence that is waiting has been said, or forgotten."""
        while not self._waiting:
            await asyncio.sleep(_LOOK_EVERY_S)
        sentence = self._waiting[0]
        stop = "." * sentence.text[-1].isalnum()  # without which a voice clips the last word
        try:
            samples = await self._voice.speak(sentence.text + stop)
        except stages.StageError as error:
            self._drop(sentence)
            raise UserError(f"“{sentence.text}” could not be spoken: {error}") from error
        calls = await asyncio.to_thread(self._calls_it, sentence.text)
        while sentence in self._waiting:
            if await asyncio.to_thread(self._try, sentence.text, samples, calls):
                self._drop(sentence)
            await asyncio.sleep(_LOOK_EVERY_S)

    def _calls_it(self, text: str) -> bool:
        """Return whether the text begins with a phrase that wakes the unit."""
        ways = (self._unit.status() or {}).get("listens_for", {})
        phrases = [phrase for some in ways.values() for phrase in some]
        return any(f"{plain(text)} ".startswith(f"{plain(phrase)} ") for phrase in phrases)

    def _try(self, text: str, samples: Samples, calls: bool) -> bool:
        """Say or touch the sentence if the unit is ready, and return whether that was done."""
        unit, picture = self._unit, self._unit.picture
        if unit.saying or picture.muted or picture.state not in (IDLE, LISTENING):
            return False
        choices = {plain(one.label): one for one in picture.buttons if one.is_choice}
        if choice := choices.get(plain(text)):
            return unit.tap_to_move(choice.centre)
        if picture.state == LISTENING or calls:
            unit.say(text, np.concatenate([_BREATH, samples]))
            return True
        if unit.online:
            unit.tap_to_move(BARE_SPOT)
        return False

    def _drop(self, sentence: _Sentence) -> None:
        if sentence in self._waiting:
            self._waiting.remove(sentence)
        self._unit.voicing = bool(self._waiting)


class TypedShortWords(stages.StreamingAsr):
    """An ASR that takes a word or two as they were typed.

    A synthetic voice says a lone word so badly that "Help" may be heard as "Health".
    """

    def __init__(self, asr: stages.Asr, typed: Callable[[], str]) -> None:
        self._asr, self._typed = asr, typed

    def listen(self, names: Sequence[str] = ()) -> stages.Transcription:
        return _TypedTranscription(stages.listening(self._asr, names), self._typed)


@dataclass(frozen=True)
class _TypedTranscription:
    heard: stages.Transcription
    typed: Callable[[], str]

    def add(self, samples: Samples) -> None:
        self.heard.add(samples)

    async def words(self, samples: Samples) -> str:
        typed, words = self.typed(), await self.heard.words(samples)
        return typed if 0 < len(typed.split()) <= SHORT else words

    def close(self) -> None:
        self.heard.close()
