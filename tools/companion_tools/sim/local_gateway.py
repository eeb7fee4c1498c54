"""A private gateway in a thread, for the simulator, the demo and tests."""

import asyncio
import os
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, Self
from unittest.mock import patch

from sqlalchemy import select

from companion_tools import logs
from companion_tools.gateway import server
from companion_tools.gateway.app import Gateway
from companion_tools.gateway.limits import Limits
from companion_tools.language.en.simulation import UNNAMED
from companion_tools.plans.files import load_plan
from companion_tools.plans.judge import Judge, Verdict, choose_judge
from companion_tools.plans.prompt import Listener
from companion_tools.plans.runner import PlanRunner
from companion_tools.plans.steps import Step
from companion_tools.speech.loading import load_stages
from companion_tools.speech.stages import ChatMessage, Stages
from companion_tools.store import plans, residents, units, zones
from companion_tools.store.database import open_store
from companion_tools.store.models import TurnRow
from companion_tools.typed_files import read_text

TurnReport = dict[str, Any]  # heard, said and step


@dataclass(eq=False)
class LocalGateway:
    """A gateway on loopback, which serves from a thread while it is entered.

    Without `stages` it uses those of the environment, and without a URL a throwaway database. With
    `links`, the links in its messages lead to itself, whatever the environment says.
    """

    stages: Stages | None = None
    plan: Path | None = None
    resident_name: str | None = None
    resident_notes: str = ""
    _: KW_ONLY
    certfile: Path | None = None
    keyfile: Path | None = None
    database_url: str | None = None
    spool: Path | None = None
    port: int = 0  # 0 takes a free one, which this then holds
    limits: Limits | None = None
    checks: bool = False
    links: bool = False

    def __post_init__(self) -> None:
        self.resident_id: int | None = None  # made by the first `enrol`
        self._plan = load_plan(self.plan) if self.plan else None
        self._plan_text = read_text(self.plan) if self.plan else ""
        self._name = self.resident_name or UNNAMED
        if self._plan and (self.resident_name or self.resident_notes):
            plans.check_for_residents(self._plan.name, self._plan_text)
        self._tls = server.tls_context(self.certfile, self.keyfile)
        self._last_turns: list[TurnReport] | None = None

    def __enter__(self) -> Self:
        logs.configure("warning")
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="companion-")))
            url = self.database_url or f"sqlite:///{folder / 'companion.db'}"
            self.store = stack.enter_context(closing(open_store(url)))
            listener = stack.enter_context(server.bind("127.0.0.1", self.port))
            self.url, self.port = server.url(listener, self._tls), listener.getsockname()[1]
            if self.links:
                # Under another name than the dashboard, a link is not opened as logged-in staff.
                site = self.url.replace("ws", "http", 1).replace("127.0.0.1", "localhost")
                stack.enter_context(patch.dict(os.environ, COMPANION_PUBLIC_URL=site))
            stages = self.stages or load_stages()
            judge = choose_judge(stages.judge) if stages.judge or self._plan else _JudgeOnDemand()
            spool, limits = self.spool or folder / "spool", self.limits or Limits()
            likely = PlanRunner(self._plan, judge, Listener(self._name, self.resident_notes))
            self.gateway = Gateway(stages, judge, self.store, spool, limits, likely, self.checks)
            self._server = server.build(self.gateway.app, self._tls)

            async def serve() -> None:
                self._loop = asyncio.get_running_loop()
                await self._server.serve([listener])

            self._thread = threading.Thread(target=asyncio.run, args=[serve()], daemon=True)
            self._thread.start()
            while not self._server.started:
                if not self._thread.is_alive():
                    raise RuntimeError("the gateway did not start")
                time.sleep(0.005)
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._resources:
            self._server.should_exit = True
            self._thread.join()
            if not self.gateway.services.journal.failing:
                self._last_turns = self._stored_turns({})

    def enrol(self, unit_id: str) -> str:
        """Enrol a unit in the resident's home, or for the plan's audience, and return its token."""
        with self.store.write() as db:
            token = units.enrol(db, unit_id)
            if self._plan and self._plan.audience:
                plans.save(db, self._plan.name, self._plan_text)
                units.set_plan(db, units.get(db, unit_id), self._plan.name)
                return token
            # A database that outlives this gateway must not gain a resident at each start.
            self.resident_id = self.resident_id or units.get(db, unit_id).resident_id
            if self.resident_id is None:
                if plan := self._plan.name if self._plan else None:
                    plans.save(db, plan, self._plan_text)
                zone = residents.usual_zone(db) or zones.of_this_machine()
                added = residents.add(
                    db, name=self._name, notes=self.resident_notes, plan=plan, time_zone=zone
                )
                self.resident_id = added.id
            units.assign(db, unit_id, self.resident_id)
        return token

    def catch_up(self) -> None:
        """Wait until it has had time to read and answer, for a unit whose time races ahead."""
        asyncio.run_coroutine_threadsafe(asyncio.sleep(0), self._loop).result()

    def turns(self) -> list[TurnReport]:
        """Return every committed turn in order, even after the gateway has stopped.

        `said` is what was played; for a reply that is playing now, the sentences begun so far.
        """
        if self._last_turns is not None:
            return self._last_turns
        playing = asyncio.run_coroutine_threadsafe(self._playing(), self._loop).result()
        return self._stored_turns(playing)

    async def _playing(self) -> dict[str, str]:
        turns = [each.dialogue.turn for each in self.gateway.fleet.connections.values()]
        playing = {
            turn.record.id: turn.playback.begun("reply", "follow_on", "aside")
            for turn in turns
            if turn and turn.record and not turn.over
        }
        await self.gateway.services.journal.settled()
        return playing

    def _stored_turns(self, playing: dict[str, str]) -> list[TurnReport]:
        with self.store.read() as db:
            return [
                {"heard": turn.heard, "said": playing.get(turn.id, turn.said), "step": turn.step}
                for turn in db.scalars(select(TurnRow).order_by(TurnRow.at))
            ]


class _JudgeOnDemand(Judge):
    """Loads the embedded judge only if a plan is added after all."""

    async def decide(self, step: Step, conversation: Sequence[ChatMessage]) -> Verdict:
        judge = await asyncio.to_thread(choose_judge, None)
        return await judge.decide(step, conversation)
