"""The help path. It belongs to the gateway, not to a turn, and works without the database.

Every gateway mirrors the last day's open requests in memory. Only a request's holder sends its
messages, and another gateway takes over if the holder stops renewing its hold.
"""

import asyncio
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from sqlalchemy.exc import SQLAlchemyError

from companion_tools import metrics
from companion_tools.care import help, help_message, notify
from companion_tools.care.help import Address, Case, Kind
from companion_tools.care.help_settings import HelpSettings
from companion_tools.gateway import records
from companion_tools.gateway.limits import Limits
from companion_tools.logs import cause, log
from companion_tools.store import clock, help_requests
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store
from companion_tools.store.homes import Home
from companion_tools.store.journal import Journal, Operation
from companion_tools.store.models import HelpMessage, HelpRequest
from companion_tools.store.tokens import hash_token, new_link_token
from companion_tools.tasks import Errands

ANSWER_PATH = "/a/"  # short, since the link must fit in an SMS
SENDERS = 512  # threads of their own, so that no hanging service or database holds up a message
STEP_S = 60  # of the clock. A smaller one delays no message by much
PLAUSIBLE = timedelta(days=365)
_OF_A_MESSAGE = ("token_hash", "contact_id", "address", "name", "follow_up")

Whose = tuple[str, int | None]  # a unit and its resident


class Linked(NamedTuple):
    case: Case
    request: HelpRequest
    message: HelpMessage


