"""When the companion speaks first, and what came of it. `care.check_ins` keeps the time."""

from datetime import datetime, time

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from companion_tools.errors import UserError
from companion_tools.store import plans, residents
from companion_tools.store.columns import utc_now
from companion_tools.store.homes import Home
from companion_tools.store.models import CheckIn, Resident, Schedule

EVERY_DAY = (0, 1, 2, 3, 4, 5, 6)


def add(
    db: Session,
    resident_id: int,
    plan: str,
    at: time,
    days: tuple[int, ...] | list[int] = EVERY_DAY,
    now: datetime | None = None,
) -> Schedule:
    resident = residents.get(db, resident_id)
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


def check_ins(db: Session, since: datetime, resident_id: int | None = None) -> list[CheckIn]:
    """Newest first."""
    query = select(CheckIn).where(CheckIn.due_at >= since).order_by(CheckIn.due_at.desc())
    return list(
        db.scalars(query.where(CheckIn.resident_id == resident_id) if resident_id else query)
    )
