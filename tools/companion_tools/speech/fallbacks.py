"""Embedded stages that are loaded only once they are needed."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from companion_tools.audio import Samples
from companion_tools.errors import UserError
from companion_tools.speech.stages import Asr, Reader, StageError, Tts

Stage = TypeVar("Stage")


class _Fallback(Generic[Stage]):
    def __init__(self, load: Callable[[], Stage]) -> None:
        self._load, self._thread = load, ThreadPoolExecutor(1, thread_name_prefix="spare")
        self._loading: Future[Stage] | None = None

    def prepare(self) -> Future[Stage]:
        """Loading outlasts a turn that gives up on it, and is tried again if it fails."""
        if not self._loading or (self._loading.done() and self._loading.exception()):
            self._loading = self._thread.submit(self._load)
        return self._loading

    async def _loaded(self) -> Stage:
        try:
            return await asyncio.shield(asyncio.wrap_future(self.prepare()))
        except UserError as error:
            raise StageError(str(error).partition("\n")[0]) from None


class FallbackAsr(_Fallback[Asr]):
    async def transcribe(self, samples: Samples, names: Sequence[str] = ()) -> str:
        return await (await self._loaded()).transcribe(samples, names)


class LateScorer(_Fallback[Reader]):
    async def score(self, samples: Samples, spellings: Sequence[str]) -> float:
        return await (await self._loaded()).score(samples, spellings)

    async def read(self, samples: Samples) -> str:
        return await (await self._loaded()).read(samples)

    async def likelihood(self, samples: Samples, spellings: Sequence[str]) -> float:
        return await (await self._loaded()).likelihood(samples, spellings)


class FallbackTts(_Fallback[Tts]):
    async def speak(self, text: str, rate: float = 1.0) -> Samples:
        return await (await self._loaded()).speak(text, rate)
