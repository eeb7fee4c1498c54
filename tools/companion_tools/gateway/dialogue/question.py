"""What a request is given and gives back, and the one question that may be open."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime

from companion_tools.gateway.dialogue.session import UnitSession
from companion_tools.gateway.services import Services
from companion_tools.language.concern import Trouble
from companion_tools.language.understanding import Understanding


@dataclass(frozen=True)
class Asked:
    heard: Understanding
    key: str  # the turn's
    now: datetime  # on the resident's clock
    session: UnitSession
    services: Services

    @property
    def text(self) -> str:
        return self.heard.text


Handler = Callable[[Asked], Awaitable["SkillReply | None"]]


@dataclass(frozen=True)
class Question:
    """`take` gets the next utterance, and returns None if that is about something else.

    One without `take` is the plan's.
    """

    take: Handler | None
    title: str = ""
    choices: tuple[str, ...] = ()


@dataclass
class HelpQuestion:
    """A question about trouble. Unlike others it never lapses without a consequence."""

    key: str
    trouble: Trouble
    quote: str
    after_cry: bool  # which woke the unit, so nobody is known to be there
    dangers: frozenset[str]
    opened_at: float
    put: bool = False
    repeats: int = 0


@dataclass(frozen=True)
class SkillReply:
    text: str
    question: Question | None = None  # open only once its last sentence has been reached
    goodbye: bool = False


class QuestionSlot:
    """Holds the one question that the resident may be answering."""

    def __init__(self) -> None:
        self.question: Question | HelpQuestion | None = None

    def open(self, question: Question | None) -> None:
        """Replace the open question, unless that is about help."""
        if not isinstance(self.question, HelpQuestion):
            self.question = question
