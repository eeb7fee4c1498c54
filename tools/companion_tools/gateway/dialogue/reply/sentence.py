"""One sentence of a reply, whose sound may still be arriving."""

import asyncio

from companion.protocol import RATE

# A brisk voice, since a caption that lags is worse than one that leads.
SAMPLES_PER_CHAR = RATE // 16


class Sentence:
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
