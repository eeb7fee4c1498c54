"""Making a reply's sentences and their sound. It has no side effects, so it can be a draft."""

import asyncio
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Literal

import numpy as np

from companion.protocol import RATE
from companion_tools import metrics
from companion_tools.audio import to_mulaw
from companion_tools.language.en import lines, questions
from companion_tools.language.en.sentences import split_sentences
from companion_tools.logs import cause, log
from companion_tools.plans.replies import ReplySpec
from companion_tools.speech.reply_text import sentences
from companion_tools.speech.stages import ChatMessage, Llm, RefusedError, StageError, Stages, voiced
from companion_tools.tasks import spawn, stop_if_cancelled

MAX_TOKENS = 400
MAX_SENTENCES = 12
SENTENCES_AHEAD = 2
NO_WORDS = "the LLM's answer had no words"  # for staff
# A brisk voice, since a caption that lags is worse than one that leads.
SAMPLES_PER_CHAR = RATE // 16

Stage = Literal["asr", "llm", "tts"]
Spans = dict[str, tuple[float, float]]  # each stage's start and end, on the monotonic clock


class StageFailedError(Exception):
    def __init__(self, stage: Stage, why: str, refused: bool = False) -> None:
        super().__init__(why)
        self.stage, self.refused = stage, refused


def report_failure(stage: Stage, error: BaseException) -> StageFailedError:
    metrics.FAILURES.labels(stage).inc()
    log.warning("stage_failed", stage=stage, cause=cause(error))
    return StageFailedError(stage, cause(error), isinstance(error, RefusedError))


async def ask_llm(llm: Llm, messages: Sequence[ChatMessage]) -> AsyncGenerator[str, None]:
    """Yield the sentences of the LLM's answer, up to the limits of a reply."""
    count, stream = 0, llm.stream(messages, max_tokens=MAX_TOKENS)
    async with aclosing(stream) as tokens, aclosing(sentences(tokens)) as texts:
        async for text in texts:
            yield lines.CANNOT_SEE if lines.claims_to_see(text) else text
            if (count := count + 1) == MAX_SENTENCES:
                return


class Sentence:
    """One sentence of a reply, whose sound may still be arriving."""

    def __init__(self, text: str, codes: bytes = b"", rate: float = 1.0) -> None:
        self.text, self.codes, self.complete = text, bytearray(codes), bool(codes)
        self._likely = round(len(text) * SAMPLES_PER_CHAR / rate)
        self._failure: Exception | None = None
        self._changed = asyncio.Event()

    @property
    def samples(self) -> int:
        """Its length, which is an estimate until it is complete."""
        return len(self.codes) if self.complete else max(self._likely, len(self.codes) + RATE // 2)

    def add(self, codes: bytes) -> None:
        self.codes += codes
        self._changed.set()

    def finish(self) -> None:
        self.complete = True
        self._changed.set()

    def break_off(self, failure: Exception) -> None:
        self._failure = failure
        self._changed.set()

    async def wait_for(self, samples: int, timeout_s: float) -> None:
        """Wait until it is this long or complete. Raises what broke it off, or `TimeoutError`."""
        async with asyncio.timeout(timeout_s):
            while len(self.codes) < samples and not self.complete:
                if self._failure:
                    raise self._failure
                self._changed.clear()
                await self._changed.wait()


class Reply:
    """A reply that is being made. The TTS keeps two sentences ahead of whoever takes them."""

    def __init__(self, stages: Stages, spec: ReplySpec, rate: float) -> None:
        self.spec, self.rate = spec, rate
        self.spans: Spans = {}  # up to the first sound, which is what a resident waits for
        self.failed = False
        self._stages = stages
        self._waiting_for: Stage = "llm"
        self._written: asyncio.Queue[str | StageFailedError | None] = asyncio.Queue()
        self._voiced: asyncio.Queue[Sentence | StageFailedError | None] = asyncio.Queue()
        self._ahead = asyncio.Semaphore(SENTENCES_AHEAD)
        self._tasks = spawn(self._write()), spawn(self._voice())

    async def next(self, timeout_s: float) -> Sentence | None:
        """Return the next sentence once its sound has begun, or None. Raises `StageFailedError`."""
        try:
            async with asyncio.timeout(timeout_s):
                item = await self._voiced.get()
        except TimeoutError as error:
            raise report_failure(self._waiting_for, error) from None
        if isinstance(item, StageFailedError):
            raise item
        self._ahead.release()
        return item

    def abandon(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _write(self) -> None:
        try:
            for text in split_sentences(" ".join(self.spec.first)):
                self._written.put_nowait(text)
            if self.spec.text is None:
                with self._stages.rate_limit.watching():
                    await self._ask_llm()
            for text in split_sentences(self.spec.text or self.spec.then):
                self._written.put_nowait(text)
        except Exception as error:
            self.failed = True
            self._written.put_nowait(report_failure("llm", error))
        self._written.put_nowait(None)

    async def _ask_llm(self) -> None:
        assert self._stages.llm, "without one, every reply has its text"
        started, said = time.monotonic(), False
        async with aclosing(ask_llm(self._stages.llm, self.spec.messages)) as texts:
            async for text in texts:
                stop_if_cancelled()
                self.spans.setdefault("llm", (started, time.monotonic()))
                if (self.spec.responds or self.spec.then) and questions.asks(text):
                    break  # what follows may lean on it
                self._written.put_nowait(text)
                said = True
        if "llm" not in self.spans:
            raise StageError(NO_WORDS)
        if not (said or self.spec.then) and self.spec.fallback:
            self._written.put_nowait(self.spec.fallback)

    async def _voice(self) -> None:
        while isinstance(text := await self._written.get(), str):
            await self._ahead.acquire()
            self._waiting_for, sentence = "tts", Sentence(text, rate=self.rate)
            try:
                with self._stages.rate_limit.watching():
                    await self._ask_tts(sentence)
            except Exception as error:
                stop_if_cancelled()
                self.failed, failure = True, report_failure("tts", error)
                sentence.break_off(failure)
                self._voiced.put_nowait(failure)
                return
            self._waiting_for = "llm"
        self._voiced.put_nowait(text)

    async def _ask_tts(self, sentence: Sentence) -> None:
        started = time.monotonic()
        async with aclosing(voiced(self._stages.tts, sentence.text, self.rate)) as pieces:
            async for samples in pieces:
                stop_if_cancelled()
                if not sentence.codes:
                    self.spans.setdefault("tts", (started, time.monotonic()))
                    self._voiced.put_nowait(sentence)
                sentence.add(to_mulaw(samples))
        stop_if_cancelled()
        if not sentence.codes:
            raise StageError("the TTS gave no audio")
        sentence.finish()


def _note(hertz: int, seconds: float) -> bytes:
    at = np.arange(int(seconds * RATE)) / RATE
    peak = 3000  # some 15 dB below the voice's
    shape = np.minimum(at / 0.02, 1) * (1 - at / seconds) ** 2
    return to_mulaw((peak * shape * np.sin(2 * np.pi * hertz * at)).astype(np.int16))


# Two soft notes before the companion speaks first, so as not to startle. They are low enough for
# ears that have lost their treble.
CHIME = _note(523, 0.3) + _note(659, 0.6)
