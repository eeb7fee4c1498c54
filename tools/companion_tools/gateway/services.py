"""What all of a gateway's connections share. Whoever makes a part gives it those that it uses."""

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
from companion_tools.gateway.providers.guarding import guarded
from companion_tools.gateway.providers.health import Health, WatchedJudge
from companion_tools.gateway.providers.monitor import ProviderMonitor
from companion_tools.language import understanding
from companion_tools.plans.judge import Judge
from companion_tools.speech.fallbacks import LateScorer
from companion_tools.speech.loading import load_scorer
from companion_tools.speech.stages import Stages
from companion_tools.store.database import Store
from companion_tools.store.journal import Journal
from companion_tools.tasks import BackgroundTasks, Vitals


class Services:
    def __init__(
        self, stages: Stages, judge: Judge, store: Store, spool: Path, limits: Limits
    ) -> None:
        self.store, self.limits, self.health = store, limits, Health()
        self.stages = guarded(stages, self.health, limits)
        self.scorer = stages.scorer or LateScorer(load_scorer)
        self.judge: Judge = WatchedJudge(judge, self.health)
        self.provider_monitor = ProviderMonitor(stages, judge, self.health, store, limits)
        self.background, self.vitals = BackgroundTasks(), Vitals()
        self.journal = Journal(store, records.OPERATIONS, spool, limits.retry_s)
        self.help_settings = help_settings.from_environment()
        public_url = self.help_settings.public_url
        self.outbox = Outbox(store, self.journal, self.background, limits, public_url)
        self.calls = Calls(store, self.journal, self.outbox, limits)
        # So that the first call for help waits for neither.
        understanding.load()
        notify.warm_up()

    def expect_candidates(self) -> None:
        """A gateway whose units wake by no phrase needs no model to score one."""
        if isinstance(self.scorer, LateScorer):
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
