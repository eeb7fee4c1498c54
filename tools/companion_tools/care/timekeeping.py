"""Whether a gateway's time may be acted on, judged by the last time that any gateway noted.

A gap is an outage or a wrong clock, and nothing tells which. So the gateway waits a little,
deletes nothing for a day, and puts schedules right if the clock comes back.
"""

import time
from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from companion_tools.care import check_ins, outages, reminders
from companion_tools.logs import log
from companion_tools.store import clock, units
from companion_tools.store.models import Upkeep

LONG_GAP = KEEP_FOR = timedelta(days=1)
OVERLOOKED = timedelta(minutes=5)  # what fell due while the time was in doubt is still done
REPEAT_AFTER = timedelta(hours=12)  # nobody may be told twice in a morning to take their tablets


def is_agreed(db: Session, now: datetime) -> bool:
    noted = db.get(Upkeep, 1)
    return noted is None or abs(now - noted.noted_at) <= clock.LEAP


def may_delete(db: Session, now: datetime) -> bool:
    noted = db.get(Upkeep, 1)
    kept = noted and noted.keep_until and now < noted.keep_until
    return is_agreed(db, now) and not (kept or clock.in_doubt())


class Timekeeper:
    def __init__(self) -> None:
        self._disputed: datetime | None = None
        self._since = 0.0

    def note(self, db: Session, now: datetime) -> None:
        """A time far from the last is noted only once no other gateway is keeping that one."""
        if not is_agreed(db, now):
            noted = db.get_one(Upkeep, 1, with_for_update=True, populate_existing=True)
            gap = now - noted.noted_at
            if noted.noted_at != self._disputed:
                log.warning("clock_doubted", ahead_s=round(gap.total_seconds()))
                self._disputed, self._since = noted.noted_at, time.monotonic()
                return
            if time.monotonic() - self._since < clock.DOUBT_S or clock.in_doubt():
                return
            log.warning("clock_believed", ahead_s=round(gap.total_seconds()))
            if abs(gap) > LONG_GAP:
                noted.keep_until = now + KEEP_FOR
            if gap < timedelta(0):
                _rewind(db, now, noted.noted_at)
        self._disputed = None
        outages.note(db, now)


def _rewind(db: Session, now: datetime, before: datetime) -> None:
    """It rewrites no history, since it may be the new time that is wrong."""
    done_until = before if before - now < REPEAT_AFTER else now
    units.rewind(db, now)
    check_ins.rewind(db, now - OVERLOOKED, done_until)
    reminders.rewind(db, now - OVERLOOKED, done_until)
