"""Providers that only wait, so that what a benchmark measures beyond that is ours."""

import asyncio
import random
from collections.abc import AsyncGenerator, Sequence

import numpy as np

from companion.protocol import RATE
from companion_tools.audio import Samples
from companion_tools.speech.stages import ChatMessage, Stages

STAGE_S = 0.05
_FLOWERS = ("roses", "tulips", "daisies", "lilies", "poppies", "pansies", "asters", "dahlias")


class _Providers:
    heard = "I slept very well, thank you."
    sentence_s = 1.5
    longest_heard = 0  # in samples

    async def transcribe(self, samples: Samples, names: object = ()) -> str:
        await asyncio.sleep(STAGE_S)
        self.longest_heard = max(self.longest_heard, len(samples))
        return self.heard

    async def stream(
        self, messages: Sequence[ChatMessage], **_: object
    ) -> AsyncGenerator[str, None]:
        await asyncio.sleep(STAGE_S)
        for token in "That", " sounds", " lovely.", " What", " is", " in", " flower?":
            yield token

    async def speak(self, text: str, rate: float = 1.0) -> Samples:
        await asyncio.sleep(STAGE_S)
        return np.full(int(RATE * self.sentence_s), 1000, np.int16)


class VariedProviders(_Providers):
    """Providers whose words hardly ever repeat, so that no cache can answer for them."""

    async def transcribe(self, samples: Samples, names: object = ()) -> str:
        await asyncio.sleep(STAGE_S)
        flower, count = random.choice(_FLOWERS), random.randrange(2, 100)
        ending = random.choice(("", " in the garden", " by the old wall, and very pretty too"))
        return f"There were {count} {flower}{ending}."

    async def stream(
        self, messages: Sequence[ChatMessage], **_: object
    ) -> AsyncGenerator[str, None]:
        await asyncio.sleep(STAGE_S)
        flower, count = random.choice(_FLOWERS), random.randrange(10**6)
        for word in f"Fancy {count} {flower}! Were the other {count} in flower?".split():
            yield f" {word}"


PROVIDERS = _Providers()
STAGES = Stages(PROVIDERS, PROVIDERS, PROVIDERS)
