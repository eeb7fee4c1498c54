"""Sending the outbox. It needs no database, so an urgent message goes in an outage too.

A gateway sends only the messages that it holds. Another takes them over once its lease has
stopped being renewed, which each measures on its own clock.
"""

import asyncio
import uuid
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Literal

from companion_tools import metrics
from companion_tools.care.channels import notify
from companion_tools.care.help.help_message import Wording
from companion_tools.care.notifications import outbox
from companion_tools.gateway import records
from companion_tools.gateway.limits import Limits
from companion_tools.language.en import help_lines
from companion_tools.logs import log
from companion_tools.store import clock
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store
from companion_tools.store.journal import Journal, Operation
from companion_tools.store.models import RING, Attempt, Message
from companion_tools.store.tokens import hash_token, new_link_token
from companion_tools.tasks import BackgroundTasks

SENDERS = 512  # threads of their own, so that no hanging service or database holds up a message

Verdict = Wording | Literal["wait", "drop"]


class Outbox:
    def __init__(
        self,
        store: Store,
        journal: Journal,
        background: BackgroundTasks,
        limits: Limits,
        public_url: str,
    ) -> None:
        self.holder = uuid.uuid4().hex
        self.held: dict[str, Message] = {}
        # `Calls` sets these three. A call's message has no words until it is sent.
        self.review: Callable[[Message], Verdict] = lambda message: "wait"
        self.on_change: Callable[[Message], None] = lambda message: None
        self.on_tick: Callable[[], None] = lambda: None  # at every poll, even in an outage
        self._store, self._journal, self._background = store, journal, background
        self._limits, self._public_url = limits, public_url
        self._pace = outbox.RetryPolicy(
            timedelta(seconds=limits.help_retry_s),
            timedelta(seconds=limits.help_resend_s),
        )
        self._changed_here: set[str] = set()  # since the database was last read
        self._beats: dict[str, tuple[int, float]] = {}  # others' lease counts, and since when
        self._news = asyncio.Event()
        self._senders = ThreadPoolExecutor(SENDERS)

    def post(self, messages: list[Message]) -> None:
        """Store messages that are about no call, and send them."""
        for message in messages:
            fields = {name: getattr(message, name) for name in outbox.FIELDS}
            self._journal.write(records.message, holder=self.holder, at=clock.now(), **fields)
        self.hold(messages)

    def hold(self, messages: Iterable[Message]) -> None:
        """Take charge of messages, and send those that are due."""
        for message in messages:
            self.held[message.key] = message
            self._changed_here.add(message.key)
        self.send_due()

    def send_due(self) -> None:
        now = utc_now()
        for message in list(self.held.values()):
            if message.attempts and message.sending:
                continue
            verdict = Wording(message.title, message.body) if message.body else self.review(message)
            if verdict == "drop" or not message.url or outbox.is_finished(message, now):
                message.done = True
                del self.held[message.key]
                self._write(message, records.message_done)
            elif verdict != "wait" and outbox.is_due(message, now, self._pace, verdict.since):
                self._send(message, verdict)

    async def until(self, condition: Callable[[], object], wait_s: float) -> bool:
        """Wait for a condition, which is checked whenever a message or a call changes."""
        with suppress(TimeoutError):
            async with asyncio.timeout(wait_s):
                while not condition():
                    await self._news.wait()
        return bool(condition())

    async def until_sent(self, messages: list[Message]) -> None:
        """Wait a few seconds for each of these to be delivered or to fail."""
        await self.until(lambda: not any(m.sending for m in messages), self._limits.message_s)

    def wake_waiters(self) -> None:
        self._news.set()
        self._news.clear()

    async def keep_sending(self) -> None:
        while True:
            await asyncio.sleep(self._limits.poll_s)
            self.on_tick()
            self.send_due()

    async def claim(self) -> None:
        """Renew the lease, and take the messages that have been posted or left by others."""
        self._changed_here.clear()
        tick, lease_s = clock.ticks(), self._limits.help_hold_s
        dead = [other for other, (_, at) in self._beats.items() if tick - at > lease_s]
        seen, self._beats = self._beats, {}  # in an outage, nobody could renew
        if not await self._journal.settled():
            return
        count, me = int(tick * 3 / lease_s), self.holder
        beats, stored = await self._store.change(
            lambda db: (outbox.renew(db, me, count, dead), outbox.claim(db, me))
        )
        for other, beat in beats.items():
            self._beats[other] = seen[other] if beat in seen.get(other, ())[:1] else (beat, tick)
        # This gateway's own copy of a message is never behind the stored one.
        held = {m.key: self.held.get(m.key, m) for m in stored if m.key not in self._changed_here}
        for message in stored:
            held.get(message.key, message).url = message.url
        self.held = held | {key: self.held[key] for key in self._changed_here & self.held.keys()}

    def let_go(self) -> None:
        """End the lease, so that the next gateway need not wait for it to lapse."""
        self._journal.write(records.lease_ended, holder=self.holder)

    def _send(self, message: Message, wording: Wording) -> None:
        token, body, now = new_link_token(), wording.body, utc_now()
        if wording.answerable and self._public_url:
            link = f"{help_lines.BEFORE_LINK} {self._public_url}{outbox.ANSWER_PATH}{token}"
            body += f" {help_lines.HOW_TO_ANSWER if message.address == RING else link}"
        fields = {"token_hash": hash_token(token), "number": len(message.attempts)}
        message.attempts.append(Attempt(sent_at=now, **fields))
        self._write(message, records.attempt, at=now.timestamp(), **fields)
        send = partial(notify.send, message.url, wording.title, body, urgent=message.urgent)
        self._background.spawn(self._deliver(message, send))

    async def _deliver(self, message: Message, send: Callable[[], notify.Outcome]) -> None:
        attempt = message.attempts[-1]
        attempt.outcome = await asyncio.get_running_loop().run_in_executor(self._senders, send)
        result = "delivered" if attempt.outcome == "taken" else "failed"
        if message.body:
            log.info("message", outcome=result, cause=attempt.outcome)
        else:
            metrics.HELP.labels(result).inc()
            log.warning("help", outcome=result, cause=attempt.outcome)
        outcome = {"token_hash": attempt.token_hash, "outcome": attempt.outcome}
        self._write(message, records.attempt_ended, at=clock.now(), **outcome)
        self.send_due()

    def _write(self, message: Message, operation: Operation, **fields: object) -> None:
        self._journal.write(operation, key=message.key, resident_id=message.resident_id, **fields)
        self._changed_here.add(message.key)
        self.on_change(message)
        self.wake_waiters()
