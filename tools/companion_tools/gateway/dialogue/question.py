"""A skill's input and output, and the one question that the resident may be answering."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime

from companion_tools.gateway.dialogue.session import UnitSession
from companion_tools.language.concern import Trouble
from companion_tools.language.en.help_lines import NO, YES
from companion_tools.language.understanding import Understanding
from companion_tools.store.agenda import Entry
from companion_tools.store.profiles import ResidentProfile


@dataclass(frozen=True)
class Asked:
    """An utterance, with all that a skill needs to answer it."""

    heard: Understanding
    key: str  # the turn's id
    now: datetime  # on the resident's clock
    session: UnitSession

    @property
    def text(self) -> str:
        return self.heard.text

    @property
    def profile(self) -> ResidentProfile:
        return self.session.profile

    @property
    def agenda(self) -> tuple[Entry, ...]:
        return self.session.recalled.agenda


Handler = Callable[[Asked], Awaitable["SkillReply | None"]]


@dataclass(frozen=True)
class Question:
    """A question with a handler for its answer. If `take` is None, the plan takes the answer.

    `take` gets the next utterance, and returns None if that is about something else. `hear` gets
    its words first, even if they are a call for help, which `take` never sees.
    """

    take: Handler | None
    title: str = ""
    choices: tuple[str, ...] = ()
    hear: Callable[[str], None] = lambda words: None


def yes_or_no(take: Handler | None, title: str) -> Question:
    return Question(take, title, (YES, NO))


@dataclass
class HelpQuestion:
    """A question about trouble. Unlike others it never lapses without a consequence."""

    key: str
    trouble: Trouble
    quote: str
    after_cry: bool  # which woke the unit, so nobody is known to be there
    dangers: frozenset[str]
    opened_at: float
    put: bool = False  # whether it has been spoken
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

    @property
    def about_help(self) -> HelpQuestion | None:
        return self.question if isinstance(self.question, HelpQuestion) else None

    def open(self, question: Question | None) -> None:
        """Replace the open question, unless that is about help."""
        if not self.about_help:
            self.question = question
