import asyncio

import numpy as np
import pytest

from companion_tools.gateway.limits import Limits
from companion_tools.gateway.providers.failover import Failover
from companion_tools.speech.stages import Stages, StreamingTts


class Voice(StreamingTts):
    """Counts the responses that are open, and keeps them from the garbage collector."""

    def __init__(self, ready):
        self.ready, self.open, self.streams = ready, 0, []

    def stream(self, text, rate=1.0):
        self.streams.append(self._pieces())
        return self.streams[-1]

    async def _pieces(self):
        self.open += 1
        try:
            await self.ready.wait()
            yield np.ones(10, np.int16)
            yield np.ones(10, np.int16)
        finally:
            self.open -= 1


@pytest.mark.parametrize("passes", range(8))
async def test_no_response_is_left_open_whenever_a_sentence_is_cancelled(passes):
    ready = asyncio.Event()
    provider, fallback = Voice(ready), Voice(ready)
    stages = Stages(None, None, provider, fallback_tts=fallback)
    tts = Failover(stages, None, Limits(fallback_voice_after_s=0)).stages.tts
    speaking = asyncio.create_task(tts.speak("Hello."))
    while not fallback.open:
        await asyncio.sleep(0)
    ready.set()
    for _ in range(passes):
        await asyncio.sleep(0)
    speaking.cancel()
    await asyncio.wait([speaking])
    assert (provider.open, fallback.open) == (0, 0)
