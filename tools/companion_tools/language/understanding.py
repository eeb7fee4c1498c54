"""What an utterance means to the companion. It is worked out once, and stored with its turn."""

from collections.abc import Sequence
from dataclasses import dataclass

from companion_tools.language.english.finished import clearly_finished
from companion_tools.language.english.intents import Intent, recognise
from companion_tools.language.english.remembering import worth_keeping

MAX_CHARS = 4000  # of a transcript; the rest is ignored


@dataclass(frozen=True)
class Understanding:
    text: str = ""
    intent: Intent | None = None  # what code answers, in place of the LLM
    finished: bool = False  # clearly a whole answer, so the unit need not wait long for more
    memories: tuple[str, ...] = ()  # its sentences that are worth keeping


def understand(transcript: str, choices: Sequence[str] = ()) -> Understanding:
    """`choices` are the answers that the unit's screen offers."""
    text = transcript.strip()[:MAX_CHARS]
    intent = recognise(text)
    return Understanding(text, intent, clearly_finished(text, intent, choices), worth_keeping(text))


def understand_touch(choice: str) -> Understanding:
    """A touched choice answers its step, even if its words would be a command when spoken."""
    return Understanding(choice, finished=True, memories=worth_keeping(choice))
