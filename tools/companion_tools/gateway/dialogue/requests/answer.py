"""What each request is given, and what it gives back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime

from companion_tools.gateway.dialogue.room import Room
from companion_tools.gateway.services import Services
from companion_tools.language.understanding import Understanding


@dataclass(frozen=True)
class Asked:
    heard: Understanding
    key: str  # the turn's
    now: datetime  # on the resident's clock
    room: Room
    services: Services

    @property
    def text(self) -> str:
        return self.heard.text


Handler = Callable[[Asked], Awaitable["Answer | None"]]


@dataclass(frozen=True)
class Question:
    """`take` gets the next utterance, and returns None if that is about something else."""

    take: Handler
    title: str = ""
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Answer:
    text: str
    question: Question | None = None  # open only once its last sentence has been reached
    goodbye: bool = False
    on_heard: Callable[[], None] | None = None  # for any part of it. Its question then opens too
