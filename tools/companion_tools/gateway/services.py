"""The parts that all of a gateway's connections share."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from companion_tools.care import help_settings
from companion_tools.care.channels import notify
from companion_tools.gateway import records
from companion_tools.gateway.calls import Calls
from companion_tools.gateway.limits import Limits
from companion_tools.gateway.outbox import Outbox
from companion_tools.gateway.providers.failover import Failover
from companion_tools.gateway.providers.prefill import Prefill
from companion_tools.gateway.providers.probe import ProviderMonitor
from companion_tools.language import understanding
from companion_tools.plans.judge import Judge
from companion_tools.speech.lazy import LazyWhisper
from companion_tools.speech.loading import load_scorer
from companion_tools.speech.stages import Stages
from companion_tools.store.database import Store
from companion_tools.store.journal import Journal
from companion_tools.tasks import BackgroundTasks, VitalTasks


class Services:
    def __init__(
        self, stages: Stages, judge: Judge, store: Store, spool: Path, limits: Limits
    ) -> None:
        self.store, self.limits, self.failover = store, limits, Failover(stages, judge, limits)
        self.stages, self.judge = self.failover.stages, self.failover.judge
        self.prefill = Prefill(stages)
        self.scorer = stages.scorer or LazyWhisper(load_scorer)
        self.provider_monitor = ProviderMonitor(stages, judge, self.failover, store, limits)
        self.background, self.vitals = BackgroundTasks(), VitalTasks()
        self.journal = Journal(store, records.OPERATIONS, spool, limits.retry_s)
        self.help_settings = help_settings.from_environment()
        public_url = self.help_settings.public_url
        self.outbox = Outbox(store, self.journal, self.background, limits, public_url)
        self.calls = Calls(store, self.journal, self.outbox, limits)
        # So that the first call for help waits for neither.
        understanding.load()
        notify.warm_up()

    def expect_candidates(self) -> None:
        """Start loading the wake phrase scorer, which only units that wake by a phrase need."""
        if isinstance(self.scorer, LazyWhisper):
            self.scorer.prepare()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self.journal.start()
        tasks = (
            self.vitals.spawn("help_sending", self.outbox.keep_sending()),
            self.vitals.spawn("help_mirror", self.calls.keep_in_step()),
        )
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            with suppress(TimeoutError):
                await asyncio.wait_for(self.background.finish(), self.limits.shutdown_s)
            self.outbox.let_go()
            await self.journal.close(self.limits.shutdown_s)
