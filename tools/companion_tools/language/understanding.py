"""What an utterance means to the companion. It is worked out once, and stored with its turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from companion_tools.language.concern import assess
from companion_tools.language.english.calls import is_plain_call, is_summons
from companion_tools.language.english.finished import clearly_finished
from companion_tools.language.english.intents import Intent, recognise
from companion_tools.language.english.interjections import has_no_words
from companion_tools.language.english.remembering import worth_keeping

MAX_CHARS = 4000  # of a transcript; the rest is ignored

Concern = Literal["none", "ask", "alert"]


@dataclass(frozen=True)
class Understanding:
    text: str = ""
    intent: Intent | None = None  # what code answers, in place of the LLM
    finished: bool = False  # clearly a whole answer, so the unit need not wait long for more
    memories: tuple[str, ...] = ()  # its sentences that are worth keeping
    concern: Concern = "none"  # "alert" exactly when the intent is "help"
    suicidal: bool = False  # never without a concern

    @property
    def wordless(self) -> bool:
        """Empty, or only such sounds as "Ahh!"."""
        return has_no_words(self.text)


def understand(
    transcript: str, choices: Sequence[str] = (), companion: str = "", contacts: Sequence[str] = ()
) -> Understanding:
    """`choices` are the answers on the unit's screen; `companion` and `contacts` are names.

    It runs a model, so keep it off the event loop.
    """
    text = transcript.strip()[:MAX_CHARS]
    intent = recognise(text)
    trouble, suicidal = assess(text)
    # Neither is ever finished: what follows may change its meaning, and an alarm cannot be unsent.
    if is_plain_call(text, [companion, *contacts]):
        return Understanding(text, "help", concern="alert", suicidal=suicidal)
    if trouble or is_summons(text, contacts):
        return Understanding(text, intent, concern="ask", suicidal=suicidal)
    return Understanding(text, intent, clearly_finished(text, intent, choices), worth_keeping(text))


def understand_touch(choice: str) -> Understanding:
    """A touched choice answers its step, even if its words would be a command when spoken."""
    return Understanding(choice, finished=True, memories=worth_keeping(choice))
