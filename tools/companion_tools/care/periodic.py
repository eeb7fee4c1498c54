"""The work that every gateway does once a minute. Gateways on one database share it out."""

import asyncio
from collections.abc import Callable, Coroutine
from datetime import datetime
from functools import partial

from sqlalchemy.orm import Session

from companion_tools.care import clock_jumps
from companion_tools.care.notifications import daily_notes, fault_alerts
from companion_tools.care.records import retention
from companion_tools.device.releases import orders
from companion_tools.logs import log
from companion_tools.store import patience
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store

INTERVAL_S = 60
CLOCK_S = 5

Job = Callable[[Store, datetime], None]
Condition = Callable[[Session, datetime], bool]


def run_jobs(store: Store, clock_guard: clock_jumps.ClockJumpGuard) -> Coroutine[None, None, None]:
    """Run the result as a task. A wrong retention period raises UserError here and now."""
    expire = partial(retention.expire, keep=retention.periods())
    jobs: dict[str, Job] = {
        "outage": _in_transaction(fault_alerts.report_outage),
        "alerts": _in_transaction(fault_alerts.report_units),
        "daily_notes": _in_transaction(daily_notes.post_due),
        "patience": _in_transaction(patience.ease),
        "orders": _only_if(clock_jumps.may_delete, orders.expire),
        "retention": _only_if(clock_jumps.may_delete, expire),
        "scrub": _scrub,
    }

    def note_time(store: Store, now: datetime) -> None:
        store.transact(clock_guard.note, now)

    async def forever() -> None:
        # Each has its own loop, so a long clear-out never holds up an alert.
        loops = (_repeat(store, name, job, INTERVAL_S) for name, job in jobs.items())
        await asyncio.gather(_repeat(store, "clock", note_time, CLOCK_S), *loops)

    return forever()


def _only_if(allowed: Condition, job: Job) -> Job:
    def guarded(store: Store, now: datetime) -> None:
        with store.read() as db:
            if not allowed(db, now):
                return
        job(store, now)

    return guarded


def _in_transaction(work: Callable[[Session, datetime], None]) -> Job:
    return _only_if(clock_jumps.is_agreed, lambda store, now: store.transact(work, now))


def _scrub(store: Store, _now: datetime) -> None:
    """Whoever deleted something may have found the journal in use."""
    store.scrub()


async def _repeat(store: Store, name: str, job: Job, interval_s: float) -> None:
    while True:
        # Waiting first lets units reconnect to a restarted gateway before any is called offline.
        await asyncio.sleep(interval_s)
        try:
            await asyncio.to_thread(job, store, utc_now())
        except Exception as error:
            log.error("round_failed", job=name, error=type(error).__name__)
