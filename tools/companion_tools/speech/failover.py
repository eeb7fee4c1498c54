"""A spare ASR or TTS does the work of one that fails or hangs."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Coroutine, Sequence
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from companion_tools.audio import Samples
from companion_tools.speech.stages import (
    Asr,
    StageError,
    StreamingAsr,
    StreamingTts,
    Transcription,
    Tts,
    listening,
    voiced,
)

T = TypeVar("T")
Call = Callable[[], Coroutine[Any, Any, T]]
Mishap = Literal["failed", "hung", "spare_failed"]


@dataclass
class Failover:
    """Chooses between one stage and its spare."""

    wait_s: float  # for one, before the other is asked as well
    # The spare then goes first, so that a reply keeps one voice and not every turn waits.
    rest_s: float
    report: Callable[[Mishap, BaseException], None] = lambda mishap, error: None
    _resting_until: float = 0.0

    async def ask(self, own: Call[T], fallback: Call[T]) -> T:
        """The first answer from either. If both fail, the stage's own error is raised."""
        resting = time.monotonic() < self._resting_until
        first, second = (fallback, own) if resting else (own, fallback)
        tasks = [asyncio.create_task(first())]
        try:
            await asyncio.wait(tasks, timeout=self.wait_s)
            if _answered(tasks[0]):
                return tasks[0].result()
            tasks.append(asyncio.create_task(second()))
            while not any(map(_answered, tasks)) and (left := [t for t in tasks if not t.done()]):
                await asyncio.wait(left, return_when=asyncio.FIRST_COMPLETED)
            return self._choose(own=tasks[resting], fallback=tasks[not resting])
        finally:
            for task in tasks:
                task.cancel()

    def rest(self, mishap: Mishap, error: BaseException) -> None:
        self._resting_until = time.monotonic() + self.rest_s
        self.report(mishap, error)

    def _choose(self, own: asyncio.Task[T], fallback: asyncio.Task[T]) -> T:
        if fallback.done() and (error := fallback.exception()):
            self.report("spare_failed", error)
        if _answered(own) or not _answered(fallback):
            self._resting_until = 0
            return own.result()
        if own.done() and (error := own.exception()):
            self.rest("failed", error)
        else:
            self.rest("hung", TimeoutError())
        return fallback.result()


def _answered(task: asyncio.Task[Any]) -> bool:
    return task.done() and not task.exception()


class FailoverAsr(StreamingAsr):
    def __init__(self, own: Asr, fallback: Asr, failover: Failover) -> None:
        self._own, self._fallback, self._failover = own, fallback, failover

    def listen(self, names: Sequence[str] = ()) -> Transcription:
        own, fallback = listening(self._own, names), listening(self._fallback, names)
        return _Transcription(own, fallback, self._failover)


class _Transcription:
    def __init__(self, own: Transcription, fallback: Transcription, failover: Failover) -> None:
        self._own, self._fallback, self._failover = own, fallback, failover

    def add(self, samples: Samples) -> None:
        self._own.add(samples)

    async def words(self, samples: Samples) -> str:
        return await self._failover.ask(
            lambda: self._own.words(samples), lambda: self._fallback.words(samples)
        )

    def close(self) -> None:
        self._own.close()
        self._fallback.close()


class FailoverTts(StreamingTts):
    def __init__(self, own: Tts, fallback: Tts, failover: Failover) -> None:
        self._own, self._fallback, self._failover = own, fallback, failover

    async def stream(self, text: str, rate: float = 1.0) -> AsyncGenerator[Samples, None]:
        async def begin(tts: Tts) -> tuple[Tts, Samples | None, AsyncGenerator[Samples, None]]:
            pieces = voiced(tts, text, rate)
            first = await anext(pieces, None)
            return tts, first, await begun.enter_async_context(aclosing(pieces))

        # Both may begin, or one may just as this is cancelled. Each holds a response open.
        async with AsyncExitStack() as begun:
            speaker, piece, pieces = await self._failover.ask(
                lambda: begin(self._own), lambda: begin(self._fallback)
            )
            wait_s = self._failover.wait_s if speaker is self._own else None
            try:
                while piece is not None:
                    yield piece
                    async with asyncio.timeout(wait_s):
                        piece = await anext(pieces, None)
            except (StageError, TimeoutError) as error:
                if speaker is self._fallback:
                    raise
                self._failover.rest("failed" if isinstance(error, StageError) else "hung", error)
                # From its start, since half of a sentence may mean something else.
                yield await self._fallback.speak(text, rate)
