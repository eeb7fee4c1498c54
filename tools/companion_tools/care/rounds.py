"""The work that every gateway does once a minute. Gateways on one database share it out."""

import asyncio
from collections.abc import Callable, Coroutine
from datetime import datetime
from functools import partial

from companion_tools.care import alerts, check_ins, daily_notes, reminders, retention
from companion_tools.logs import log
from companion_tools.releases import orders
from companion_tools.store import patience
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store

INTERVAL_S = 60

Job = Callable[[Store, datetime], None]


def keep_doing(store: Store) -> Coroutine[None, None, None]:
    """Run the result as a task. A wrong retention period raises UserError here and now."""
    jobs: dict[str, Job] = {
        "check_ins": _keep_time,
        "reminders": reminders.report,
        "alerts": alerts.send_due,
        "daily_notes": daily_notes.send_due,
        "patience": _ease_patience,
        "orders": orders.expire,
        "scrub": _scrub,
        "retention": partial(retention.expire, keep=retention.periods()),
    }

    async def forever() -> None:
        # Each has its own loop, so a long clear-out never holds up a check-in.
        await asyncio.gather(*(_repeat(store, name, job) for name, job in jobs.items()))

    return forever()


def _keep_time(store: Store, now: datetime) -> None:
    with store.write() as db:
        check_ins.keep_time(db, now)
    alerts.report_outage(store, now)


def _ease_patience(store: Store, now: datetime) -> None:
    with store.write() as db:
        patience.ease(db, now)


def _scrub(store: Store, _now: datetime) -> None:
    """Whoever deleted something may have found the journal in use."""
    store.scrub()


async def _repeat(store: Store, name: str, job: Job) -> None:
    while True:
        # Waiting first lets units reconnect to a restarted gateway before any is called offline.
        await asyncio.sleep(INTERVAL_S)
        try:
            await asyncio.to_thread(job, store, utc_now())
        except Exception as error:
            log.error("round_failed", job=name, error=type(error).__name__)
