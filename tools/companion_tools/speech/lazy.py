"""Stages that load their model only when they are first called, as a fallback does."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, Protocol, TypeVar

from companion_tools.audio import Samples
from companion_tools.errors import UserError
from companion_tools.speech.stages import Asr, QueuingScorer, StageError, TranscribingScorer, Tts

Stage = TypeVar("Stage")


class _Lazy(Generic[Stage]):
    def __init__(self, load: Callable[[], Stage]) -> None:
        self._load, self._thread = load, ThreadPoolExecutor(1, thread_name_prefix="loading")
        self._loading: Future[Stage] | None = None

    def prepare(self) -> Future[Stage]:
        """Start loading, or start again after a failure. No cancelled call stops it."""
        if not self._loading or (self._loading.done() and self._loading.exception()):
            self._loading = self._thread.submit(self._load)
        return self._loading

    async def _loaded(self) -> Stage:
        loading = self.prepare()
        try:
            if loading.done():  # to wait would let another task's job in between two of this one's
                return loading.result()
            return await asyncio.shield(asyncio.wrap_future(loading))
        except UserError as error:
            raise StageError(str(error).partition("\n")[0]) from None


class _Whisper(Asr, QueuingScorer, TranscribingScorer, Protocol): ...


class LazyWhisper(_Lazy[_Whisper]):
    async def transcribe(self, samples: Samples, names: Sequence[str] = ()) -> str:
        return await (await self._loaded()).transcribe(samples, names)

    async def score(self, samples: Samples, spellings: Sequence[str]) -> float:
        return await (await self._loaded()).score(samples, spellings)

    async def glance(self, samples: Samples, phrases: Sequence[str]) -> float:
        return await (await self._loaded()).glance(samples, phrases)

    async def read(self, samples: Samples) -> str:
        return await (await self._loaded()).read(samples)

    async def likelihood(self, samples: Samples, spellings: Sequence[str]) -> float:
        return await (await self._loaded()).likelihood(samples, spellings)


class LazyTts(_Lazy[Tts]):
    async def speak(self, text: str, rate: float = 1.0) -> Samples:
        return await (await self._loaded()).speak(text, rate)
