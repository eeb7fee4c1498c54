"""When the companion speaks first, and what came of it. `care.check_ins` keeps the time."""

from collections.abc import Sequence
from datetime import datetime, time
from typing import NamedTuple

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from companion_tools.errors import UserError
from companion_tools.store import plans, residents, typed
from companion_tools.store.clock import FUTURE
from companion_tools.store.columns import utc_now
from companion_tools.store.homes import Home
from companion_tools.store.models import CheckIn, Resident, Schedule

EVERY_DAY = (0, 1, 2, 3, 4, 5, 6)
TRIES = 3
MAX_TRIES = 6
MAX_DAYS_AWAY = 90


class Occasion(NamedTuple):
    """As much of a check-in as a page shows."""

    resident_id: int
    due_at: datetime
    plan: str
    outcome: str
    answered_at: datetime | None
    welfare: bool
    raised: bool


def add(
    db: Session,
    resident_id: int,
    plan: str,
    at: time,
    days: Sequence[int] = EVERY_DAY,
    now: datetime | None = None,
    tries: int = TRIES,
) -> Schedule:
    resident = residents.get(db, resident_id)
    if not 1 <= tries <= MAX_TRIES:
        raise UserError(f"a check-in has from 1 to {MAX_TRIES} tries, not {tries}")
    if is_quiet(resident, at):
        raise UserError(
            f"{at:%H:%M} is in {resident.name}'s quiet hours ({residents.quiet_hours(resident)})"
        )
    if not days:
        raise UserError("a check-in needs at least one day of the week")
    for other in listed(db, resident_id):
        if other.at == at and set(other.days) & set(days):
            raise UserError(f"{resident.name} already has {other.plan} at {at:%H:%M}")
    schedule = Schedule(
        resident=resident,
        plan=plans.get(db, plan).name,
        at=at,
        days=sorted(days),
        tries=tries,
    )
    schedule.move_past(now or utc_now())
    db.add(schedule)
    db.flush()
    return schedule


def is_quiet(resident: Resident | Home, clock: time) -> bool:
    start, end = resident.quiet_from, resident.quiet_until
    if start is None or end is None:
        return False
    return start <= clock < end if start <= end else not end <= clock < start


def listed(db: Session, resident_id: int | None = None) -> list[Schedule]:
    query = select(Schedule).order_by(Schedule.resident_id, Schedule.at)
    return list(
        db.scalars(query.where(Schedule.resident_id == resident_id) if resident_id else query)
    )


def remove(db: Session, schedule_id: int) -> Schedule:
    if not (0 < schedule_id < 1 << 31 and (schedule := db.get(Schedule, schedule_id))):
        raise UserError(f"there is no schedule {schedule_id}; see `companion schedule list`")
    db.execute(delete(CheckIn).filter_by(schedule_id=schedule_id, outcome="due"))
    db.delete(schedule)
    return schedule


def set_away(db: Session, resident: Resident, until: str) -> None:
    """`until` is their last day away, as it was typed, or `none` for now that they are back."""
    today = resident.day(utc_now())
    day = None if until.strip().lower() == "none" else typed.coming_day(until, today)
    if day and not 0 <= (day - today).days <= MAX_DAYS_AWAY:
        raise UserError(f"the last day away must be from today to {MAX_DAYS_AWAY} days ahead")
    resident.away_until = day
    if day:
        waiting = update(CheckIn).filter_by(resident_id=resident.id, outcome="due")
        db.execute(waiting.values(outcome="away"))


def warnings(db: Session, resident: Resident) -> list[str]:
    """Of settings that are allowed, but probably not meant."""
    found = [
        f"the check-in at {one.at:%H:%M} is in {resident.name}'s quiet hours, and will not be made"
        for one in listed(db, resident.id)
        if is_quiet(resident, one.at)
    ]
    for other in residents.called(db, resident.name):
        if other is not resident:
            where = f", in {other.flat}," if other.flat else ""
            found.append(f"resident {other.id}{where} is also called {other.name}")
    return found


def check_ins(db: Session, since: datetime, resident_id: int | None = None) -> list[Occasion]:
    """Newest first, without any from a clock that was ahead."""
    query = select(*(getattr(CheckIn, name) for name in Occasion._fields))
    query = query.where(CheckIn.resident_id == resident_id) if resident_id else query
    query = query.where(CheckIn.due_at.between(since, utc_now() + FUTURE))
    return list(map(Occasion._make, db.execute(query.order_by(CheckIn.due_at.desc()))))
