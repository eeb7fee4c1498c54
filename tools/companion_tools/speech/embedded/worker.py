"""One thread for one model, so that the event loop never waits for it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from companion_tools.speech.stages import RANK, StageError

T = TypeVar("T")


class Worker:
    """Runs one job at a time: the one with the lowest `RANK`, and of equals the first to come."""

    def __init__(self, stage: str) -> None:
        self._stage = stage
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=stage)
        self._ranks: dict[asyncio.Future[None], float] = {}  # each is done once its job may run

    @property
    def has_ranked_jobs(self) -> bool:
        return any(self._ranks.values())

    async def run(self, job: Callable[[], T], stop: Callable[[], None] = lambda: None) -> T:
        """Run a job. On a cancel, a waiting job never starts, and `stop` ends a running one."""
        loop = asyncio.get_running_loop()
        admitted = loop.create_future()
        self._ranks[admitted] = RANK.get()
        loop.call_soon(self._admit)
        try:
            await admitted
            return await asyncio.wrap_future(self._thread.submit(job))
        except asyncio.CancelledError:
            stop()
            raise
        except Exception as error:
            # Only the kind of error, because a runtime's message may quote its input.
            raise StageError(f"the embedded {self._stage} raised {type(error).__name__}") from None
        finally:
            del self._ranks[admitted]
            loop.call_soon(self._admit)  # not at once, so that this task's next job has its chance

    def _admit(self) -> None:
        if self._ranks and not any(admitted.done() for admitted in self._ranks):
            min(self._ranks, key=self._ranks.__getitem__).set_result(None)
