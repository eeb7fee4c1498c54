"""The gateway's web application: its routes, its health check and its background tasks."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from fastapi import FastAPI, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from companion import protocol
from companion_tools.api import app as api
from companion_tools.care import periodic
from companion_tools.care.clock_jumps import ClockJumpGuard
from companion_tools.dashboard import app as dashboard
from companion_tools.dashboard.address import Address
from companion_tools.gateway import contact_page
from companion_tools.gateway.limits import Limits
from companion_tools.gateway.monitoring import Monitoring
from companion_tools.gateway.services import Services
from companion_tools.gateway.talks import routing
from companion_tools.gateway.talks import socket as talk_socket
from companion_tools.gateway.units.fleet import Fleet
from companion_tools.plans.judge import Judge
from companion_tools.plans.runner import PlanRunner
from companion_tools.speech.stages import Stages
from companion_tools.store.database import Store

# A database that hangs holds each caller's thread, and a turn must still find one.
THREADS = 128


class Gateway:
    """One gateway, whose `app` a server runs.

    A cold LLM is warmed up with the prompt of `likely`, or else with a plain chat's. With `checks`,
    the gateway probes its stages, tells staff of one that fails, and calls the heartbeat URL.
    """

    def __init__(
        self,
        stages: Stages,
        judge: Judge,
        store: Store,
        spool: Path,
        limits: Limits,
        likely: PlanRunner | None = None,
        checks: bool = False,
    ) -> None:
        self._checks, self._monitoring = checks, Monitoring.from_environment()
        self._likely = likely or PlanRunner(None, judge)
        self.services = Services(stages, judge, store, spool, limits)
        self.fleet = Fleet(self.services)
        self._clock_guard = ClockJumpGuard()
        self._periodic_jobs = periodic.run_jobs(store, self._clock_guard)

        self.app = app = FastAPI(lifespan=self._running, openapi_url=None)
        app.state.tls = False  # until a server says otherwise
        app.state.peer_url = self.services.help_settings.peer_url.replace("http", "ws", 1)
        app.websocket(protocol.PATH)(self.fleet.serve)
        app.include_router(talk_socket.router(self.fleet, self.services))
        app.api_route("/healthz", methods=["GET", "HEAD"])(self._healthz)
        app.get("/metrics")(self._monitoring.metrics)
        obstacle = partial(routing.obstacle, self.fleet, self.services.calls)
        for_contacts = [contact_page.router(self.services.calls, obstacle)]
        public_url = self.services.help_settings.public_url
        address = Address(public_url)
        app.router.routes.append(Route("/api/{rest:path}", api.create(store, address.root)))
        app.mount("/", dashboard.create(store, for_contacts, self._warnings, public_url))
        if address.prefix:
            app.add_middleware(_WithoutPrefix, address.prefix, bool(self._monitoring.token))

    def _warnings(self) -> list[str]:
        return [*self.services.provider_monitor.warnings(), *self.services.help_settings.warnings()]

    async def _health(self) -> dict[str, str]:
        services = self.services
        # A frozen database fails no write, and a full one still answers.
        answering = await services.store.answers(services.limits.lookup_s)
        health = {"database": "ok" if answering and not services.journal.failing else "failing"}
        health |= dict.fromkeys(services.failover.failing(), "failing")
        if self._clock_guard.failing:
            health["clock"] = "failing"
        if dead := services.journal.vitals.dead() + services.vitals.dead():
            health["dead"] = ", ".join(dead)
        return health

    async def _healthz(self, response: Response) -> dict[str, str]:
        """Answer 200 unless a task has died, since help needs units to stay connected."""
        health = await self._health()
        response.status_code = 503 if "dead" in health else 200
        return health

    async def _troubles(self) -> list[str]:
        return [part for part, state in (await self._health()).items() if state != "ok"]

    @asynccontextmanager
    async def _running(self, _: FastAPI) -> AsyncIterator[None]:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
        await self.services.prefill.read(self._likely)
        async with self.services.running():
            spawn = self.services.vitals.spawn
            tasks = [spawn("fleet", self.fleet.watch()), spawn("rounds", self._periodic_jobs)]
            if self._checks:
                tasks.append(spawn("checks", self.services.provider_monitor.keep_checking()))
            if self._checks and self._monitoring.heartbeat_url:
                beating = self._monitoring.keep_beating(self._troubles, self.services.limits)
                tasks.append(spawn("heartbeat", beating))
            yield
            self.fleet.stop()
            for task in tasks:
                task.cancel()


class _WithoutPrefix:
    """Takes the public address's path off a request, if the proxy has not.

    Metrics without a token get no second address, which a proxy's rule against them would miss.
    """

    def __init__(self, app: ASGIApp, prefix: str, metrics_too: bool) -> None:
        self._app, self._prefix, self._metrics_too = app, prefix, metrics_too

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if f"{scope.get('path')}/".startswith(f"{self._prefix}/"):
            path = scope["path"].removeprefix(self._prefix) or "/"
            if self._metrics_too or not path.startswith("/metrics"):
                scope = {**scope, "path": path}
        await self._app(scope, receive, send)
