"""The three stages of a reply. Each has an OpenAI-compatible back end and an embedded one.

Cancelling the task that awaits a stage stops its work.
"""

from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, TypedDict

from companion_tools.audio import Samples


class StageError(Exception):
    """A provider failed. The message holds no secret and nobody's words, so it may be logged."""


class ChatMessage(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


class Asr(Protocol):
    async def transcribe(self, samples: Samples) -> str:
        """The words that were spoken, or "" if there were none."""


class Llm(Protocol):
    def stream(
        self,
        messages: Sequence[ChatMessage],
        *,
        max_tokens: int,
        schema: Mapping[str, object] | None = None,
    ) -> AsyncGenerator[str, None]:
        """The answer, piece by piece. With a JSON schema, it is asked to be JSON of that shape."""


class Tts(Protocol):
    async def speak(self, text: str, rate: float = 1.0) -> Samples:
        """One sentence. A `rate` below 1 is slower."""


@dataclass(frozen=True)
class Stages:
    asr: Asr
    llm: Llm
    tts: Tts
    judge: Llm | None = None  # None where no endpoint is configured for it
    cold: bool = False  # the LLM takes seconds over a prompt whose start it has not read before
    opinion: Llm | None = None  # gives a second opinion on whether a resident is in trouble
    spare_asr: Asr | None = None  # listens for trouble when `asr` fails
