"""One thread for one model, so that the event loop never waits for it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from companion_tools.speech.stages import StageError

T = TypeVar("T")


class Worker:
    def __init__(self, stage: str) -> None:
        self._stage = stage
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=stage)

    async def run(self, job: Callable[[], T], stop: Callable[[], None] = lambda: None) -> T:
        """Run a job. On a cancel, a waiting job never starts, and `stop` ends a running one."""
        try:
            return await asyncio.wrap_future(self._thread.submit(job))
        except asyncio.CancelledError:
            stop()
            raise
        except Exception as error:
            # Only the kind of error, because a runtime's message may quote its input.
            raise StageError(f"the embedded {self._stage} raised {type(error).__name__}") from None
