"""The help path. It belongs to the gateway, not to a turn, and works without the database."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field

from sqlalchemy.exc import SQLAlchemyError

from companion_tools import metrics
from companion_tools.care.help import tell
from companion_tools.gateway import records
from companion_tools.gateway.limits import Limits
from companion_tools.language.english import lines
from companion_tools.logs import cause, log
from companion_tools.store import help_requests
from companion_tools.store.database import Store
from companion_tools.store.homes import Home
from companion_tools.store.journal import Journal
from companion_tools.tasks import Errands, spawn

MAX_REMEMBERED = 10_000
PLAUSIBLE_S = 365 * 24 * 3600


@dataclass
class CallForHelp:
    home: Home
    key: str
    at: float
    spoken: bool
    told: list[str] = field(default_factory=list)
    tried: asyncio.Event = field(default_factory=asyncio.Event)
    safe: asyncio.Event = field(default_factory=asyncio.Event)  # stored or delivered

    async def what_to_say(self, wait_s: float) -> str:
        """What can truthfully be said, after waiting at most so long for the delivery."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.tried.wait(), wait_s)
        if self.told:
            return lines.help_told(self.told)
        return lines.HELP_FAILED if self.home.contacts else lines.HELP_NO_CONTACT


class HelpLine:
    def __init__(self, store: Store, journal: Journal, errands: Errands, limits: Limits) -> None:
        self._store, self._journal, self._errands, self._limits = store, journal, errands, limits
        self._requests: dict[tuple[str, str], CallForHelp] = {}
        self._deliveries: dict[str, asyncio.Task[list[str]]] = {}

    def ask(self, home: Home, key: str, *, spoken: bool, at: float | None = None) -> CallForHelp:
        """A unit repeats a request until it is acknowledged, so a known key starts nothing."""
        if known := self._requests.get((home.unit_id, key)):
            return known
        now = time.time()
        clock_was_set = at and now - PLAUSIBLE_S < at < now
        request = CallForHelp(home, key, at if at and clock_was_set else now, spoken)
        self._requests[home.unit_id, key] = request
        if len(self._requests) > MAX_REMEMBERED:
            del self._requests[next(iter(self._requests))]
        self._errands.spawn(self._first_attempt(request))
        return request

    async def _first_attempt(self, request: CallForHelp) -> None:
        await self._store_now(request)
        if not request.told:
            await self._deliver(request)
        request.tried.set()
        if not request.safe.is_set():
            spawn(self._keep_trying(request))

    async def _store_now(self, request: CallForHelp) -> None:
        """Store it before sending, since only the database knows if another gateway sent it."""
        if not self._journal.failing:
            asked = request.home.unit_id, request.key, records.instant(request.at), request.spoken
            with suppress(TimeoutError, SQLAlchemyError):
                async with asyncio.timeout(self._limits.recall_s):
                    row = await self._store.change(help_requests.record, *asked)
                request.told = row.told
                request.safe.set()
                return
        self._write(request)

    async def _keep_trying(self, request: CallForHelp) -> None:
        """Send it again until the database has it. From then on `care.help.retry` does."""
        while not request.told and not await self._journal.settled():
            await asyncio.sleep(self._limits.help_retry_s)
            await self._deliver(request)
        request.safe.set()

    async def _deliver(self, request: CallForHelp) -> None:
        # Requests that overlap share a delivery, so one unit cannot tie up every thread.
        delivery = self._deliveries.get(request.home.unit_id)
        if delivery is None or delivery.done():
            delivery = self._deliveries[request.home.unit_id] = spawn(_tell(request))
        request.told = await asyncio.shield(delivery)
        if request.told:
            request.safe.set()
            self._write(request)

    def _write(self, request: CallForHelp) -> None:
        self._journal.write(
            records.help_request,
            unit_id=request.home.unit_id,
            key=request.key,
            at=request.at,
            spoken=request.spoken,
            told=request.told,
        )


async def _tell(request: CallForHelp) -> list[str]:
    at = records.instant(request.at)
    try:
        told = await asyncio.to_thread(tell, request.home, at, request.spoken)
    except Exception as error:
        log.error("help_not_sent", cause=cause(error))
        told = []
    outcome = "delivered" if told else "failed" if request.home.contacts else "no_contact"
    metrics.HELP.labels(outcome).inc()
    log.warning("help", outcome=outcome)
    return told
