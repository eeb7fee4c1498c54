"""The calls for help that are under way, kept in memory so that help needs no database.

An input takes effect here at once, and `care.help.escalation` decides who is told. The journal then
gives the input to the stored call, which replaces the one in memory.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar

from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from companion_tools import metrics
from companion_tools.care import clock_jumps
from companion_tools.care.help import calls, escalation, help_message, recipients, rota
from companion_tools.care.help.calls import Case
from companion_tools.gateway import records
from companion_tools.gateway.limits import Limits
from companion_tools.gateway.outbox import Outbox, Verdict
from companion_tools.logs import cause, log
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store
from companion_tools.store.journal import Journal
from companion_tools.store.models import Call, CallEvent, Message
from companion_tools.store.profiles import ResidentProfile

T = TypeVar("T")
Whose = int | str  # a resident, or a unit that has none


class Calls:
    def __init__(self, store: Store, journal: Journal, outbox: Outbox, limits: Limits) -> None:
        self.on_news: Callable[[set[Whose]], None] = lambda whose: None  # `Fleet` sets it
        self._store, self._journal, self._outbox, self._limits = store, journal, outbox, limits
        self._cases: dict[Whose, Case] = {}
        self._changed_here: set[Whose] = set()  # since the database was last read
        self._reading = asyncio.Lock()
        outbox.review, outbox.on_change = self._review, self._message_changed
        outbox.on_tick = self._keep_time

    def of(self, profile: ResidentProfile) -> Call | None:
        case = self._cases.get(whose(profile))
        return case and case.call

    def fire(
        self, profile: ResidentProfile, input: str, key: str, **fields: Any
    ) -> CallEvent | None:
        """Give a resident's call an input, once a key, and send its messages. None if refused."""
        now, holder = utc_now(), self._outbox.holder
        call, event = self.of(profile) or escalation.begin(profile, now), None
        if not any(earlier.key == key for earlier in call.events):
            event = calls.new_event(key, now, profile.unit_id, **fields)
        if not (event and escalation.fire(call, input, event, holder=holder)):
            return None
        case = self._cases[whose(profile)] = Case(call, profile)
        fields |= {"at": now.timestamp(), "happened_at": event.happened_at.timestamp()}
        fields |= {"resident_id": profile.resident_id, "unit_id": event.unit_id, "key": key}
        self._journal.write(records.call_event, input=input, row=event.row, holder=holder, **fields)
        self._outbox.hold(calls.address(case, now, holder))
        if event.row in escalation.ALARMS and not escalation.messages(call, event):
            metrics.HELP.labels("no_contact").inc()
            log.warning("help", outcome="no_contact")
        self._changed(whose(profile))
        return event

    async def linked(self, token_hash: str) -> tuple[Case, Message] | None:
        """Return the call and the message of a link. Raises `TimeoutError` in an outage."""
        for case in self._cases.values():
            for message in case.call.messages:
                if any(attempt.token_hash == token_hash for attempt in message.attempts):
                    return case, message
        found = await self.look_up(calls.linked, token_hash)
        if found and found[0].call.state != escalation.CLOSED:
            return self._keep(found[0]), found[1]
        return found

    async def numbered(self, call_id: int) -> Case | None:
        """Return the open call with this id. Raises `TimeoutError` in an outage."""
        case = await self.look_up(calls.numbered, call_id)
        return case and self._keep(case)

    def _keep(self, stored: Case) -> Case:
        """Return an open call as it is in memory, where it must be before it is given an input."""
        key = whose(stored.profile)
        if key not in self._cases or self._cases[key].call.id not in (None, stored.call.id):
            self._changed_here.add(key)
            self._cases[key] = stored
        return self._cases[key]

    async def look_up(self, query: Callable[..., T], *arguments: object) -> T:
        """Read what has been written so far. Raises `TimeoutError` if that takes over a moment."""
        with suppress(SQLAlchemyError):
            async with asyncio.timeout(self._limits.recall_s):
                if await self._journal.settled():
                    return await self._store.ask(query, *arguments)
        raise TimeoutError

    async def catch_up(self) -> None:
        """Wait a moment for the calls as they are stored, such as one from another gateway."""
        with suppress(TimeoutError, SQLAlchemyError):
            async with asyncio.timeout(self._limits.recall_s), self._reading:
                await self._reload()

    async def keep_in_step(self) -> None:
        """Poll for the calls and messages that operators and other gateways have stored."""
        while True:
            try:
                await self._outbox.claim()
                async with self._reading:
                    await self._reload()
                self._outbox.send_due()
            except Exception as error:
                metrics.FAILURES.labels("poll").inc()
                log.warning("help_not_read", cause=cause(error))
            await asyncio.sleep(self._limits.poll_s)

    async def _reload(self) -> None:
        self._changed_here.clear()
        if not await self._journal.settled():
            return
        stored = await self._store.change(_under_way, utc_now())
        before, self._cases = self._cases, {whose(case.profile): case for case in stored}
        for call, _ in stored:
            call.messages = [self._outbox.held.get(one.key, one) for one in call.messages]
        self._cases |= {key: before[key] for key in self._changed_here & before.keys()}
        self._spread_news(before.keys() | self._cases.keys())

    def _keep_time(self) -> None:
        """End each pause that has lasted too long, and let units ask how their residents are.

        Every gateway gives the event the same key and time, so it counts once.
        """
        now = utc_now()
        for call, profile in list(self._cases.values()):
            if cause := escalation.overdue_answer(call, now):
                due_at = min(cause.at + escalation.OVERDUE, now)
                self.fire(profile, "overdue", f"overdue/{cause.key}", happened_at=due_at)
        self._spread_news(
            {key for key, case in self._cases.items() if escalation.alarms(case.call)}
        )

    def _case_of(self, message: Message) -> Case | None:
        hers = self._cases.get(message.resident_id or "")
        likely = [hers] if hers else () if message.resident_id else self._cases.values()
        return next((c for c in likely if any(e.key == message.topic for e in c.call.events)), None)

    def _review(self, message: Message) -> Verdict:
        """Return the words for a call's message, or whether it must wait or be dropped."""
        if not (case := self._case_of(message)):
            return "wait"
        call, now = case.call, utc_now()
        if (verdict := recipients.review(call, message, now)) != "send":
            return verdict
        if rota.must_wait(call, case.profile, message, now):
            return "wait"
        event = escalation.event_of(call, message)
        return help_message.compose(call, event, case.profile, now, again=bool(message.taken))

    def _message_changed(self, message: Message) -> None:
        if case := self._case_of(message):
            call = case.call
            call.messages = [message if one.key == message.key else one for one in call.messages]
            self._changed(whose(case.profile))

    def _changed(self, key: Whose) -> None:
        self._changed_here.add(key)
        self._spread_news({key})

    def _spread_news(self, keys: set[Whose]) -> None:
        self._outbox.wake_waiters()
        if keys:
            asyncio.get_running_loop().call_soon(self.on_news, keys)


def whose(profile: ResidentProfile) -> Whose:
    return profile.resident_id or profile.unit_id


def _under_way(db: Session, now: datetime) -> list[Case]:
    if clock_jumps.is_agreed(db, now):
        calls.keep_time(db, now)
    return calls.under_way(db, now)
