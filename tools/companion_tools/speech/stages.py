"""The interfaces of the three stages of a reply: ASR, LLM and TTS.

Cancelling the task that awaits a stage stops its work.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Iterator, Mapping, Sequence
from contextlib import aclosing, closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal, Protocol, TypedDict, runtime_checkable

import numpy as np

from companion_tools.audio import Samples
from companion_tools.errors import LoggableError

# For any server. The unit gives up after 20 s, and an apology must reach it before that.
TIMEOUT_SECONDS = 12.0
MAX_RESPONSE_BYTES = 8 << 20

# An embedded model serves the task with the lowest rank first. A turn's is 0.
RANK = ContextVar[float]("rank", default=0)

Schema = Mapping[str, object] | None  # of the JSON that an LLM is asked for


class StageError(LoggableError):
    """A provider failed. The message holds no secret and nobody's words, so it may be logged."""


class RateLimitedError(StageError):
    """The provider is well, and wants fewer requests."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class RefusedError(StageError):
    """The provider is well, and its model or content filter will not answer these words."""


class ChatMessage(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


class Asr(Protocol):
    async def transcribe(self, samples: Samples, names: Sequence[str] = ()) -> str:
        """Return the words that were spoken, or "" for none. `names` are likely among them."""


@runtime_checkable
class Scorer(Protocol):
    async def score(self, samples: Samples, spellings: Sequence[str]) -> float:
        """Return the log probability that a few seconds hold a phrase, in any of its spellings."""


@runtime_checkable
class TranscribingScorer(Scorer, Protocol):
    """A `Scorer` that can say what else a few seconds may hold."""

    async def read(self, samples: Samples) -> str:
        """Return the likeliest words, however unlikely they are."""

    async def likelihood(self, samples: Samples, spellings: Sequence[str]) -> float:
        """Return the log probability that the sound begins with one of the spellings."""


@runtime_checkable
class QueuingScorer(Scorer, Protocol):
    """A `Scorer` that takes one sound at a time."""

    async def glance(self, samples: Samples, phrases: Sequence[str]) -> float:
        """Return a quick guess at `score`, to order the queue by, or 0 if there is no queue."""


class Transcription(Protocol):
    """One utterance, on its way to an ASR while it is spoken."""

    def add(self, samples: Samples) -> None:
        """Send the next of its sound."""

    async def words(self, samples: Samples) -> str:
        """Return the words so far. `samples` is all that was added, and perhaps more.

        It may be asked again when the resident has gone on, or after it has failed.
        """

    def close(self) -> None: ...


class StreamingAsr(ABC):
    """An `Asr` that can work while the resident speaks."""

    @abstractmethod
    def listen(self, names: Sequence[str] = ()) -> Transcription: ...

    async def transcribe(self, samples: Samples, names: Sequence[str] = ()) -> str:
        with closing(self.listen(names)) as transcription:
            return await transcription.words(samples)


@dataclass(frozen=True)
class _Batch:
    asr: Asr
    names: Sequence[str]

    def add(self, samples: Samples) -> None:
        pass

    async def words(self, samples: Samples) -> str:
        return await self.asr.transcribe(samples, self.names)

    def close(self) -> None:
        pass


def listening(asr: Asr, names: Sequence[str] = ()) -> Transcription:
    """Begin to transcribe an utterance, with either kind of ASR."""
    return asr.listen(names) if isinstance(asr, StreamingAsr) else _Batch(asr, names)


class CutShort(str):
    """The empty last piece of an answer that ran out of tokens, perhaps in mid-sentence."""


class Llm(Protocol):
    def stream(
        self, messages: Sequence[ChatMessage], *, max_tokens: int, schema: Schema = None
    ) -> AsyncGenerator[str, None]:
        """Yield the answer piece by piece. With a schema, ask for JSON of that shape."""


class Small:
    """Marks an `Llm` that cannot be trusted to respond in the right mood, or to invent nothing."""


class Tts(Protocol):
    async def speak(self, text: str, rate: float = 1.0) -> Samples:
        """Return the sound of one sentence. A `rate` below 1 is slower."""


class StreamingTts(ABC):
    """A `Tts` whose sound can be played before its sentence is complete."""

    @abstractmethod
    def stream(self, text: str, rate: float = 1.0) -> AsyncGenerator[Samples, None]:
        """Yield the sound of one sentence, in pieces of any length."""

    async def speak(self, text: str, rate: float = 1.0) -> Samples:
        async with aclosing(self.stream(text, rate)) as pieces:
            return np.concatenate([np.zeros(0, np.int16), *[piece async for piece in pieces]])


async def voiced(tts: Tts, text: str, rate: float = 1.0) -> AsyncGenerator[Samples, None]:
    """Yield a sentence's sound from either kind of TTS, as it arrives. No piece is empty."""
    if not isinstance(tts, StreamingTts):
        if len(whole := await tts.speak(text, rate)):
            yield whole
        return
    async with aclosing(tts.stream(text, rate)) as pieces:
        async for piece in pieces:
            if len(piece):
                yield piece


@runtime_checkable
class Remarking(Protocol):
    async def remarks(self) -> list[str]:
        """Return what an operator should know of a stage that has just been probed."""


class RateLimit:
    """Remembers whether a provider has lately asked for fewer requests."""

    def __init__(self) -> None:
        self._until = 0.0

    @property
    def reached(self) -> bool:
        return time.monotonic() < self._until

    @contextmanager
    def watching(self) -> Iterator[None]:
        try:
            yield
        except RateLimitedError as error:
            self._until = max(self._until, time.monotonic() + error.seconds)
            raise


@dataclass(frozen=True)
class Stages:
    asr: Asr
    llm: Llm | None  # without one, the companion has only fixed words
    tts: Tts
    judge: Llm | None = None  # None where no endpoint is configured for it
    cold: bool = False  # the LLM takes seconds over a prompt whose start it has not read before
    opinion: Llm | None = None  # gives a second opinion on whether a resident is in trouble
    # These take over when `asr` or `tts` fails.
    fallback_asr: Asr | None = None
    fallback_tts: Tts | None = None
    rate_limit: RateLimit = field(default_factory=RateLimit)
    scorer: Scorer | None = None  # of wake phrases. Without one, an embedded model is loaded
    asr_streams: bool = False  # so it is sent the sound while that is spoken
    small_llm: bool = False  # so a plan uses fixed words wherever it has them
