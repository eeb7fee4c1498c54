import asyncio

import numpy as np
import pytest

from companion_tools.gateway.limits import Limits
from companion_tools.gateway.providers.failover import Failover
from companion_tools.speech.stages import StageError, Stages, StreamingTts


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


class Stalling(StreamingTts):
    async def stream(self, text, rate=1.0):
        yield np.zeros(5, np.int16)
        await asyncio.Event().wait()


class Broken:
    def __init__(self, why):
        self.why = why

    async def speak(self, text, rate=1.0):
        raise StageError(self.why)


async def test_a_voice_that_stalls_in_mid_sentence_has_failed_and_the_fallback_starts_again():
    ready = asyncio.Event()
    ready.set()
    stages = Stages(None, None, Stalling(), fallback_tts=Voice(ready))
    failover = Failover(stages, None, Limits(fallback_voice_after_s=0.01))
    assert list(await failover.stages.tts.speak("Hello.")) == [0] * 5 + [1] * 20
    assert failover.circuits["tts"].causes == ["no answer came in time"]


async def test_when_the_fallback_fails_too_the_providers_error_is_the_one_that_counts():
    stages = Stages(None, None, Broken("no credit"), fallback_tts=Broken("no model"))
    failover = Failover(stages, None, Limits())
    for _ in range(3):
        assert not failover.failing()
        with pytest.raises(StageError, match="no credit"):
            await failover.stages.tts.speak("Hello.")
    assert failover.failing() == {"tts": "no credit"}
    assert not failover.circuits["tts"].fallback_works
