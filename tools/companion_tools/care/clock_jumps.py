"""Deciding whether a gateway's time may be acted on, by the last time that any gateway noted.

A gap is an outage or a wrong clock, and nothing tells which. So the gateway waits a little, deletes
nothing for a day, and puts schedules right if the clock comes back.
"""

from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from companion_tools.care import outages
from companion_tools.care.agenda import delivery
from companion_tools.logs import log
from companion_tools.store import clock, units
from companion_tools.store.models import TimeCheck

LONG_GAP = KEEP_FOR = timedelta(days=1)
OVERLOOKED = timedelta(minutes=5)  # what fell due while a jump was pending is still done
LONGEST_PAUSE_S = 10  # between two notes. In a longer one, others may have been unable to note too
LONG_JUMP_S = 120


def is_agreed(db: Session, now: datetime) -> bool:
    """Return whether this time agrees with the machine's clock, and with the last one noted."""
    noted = db.get(TimeCheck, 1)
    agrees = noted is None or abs(now - noted.noted_at) <= clock.STEP
    return not clock.is_jump_pending() and agrees


def may_delete(db: Session, now: datetime) -> bool:
    noted = db.get(TimeCheck, 1)
    kept = noted and noted.keep_until and now < noted.keep_until
    return is_agreed(db, now) and not kept


class ClockJumpGuard:
    """Notes this gateway's time in the database, and holds it back after a clock jump."""

    def __init__(self) -> None:
        self._disputed: datetime | None = None  # the noted time, while ours differs from it
        self._disputed_since = self._unopposed_since = self._looked_at = 0.0

    @property
    def failing(self) -> bool:
        """Return whether the disagreement has lasted too long to end by itself."""
        return bool(self._disputed) and clock.ticks() - self._disputed_since > LONG_JUMP_S

    def note(self, db: Session, now: datetime) -> None:
        """Store the time. After a jump, wait until no other gateway still stores the old one."""
        if not is_agreed(db, now):
            noted = db.get(TimeCheck, 1, with_for_update=True, populate_existing=True)
            if not (noted and self._outlasts(noted.noted_at)) or clock.is_jump_pending():
                return
            gap = now - noted.noted_at
            log.warning("clock_believed", ahead_s=round(gap.total_seconds()))
            if abs(gap) > LONG_GAP:
                noted.keep_until = now + KEEP_FOR
            if gap < timedelta(0):
                units.rewind(db, now)
                delivery.rewind(db, now - OVERLOOKED)
        self._disputed = None
        outages.note(db, now)

    def _outlasts(self, noted_at: datetime) -> bool:
        """Return whether the database has answered for long enough with no new note in it."""
        tick = clock.ticks()
        if not self._disputed:
            log.warning("clock_doubted", ahead_s=round(clock.now() - noted_at.timestamp()))
            self._disputed_since = tick
        if noted_at != self._disputed or tick - self._looked_at > LONGEST_PAUSE_S:
            self._unopposed_since = tick
        self._disputed, self._looked_at = noted_at, tick
        return tick - self._unopposed_since > clock.JUMP_LASTS_S
