"""Streams the clips to Pipecat. The first bytes of a reply stop the clock, as it has no speaker."""

import asyncio
import itertools
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from websockets.asyncio.client import ClientConnection, connect

from companion.protocol import RATE
from companion_tools.audio import Samples, rounded
from companion_tools.sim.board.parameters import Parameters
from companion_tools.speech.utterances import FRAME
from lab.bench.peers.clips import Clip, Replies
from lab.bench.peers.providers import Providers, serving

_PYTHON = Path(sys.prefix, "pipecat/bin/python")
_SILENCE = np.zeros(FRAME, np.int16)
_GIVE_UP_S = 6
_APART_S = 0.45  # sound after so long a gap is another reply


class _Microphone:
    """Sends sound with the virtual room's noise, in real time."""

    def __init__(self, link: ClientConnection) -> None:
        self._link, self._noise, self.now = link, np.random.default_rng(0), time.monotonic()

    async def send(self, samples: Samples) -> None:
        for frame in np.pad(samples, (0, -len(samples) % FRAME)).reshape(-1, FRAME):
            self.now += FRAME / RATE
            await asyncio.sleep(self.now - time.monotonic())
            heard = frame + self._noise.normal(0, Parameters.room_noise, FRAME)
            await self._link.send(rounded(heard).tobytes())


def replies(clips: Sequence[Clip], delays: str) -> list[Replies]:
    providers = Providers(delays, in_parts=True)
    with serving(str(_PYTHON), str(Path(__file__).with_name("bot.py")), providers.url) as url:
        return asyncio.run(_talk(url, clips, providers))


async def _talk(url: str, clips: Sequence[Clip], providers: Providers) -> list[Replies]:
    arrivals: list[float] = []

    async def listen() -> None:
        async for _ in link:
            arrivals.append(time.monotonic())

    async def turn(clip: Clip) -> Replies:
        start = microphone.now
        last_syllable = start + clip.end_ms / 1000
        arrivals.clear()
        providers.play(clip, lambda: (time.monotonic() - start) * 1000)
        await microphone.send(clip.samples)
        while microphone.now < last_syllable + _GIVE_UP_S:
            if arrivals and last_syllable < arrivals[-1] < microphone.now - 2 * _APART_S:
                break
            await microphone.send(_SILENCE)
        gaps = itertools.pairwise([0, *arrivals])
        return [(at - last_syllable) * 1000 for before, at in gaps if at - before > _APART_S]

    async with connect(url, proxy=None, compression=None) as link:
        listening, microphone = asyncio.create_task(listen()), _Microphone(link)
        await microphone.send(np.tile(_SILENCE, 500))  # while it loads its models
        await turn(clips[0])
        found = [await turn(clip) for clip in clips]
        listening.cancel()
    return found
