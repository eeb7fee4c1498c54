"""Record which stages fail, and let an embedded ASR or TTS take over from one that does."""

# All text in this file is for staff.

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterator, Sequence
from contextlib import AsyncExitStack, aclosing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from companion_tools import metrics
from companion_tools.audio import Samples
from companion_tools.gateway.limits import Limits
from companion_tools.gateway.providers.sound_cache import SoundCache
from companion_tools.language.en import fixed_lines
from companion_tools.language.en.sentences import split_sentences
from companion_tools.logs import cause, log
from companion_tools.plans.judge import Judge, Verdict
from companion_tools.plans.steps import Step
from companion_tools.speech import stages as speech
from companion_tools.speech.stages import Asr, ChatMessage, Llm, Schema, StageError, Stages, Tts
from companion_tools.tasks import spawn

T = TypeVar("T")
Call = Callable[[], Coroutine[Any, Any, T]]
Sound = AsyncGenerator[Samples, None]

FAILURES_IN_A_ROW = 3  # make a stage count as failing
MAX_AHEAD = 8  # sentences that are voiced before they are needed
NO_AUDIO = "the TTS gave no audio"


@dataclass
class Circuit:
    """One stage's circuit breaker: its latest failures, and whether its fallback is asked first."""

    stage: str
    wait_s: float = 0  # for the provider or its fallback, before the other is asked as well
    open_s: float = 0  # for which the fallback then goes first, so that not every turn waits
    causes: list[str] = field(default_factory=list)  # since the provider last worked
    fallback_works: bool = True
    _open_until: float = 0

    def worked(self) -> None:
        if len(self.causes) == FAILURES_IN_A_ROW:
            log.info("stage_recovered", stage=self.stage)
        self.causes = []

    def failed(self, why: str) -> None:
        if len(self.causes) == FAILURES_IN_A_ROW - 1:
            log.error("stage_failing", stage=self.stage, cause=why)
        self.causes = [*self.causes, why][-FAILURES_IN_A_ROW:]

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Record how a call to the provider ends. A cancel or a refusal says nothing about it."""
        try:
            yield
        except speech.RefusedError:
            raise
        except Exception as error:
            self.failed(cause(error))
            raise
        self.worked()

    async def race(self, provider: Call[T], fallback: Call[T]) -> T:
        """Return the first answer from either. If both fail, raise the provider's error."""
        is_open = time.monotonic() < self._open_until
        first, second = (fallback, provider) if is_open else (provider, fallback)
        tasks = [asyncio.create_task(first())]
        try:
            await asyncio.wait(tasks, timeout=self.wait_s)
            if _answered(tasks[0]):
                return tasks[0].result()
            tasks.append(asyncio.create_task(second()))
            while not any(map(_answered, tasks)) and (left := [t for t in tasks if not t.done()]):
                await asyncio.wait(left, return_when=asyncio.FIRST_COMPLETED)
            return self._winner(provider=tasks[is_open], fallback=tasks[not is_open])
        finally:
            for task in tasks:
                task.cancel()

    def open(self, error: BaseException | None) -> None:
        """Put the fallback first for a while, since the provider raised `error`, or else hung."""
        self._open_until, self.fallback_works = time.monotonic() + self.open_s, True
        why = cause(error or TimeoutError())
        if not error:  # its call is cancelled, which `recording` does not count
            self.failed(why)
        metrics.FAILURES.labels(self.stage).inc()
        log.warning("taken_over", stage=self.stage, cause=why)

    def _winner(self, provider: asyncio.Task[T], fallback: asyncio.Task[T]) -> T:
        if fallback.done() and (error := fallback.exception()):
            self.fallback_works = False
            log.error("spare_failed", stage=self.stage, cause=cause(error))
        if _answered(provider) or not _answered(fallback):
            self._open_until = 0
            return provider.result()
        self.open(provider.exception() if provider.done() else None)
        return fallback.result()


def _answered(task: asyncio.Task[Any]) -> bool:
    return task.done() and not task.exception()


class Failover:
    """The stages and the judge as a conversation calls them, each through its circuit."""

    def __init__(self, stages: Stages, judge: Judge, limits: Limits) -> None:
        tts = Circuit("tts", limits.fallback_voice_after_s, limits.fallback_for_s)
        asr = Circuit("asr", limits.fallback_after_s, limits.fallback_for_s)
        self.circuits = {"tts": tts, "asr": asr, "llm": Circuit("llm"), "judge": Circuit("judge")}
        self._voice = _GuardedTts(stages.tts, stages.fallback_tts, tts)
        self.stages = replace(
            stages,
            asr=_GuardedAsr(stages.asr, stages.fallback_asr, asr),
            llm=_GuardedLlm(stages.llm, self.circuits["llm"]) if stages.llm else None,
            tts=self._voice,
            asr_streams=isinstance(stages.asr, speech.StreamingAsr),
            small_llm=isinstance(stages.llm, speech.Small),
        )
        self.judge: Judge = _GuardedJudge(judge, self.circuits["judge"])

    def voice_ahead(self, texts: Sequence[str], rate: float) -> None:
        """Start voicing a plan's words, to be kept. Those with a placeholder are left out."""
        if not (self.circuits["tts"].causes or self.stages.rate_limit.reached):
            fixed = (one for text in texts for one in split_sentences(text) if "{" not in one)
            self._voice.keep(list(fixed)[:MAX_AHEAD], rate, self.stages.rate_limit)

    def suspects(self) -> set[str]:
        """Return the stages whose last call failed."""
        return {stage for stage, circuit in self.circuits.items() if circuit.causes}

    def failing(self) -> dict[str, str]:
        """Return the latest cause for each stage that keeps failing. Any thread may ask."""
        causes = {stage: circuit.causes for stage, circuit in self.circuits.items()}
        return {stage: why[-1] for stage, why in causes.items() if len(why) == FAILURES_IN_A_ROW}


