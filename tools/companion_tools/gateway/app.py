"""A gateway, put together."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from fastapi import FastAPI, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from companion import protocol
from companion_tools.care import rounds
from companion_tools.dashboard import app as dashboard
from companion_tools.gateway import answers
from companion_tools.gateway.limits import Limits
from companion_tools.gateway.services import Services
from companion_tools.gateway.units.fleet import Fleet
from companion_tools.plans.guide import Guide
from companion_tools.plans.judge import Judge
from companion_tools.speech.stages import StageError, Stages
from companion_tools.store.database import Store

# A database that hangs holds each caller's thread, and a turn must still find one.
THREADS = 128


class Gateway:
    """A cold LLM is warmed up with the prompt of `likely`, or else with a plain chat's.

    With `checks`, it makes requests of its own to the stages, and tells staff of one that fails.
    """

    def __init__(
        self,
        stages: Stages,
        judge: Judge,
        store: Store,
        spool: Path,
        limits: Limits,
        likely: Guide | None = None,
        checks: bool = False,
    ) -> None:
        self._checks = checks
        self._likely = likely or Guide(None, judge)
        self.services = Services(stages, judge, store, spool, limits)
        self.fleet = Fleet(self.services)
        self._rounds = rounds.keep_doing(store)

        self.app = app = FastAPI(lifespan=self._running, openapi_url=None)
        app.websocket(protocol.PATH)(self.fleet.serve)
        app.get("/healthz")(self._health)
        app.get("/metrics")(_metrics)
        help_line = self.services.help_line
        for_contacts = [answers.router(help_line)]
        app.mount("/", dashboard.create(store, for_contacts, self._warnings))

    def _warnings(self) -> list[str]:
        return [*self.services.oversight.warnings(), *self.services.help_line.settings.warnings()]

    async def _health(self, response: Response) -> dict[str, str]:
        """200 while a database or a stage fails, since help needs units to stay connected."""
        services = self.services
        health = {"database": "failing" if services.journal.failing else "ok"}
        health |= dict.fromkeys(services.health.failing(), "failing")
        if dead := services.journal.vitals.dead() + services.vitals.dead():
            response.status_code, health["dead"] = 503, ", ".join(dead)
        return health

    async def _warm_up(self) -> None:
        """Have a cold LLM read the start of its prompts before a resident is waiting for it."""
        stages, cue = self.services.stages, self._likely.prepare("Hello.")
        if stages.cold and cue.messages:
            with suppress(StageError):
                async for _ in stages.llm.stream(cue.messages, max_tokens=1):
                    pass

    @asynccontextmanager
    async def _running(self, _: FastAPI) -> AsyncIterator[None]:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
        await self._warm_up()
        async with self.services.running():
            spawn = self.services.vitals.spawn
            chores = [spawn("fleet", self.fleet.watch()), spawn("rounds", self._rounds)]
            if self._checks:
                chores.append(spawn("checks", self.services.oversight.keep_checking()))
            yield
            for chore in chores:
                chore.cancel()


def _metrics() -> Response:
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
