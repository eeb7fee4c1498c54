"""What all of a gateway's connections share. Whoever makes a part gives it those that it uses."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from companion_tools.gateway import records
from companion_tools.gateway.help import HelpLine
from companion_tools.gateway.limits import Limits
from companion_tools.plans.judge import Judge
from companion_tools.speech.stages import Stages
from companion_tools.store.database import Store
from companion_tools.store.journal import Journal
from companion_tools.tasks import Errands


class Services:
    def __init__(
        self, stages: Stages, judge: Judge, store: Store, spool: Path, limits: Limits
    ) -> None:
        self.stages, self.judge, self.store, self.limits = stages, judge, store, limits
        self.errands = Errands()
        self.journal = Journal(store, records.OPERATIONS, spool, limits.retry_s)
        self.help_line = HelpLine(store, self.journal, self.errands, limits)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self.journal.start()
        try:
            yield
        finally:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.errands.finish(), self.limits.shutdown_s)
            await self.journal.close(self.limits.shutdown_s)