@dataclass
class _GuardedAsr(speech.StreamingAsr):
    provider: Asr
    fallback: Asr | None
    circuit: Circuit

    def listen(self, names: Sequence[str] = ()) -> speech.Transcription:
        return _GuardedTranscription(self, names)


class _GuardedTranscription:
    def __init__(self, asr: _GuardedAsr, names: Sequence[str]) -> None:
        self._asr, self._names, self._transcription = (
            asr,
            names,
            speech.listening(asr.provider, names),
        )

    def add(self, samples: Samples) -> None:
        self._transcription.add(samples)

    async def words(self, samples: Samples) -> str:
        circuit, fallback = self._asr.circuit, self._asr.fallback

        async def provider() -> str:
            with circuit.recording():
                return await self._transcription.words(samples)

        if not fallback:
            return await provider()
        return await circuit.race(provider, lambda: fallback.transcribe(samples, self._names))

    def close(self) -> None:
        self._transcription.close()


@dataclass
class _GuardedTts(speech.StreamingTts):
    provider: Tts
    fallback: Tts | None
    circuit: Circuit
    _cache: SoundCache = field(default_factory=SoundCache)  # never of the fallback's voice
    _keeping: asyncio.Task[None] | None = None

    async def stream(self, text: str, rate: float = 1.0) -> Sound:
        # In an outage a reply would break off after its kept words, yet count as begun.
        if not self.circuit.causes and (kept := self._cache.get(text, rate)) is not None:
            yield kept
            return
        fallback = self.fallback
        sound = (
            self._from_either(fallback, text, rate) if fallback else self._from_provider(text, rate)
        )
        async with aclosing(sound):
            async for piece in sound:
                yield piece

    def keep(self, sentences: Sequence[str], rate: float, limit: speech.RateLimit) -> None:
        """Voice those that are not yet kept, unless others are being voiced."""
        missing = [one for one in dict.fromkeys(sentences) if self._cache.get(one, rate) is None]
        if missing and not (self._keeping and not self._keeping.done()):
            self._keeping = spawn(self._keep(missing, rate, limit))

    async def _keep(self, sentences: Sequence[str], rate: float, limit: speech.RateLimit) -> None:
        speech.RANK.set(1)  # so an embedded TTS serves any reply first
        with suppress(StageError), limit.watching():  # the reply will ask again
            for text in sentences:
                async for _ in self._from_provider(text, rate, keep=True):
                    pass

    async def _from_provider(self, text: str, rate: float, keep: bool = False) -> Sound:
        with self.circuit.recording():
            whole = []
            async with aclosing(speech.voiced(self.provider, text, rate)) as pieces:
                async for piece in pieces:
                    whole.append(piece)
                    yield piece
            if not whole:
                raise StageError(NO_AUDIO)
        if keep or text in fixed_lines.SENTENCES:
            self._cache.put(text, rate, np.concatenate(whole))

    async def _from_either(self, fallback: Tts, text: str, rate: float) -> Sound:
        async def begin(pieces: Sound) -> tuple[Samples | None, Sound]:
            return await anext(pieces, None), await begun.enter_async_context(aclosing(pieces))

        provided = self._from_provider(text, rate)
        # Both may begin, or one may just as this is cancelled. Each holds a response open.
        async with AsyncExitStack() as begun:
            piece, pieces = await self.circuit.race(
                lambda: begin(provided), lambda: begin(speech.voiced(fallback, text, rate))
            )
            try:
                while piece is not None:
                    yield piece
                    async with asyncio.timeout(self.circuit.wait_s if pieces is provided else None):
                        piece = await anext(pieces, None)
            except (StageError, TimeoutError) as error:
                if pieces is not provided:
                    raise
                self.circuit.open(error if isinstance(error, StageError) else None)
                # From its start, since half of a sentence may mean something else.
                yield await fallback.speak(text, rate)


@dataclass
class _GuardedLlm:
    provider: Llm
    circuit: Circuit

    async def stream(
        self, messages: Sequence[ChatMessage], *, max_tokens: int, schema: Schema = None
    ) -> AsyncGenerator[str, None]:
        answer = self.provider.stream(messages, max_tokens=max_tokens, schema=schema)
        with self.circuit.recording():
            async with aclosing(answer):
                async for piece in answer:
                    yield piece


@dataclass
class _GuardedJudge:
    provider: Judge
    circuit: Circuit

    async def decide(self, step: Step, conversation: Sequence[ChatMessage]) -> Verdict:
        with self.circuit.recording():
            return await self.provider.decide(step, conversation)