class HelpLine:
    def __init__(
        self,
        store: Store,
        journal: Journal,
        errands: Errands,
        limits: Limits,
        settings: HelpSettings,
    ) -> None:
        self.settings = settings
        self.followers: dict[str, Callable[[], None]] = {}  # by unit; called when news is possible
        self._store, self._journal, self._errands, self._limits = store, journal, errands, limits
        resend = timedelta(seconds=limits.help_resend_s) if settings.public_url else None
        self._pace = help.Pace(timedelta(seconds=limits.help_retry_s), resend)
        self._holder = uuid.uuid4().hex
        self._cases: dict[Whose, Case] = {}
        self._ahead: set[Whose] = set()  # changed here since the mirroring began
        self._begun = self._mirrored = self._wanted = 0  # rounds of mirroring
        self._changed = asyncio.Event()
        self._senders = ThreadPoolExecutor(SENDERS)
        self._clock_offset = utc_now().timestamp() - clock.ticks()

    def case(self, home: Home) -> Case:
        return self._cases.get(_whose(home)) or Case(home)

    def record(self, home: Home, key: str, kind: Kind, spoken: bool = True, at: int = 0) -> None:
        """Open a request, or change its kind. `at` is by a unit's clock, which may be unset."""
        case, now = self._cases.setdefault(_whose(home), Case(home)), self._now()
        case.home = home
        if not (request := case.find(key)):
            asked_at = records.instant(at)
            request = HelpRequest(key=key, spoken=spoken, told=[], holder=self._holder)
            request.asked_at = asked_at if now - PLAUSIBLE < asked_at < now else now
            request.received_at = now
            case.requests.append(request)
        request.kind = kind
        if kind in help.URGENT and not case.addresses(kind):
            _count("no_contact")
        self._write_request(case, request)
        self._act(case)

    async def touched(self, home: Home, key: str, at: int) -> None:
        """A unit repeats a touch until it is acknowledged, perhaps to another gateway."""
        if not (self.case(home).find(key) or self._journal.failing):
            with suppress(TimeoutError, SQLAlchemyError):
                async with asyncio.timeout(self._limits.recall_s):
                    known = await self._store.ask(help_requests.find, home.unit_id, key)
                if known:
                    await self.catch_up()
                    return
        if not self.case(home).find(key):
            self.record(home, key, "alert", spoken=False, at=at)

    def is_safe(self, home: Home, key: str) -> bool:
        """Whether a request would survive this gateway: it is stored, delivered or over."""
        request = self.case(home).find(key)
        return request is None or bool(request.id or request.told)

    def clear(self, home: Home) -> None:
        """The resident says that they are all right."""
        case, now = self.case(home), self._now()
        for request in case.requests:
            if request.kind in help.URGENT and not request.cleared_at:
                request.cleared_at = now
                self._write_request(case, request)
        self._act(case)

    def linked(self, token_hash: str) -> Linked | None:
        for case in self._cases.values():
            for request in case.requests:
                for message in request.messages:
                    if message.token_hash == token_hash:
                        return Linked(case, request, message)
        return None

    def answer(self, link: Linked, answer: str) -> None:
        message, now = link.message, self._now()
        message.answer, message.answered_at = answer, now
        fields = {"token_hash": message.token_hash, "answer": answer, "at": now.timestamp()}
        self._write(link.case, records.help_answer, **fields)
        self._act(link.case)

    async def until(self, condition: Callable[[], object], wait_s: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(wait_s):
                while not condition():
                    await self._changed.wait()
        return bool(condition())

    async def catch_up(self) -> bool:
        """Wait a moment for all that the database has now. False if it did not come."""
        wanted = self._wanted = self._begun + 1
        self._wake_waiters()
        return await self.until(lambda: self._mirrored >= wanted, self._limits.recall_s)

    async def keep_sending(self) -> None:
        while True:
            await asyncio.sleep(self._limits.poll_s)
            for case in list(self._cases.values()):
                self._act(case)

    async def keep_mirroring(self) -> None:
        while True:
            try:
                await self._mirror()
            except Exception as error:
                metrics.FAILURES.labels("poll").inc()
                log.warning("help_not_read", cause=cause(error))
            await self.until(lambda: self._ahead or self._wanted > self._begun, self._limits.poll_s)

    def let_go(self) -> None:
        """So that the next gateway need not wait for this one's holds to lapse."""
        if self._cases:
            self._journal.write(records.help_let_go, holder=self._holder)

    async def _mirror(self) -> None:
        self._ahead.clear()
        self._begun += 1
        if not await self._journal.settled():
            return
        now, hold = self._now(), timedelta(seconds=self._limits.help_hold_s)
        stored = await self._store.ask(help.cases, now)
        if wanted := [r.id for c in stored for r in c.requests if self._needs_hold(r, now, hold)]:
            await self._store.change(help_requests.hold, self._holder, wanted, now - hold)
            stored = await self._store.ask(help.cases, now)
        before, self._mirrored = self._cases, self._begun
        self._cases = {_whose(case.home): case for case in stored}
        self._cases |= {whose: before[whose] for whose in self._ahead}
        for case in self._cases.values():
            self._act(case)
        for unit_id, _ in before.keys() - self._cases.keys():
            self._spread_news(unit_id)
        self._wake_waiters()

    def _now(self) -> datetime:
        """When the clock is set, requests move with it, or they would expire or wait for days."""
        now = utc_now()
        by_s = round(now.timestamp() - clock.ticks() - self._clock_offset)
        if abs(by_s) > STEP_S:
            self._clock_offset += by_s
            for case in self._cases.values():
                for request in [r for r in case.requests if r.holder == self._holder]:
                    which = {"unit_id": case.home.unit_id, "key": request.key}
                    was = request.received_at.timestamp()
                    self._write(case, records.help_redated, received_at=was, by_s=by_s, **which)
                    help_requests.redate(request, timedelta(seconds=by_s))
        return now

    def _needs_hold(self, request: HelpRequest, now: datetime, hold: timedelta) -> bool:
        margin = hold / 3 if request.holder == self._holder else hold
        return not request.closed_at and (not request.holder or request.tried_at < now - margin)

    def _act(self, case: Case) -> None:
        for request, address in list(case.due(self._now(), self._pace)):
            if request.holder == self._holder:
                self._send(case, request, address)
        self._spread_news(case.home.unit_id)
        self._wake_waiters()

    def _spread_news(self, unit_id: str) -> None:
        if follow := self.followers.get(unit_id):
            asyncio.get_running_loop().call_soon(follow)

    def _wake_waiters(self) -> None:
        self._changed.set()
        self._changed.clear()

    def _send(self, case: Case, request: HelpRequest, to: Address) -> None:
        token, now, follow_up = new_link_token(), self._now(), help.is_withdrawn(request)
        again = any(to.got(message) and message.outcome == "taken" for message in request.messages)
        title, body = help_message.compose(request, case.home, now, again)
        if self.settings.public_url and not follow_up:
            body += f" Answer: {self.settings.public_url}{ANSWER_PATH}{token}"
        message = HelpMessage(token_hash=hash_token(token), follow_up=follow_up, sent_at=now)
        message.contact_id, message.address = to.contact.id, to.number
        message.name = to.contact.name
        request.messages.append(message)
        self._write(
            case,
            records.help_message,
            unit_id=case.home.unit_id,
            key=request.key,
            resident_id=case.home.resident_id,
            sent_at=now.timestamp(),
            **{name: getattr(message, name) for name in _OF_A_MESSAGE},
        )
        urgent = request.kind in help.URGENT and not follow_up
        send = partial(notify.send, to.url, title, body, urgent=urgent)
        self._errands.spawn(self._see_through(message.token_hash, send))

    async def _see_through(self, token_hash: str, send: Callable[[], notify.Outcome]) -> None:
        outcome = await asyncio.get_running_loop().run_in_executor(self._senders, send)
        _count("delivered" if outcome == "taken" else "failed", cause=outcome)
        self._journal.write(records.help_outcome, token_hash=token_hash, outcome=outcome)
        # The mirror may have replaced the message meanwhile, or dropped a request that was closed.
        if link := self.linked(token_hash):
            help_requests.note_outcome(link.request, link.message, outcome)
            self._ahead.add(_whose(link.case.home))
            self._act(link.case)

    def _write_request(self, case: Case, request: HelpRequest) -> None:
        self._write(
            case,
            records.help_state,
            unit_id=case.home.unit_id,
            key=request.key,
            kind=request.kind,
            spoken=request.spoken,
            holder=request.holder,
            asked_at=request.asked_at.timestamp(),
            received_at=request.received_at.timestamp(),
            cleared_at=request.cleared_at and request.cleared_at.timestamp(),
            resident_id=case.home.resident_id,
        )

    def _write(self, case: Case, operation: Operation, /, **fields: object) -> None:
        self._journal.write(operation, **fields)
        self._ahead.add(_whose(case.home))


def _whose(home: Home) -> Whose:
    return home.unit_id, home.resident_id


def _count(outcome: str, **details: str) -> None:
    metrics.HELP.labels(outcome).inc()
    log.warning("help", outcome=outcome, **details)
