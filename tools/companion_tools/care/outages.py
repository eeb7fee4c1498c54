"""Telling an outage of the gateway from trouble in the flats, so that it alarms no family.

It is an outage while no gateway notes that it is running, or while none hears from any unit.
"""

from datetime import datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from companion_tools.store.columns import insert_once
from companion_tools.store.models import SILENCE, TimeCheck, Unit

NOTE_EVERY = timedelta(seconds=20)
GAP = timedelta(minutes=3)  # between notes, of which an idle gateway makes one a minute
FEWEST_UNITS = 3  # one or two may well fail on their own
_IN_HOMES = Unit.resident_id.is_not(None), Unit.token_hash.is_not(None)
_HEARD = select(func.count(Unit.seen_at), func.max(Unit.seen_at)).where(*_IN_HOMES)


def note(db: Session, now: datetime) -> datetime:
    """Record that a gateway is running, and return when the last outage ended."""
    row = db.get(TimeCheck, 1)
    if row is None:
        insert_once(db, TimeCheck, id=1, noted_at=now, since=now)
        return now
    if abs(now - row.noted_at) >= NOTE_EVERY:
        if abs(now - row.noted_at) > GAP or cut_off_at(db, now):
            row.since = now
        row.noted_at = now
    return row.since


def cut_off_at(db: Session, now: datetime) -> datetime | None:
    """Return when the last unit fell silent, if they all have."""
    count, last = db.execute(_HEARD).one()
    return last if last and count >= FEWEST_UNITS and now - last > SILENCE else None
