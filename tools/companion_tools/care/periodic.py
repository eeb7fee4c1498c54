"""The periodic jobs that every gateway runs. Gateways on one database share the work."""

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

Job = Callable[[Store, datetime], object]


def run_jobs(store: Store, clock_guard: clock_jumps.ClockJumpGuard) -> Coroutine[None, None, None]:
    """Return the coroutine that runs the jobs. A wrong retention period raises UserError now."""
    expire = partial(retention.expire, keep=retention.periods())
    jobs: dict[str, Job] = {
        "outage": _when_time_is_agreed(fault_alerts.report_outage),
        "alerts": _when_time_is_agreed(fault_alerts.report_units),
        "daily_notes": _when_time_is_agreed(daily_notes.post_due),
        "patience": _when_time_is_agreed(patience.ease),
        "orders": _only_if(clock_jumps.may_delete, orders.expire),
        "retention": _only_if(clock_jumps.may_delete, expire),
        "scrub": lambda store, _: store.scrub(),  # a deletion may have found the journal in use
    }

    def note_time(store: Store, now: datetime) -> None:
        store.transact(clock_guard.note, now)

    async def forever() -> None:
        # Each has its own loop, so a long clear-out never holds up an alert.
        loops = (_repeat(store, name, job, INTERVAL_S) for name, job in jobs.items())
        await asyncio.gather(_repeat(store, "clock", note_time, CLOCK_S), *loops)

    return forever()


def _when_time_is_agreed(work: Callable[[Session, datetime], None]) -> Job:
    return _only_if(clock_jumps.is_agreed, lambda store, now: store.transact(work, now))


def _only_if(allowed: Callable[[Session, datetime], bool], job: Job) -> Job:
    def guarded(store: Store, now: datetime) -> None:
        with store.read() as db:
            if not allowed(db, now):
                return
        job(store, now)

    return guarded


async def _repeat(store: Store, name: str, job: Job, interval_s: float) -> None:
    while True:
        # Waiting first lets units reconnect to a restarted gateway before any is called offline.
        await asyncio.sleep(interval_s)
        try:
            await asyncio.to_thread(job, store, utc_now())
        except Exception as error:
            log.error("round_failed", job=name, error=type(error).__name__)
