"""Servers differ in what they accept, and a refusal is the only way to learn which kind one is."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import openai

from companion_tools.speech.providers.causes import Cause, diagnosed

T = TypeVar("T")


@dataclass(frozen=True)
class Choice:
    values: tuple[Any, ...]  # the best first
    complaint: str = "(?!)"  # how a server's refusal names it
    suspect: bool = True  # whether to try the next value when a refusal names nothing


class Dialect:
    def __init__(self, models: tuple[str, ...], **choices: Choice) -> None:
        self._choices = {"model": Choice(models, suspect=False), **choices}
        self.settled = {name: choice.values[0] for name, choice in self._choices.items()}

    async def ask(self, send: Callable[[Mapping[str, Any]], Awaitable[T]], unused: str = "") -> T:
        """Send until the server accepts, and keep what it did. `unused` has no part this time."""
        chosen = dict(self.settled)
        changed: dict[str, Any] = {}
        while True:
            try:
                answer = await send(chosen | changed)
            except openai.APIStatusError as error:
                if not (change := self._next(chosen | changed, error, unused)):
                    raise
                changed |= change
            else:
                self.settled |= changed
                return answer

    def _next(
        self, chosen: Mapping[str, Any], error: openai.APIStatusError, unused: str
    ) -> dict[str, Any]:
        left = {
            name: choice
            for name, choice in self._choices.items()
            if name != unused and chosen[name] != choice.values[-1]
        }
        words = str(error.body)
        cause = diagnosed(error.status_code, words)
        blamed = ["model"] if cause is Cause.MODEL and "model" in left else []
        if cause is Cause.REQUEST:
            blamed = [name for name in left if re.search(left[name].complaint, words, re.I)]
            blamed += [name for name in left if left[name].suspect]
        if not blamed:
            return {}
        name = blamed[0]
        values = left[name].values
        return {name: values[values.index(chosen[name]) + 1]}
