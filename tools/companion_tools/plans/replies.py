"""What the companion says next in a plan."""

from dataclasses import dataclass, field
from typing import Literal

from companion_tools.speech.stages import ChatMessage

# A small one speaks only where there are no fixed words.
LlmKind = Literal["full", "small", "none"]


@dataclass(frozen=True)
class ReplySpec:
    """One thing to say: `text` word for word, or else the LLM's answer to `messages`."""

    step: str | None
    messages: list[ChatMessage] = field(default_factory=list)
    text: str | None = None
    goodbye: bool = False
    fallback: str | None = None  # what to say if the LLM fails
    invites: bool = False  # a dose
    confirms: str = ""  # the title of the question, if it asks for a plain yes or no
    responds: bool = False  # and asks nothing, so any question comes as a follow-on
    then: str = ""  # said word for word after the LLM, which may ask nothing
    first: tuple[str, ...] = ()  # said before all else: the messages of the steps that lead to it
