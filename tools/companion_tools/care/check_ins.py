"""Scheduled check-ins. Each is offered to one unit, once, however many gateways there are.

A check-in is `due`, then `asked` once a gateway has claimed it, and ends as `answered` or
`unanswered`. It is `missed` if no unit could take it in time, and `quiet` in quiet hours.
"""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from companion_tools.plans.format import parse_plan
from companion_tools.store import plans, units
from companion_tools.store.columns import insert_once, utc_now
from companion_tools.store.models import CheckIn, Resident, Schedule
from companion_tools.store.schedules import is_quiet

GRACE = timedelta(minutes=30)  # for a unit that is offline, muted or in a conversation
ABANDONED = timedelta(hours=1)  # the gateway that claimed it never reported back


def keep_time(db: Session, now: datetime) -> None:
    """Open the check-ins whose time has come, and close those whose time has gone."""
    come = select(Schedule).where(Schedule.next_at <= now)
    for schedule in db.scalars(come.with_for_update(of=Schedule, skip_locked=True)).all():
        while schedule.next_at <= now:
            insert_once(
                db,
                CheckIn,
                resident_id=schedule.resident_id,
                schedule_id=schedule.id,
                day=schedule.next_day,
                due_at=schedule.next_at,
                plan=schedule.plan,
                outcome="quiet" if _is_quiet(schedule.resident, schedule.next_at) else "due",
            )
            schedule.move_past(schedule.next_at)
    for waiting, limit, outcome in (("due", GRACE, "missed"), ("asked", ABANDONED, "unanswered")):
        late = select(CheckIn).where(CheckIn.outcome == waiting, CheckIn.due_at < now - limit)
        for check_in in db.scalars(late.with_for_update(skip_locked=True)):
            check_in.outcome = outcome


def _is_quiet(resident: Resident, at: datetime) -> bool:
    return is_quiet(resident, at.astimezone(resident.zone).time())


def claim_due(
    db: Session, unit_ids: Collection[str], now: datetime | None = None, held: Collection[str] = ()
) -> list[CheckIn]:
    """Claim what these connected, idle units should begin now: at most one check-in each.

    Those that are `held`, as their residents wait for help, take only reminders.
    """
    now = now or utc_now()
    keep_time(db, now)
    query = select(CheckIn).where(CheckIn.outcome == "due").order_by(CheckIn.due_at)
    due = db.scalars(query.with_for_update(skip_locked=True)).all()
    if not due:
        return []
    free = {
        unit.resident.id: unit.id
        for unit in units.listed(db, unit_ids)
        if unit.resident and not _is_quiet(unit.resident, now)
    }
    claimed = []
    for check_in in due:
        if free.get(check_in.resident_id) in held and not _is_reminder(db, check_in.plan):
            continue
        if unit_id := free.pop(check_in.resident_id, None):
            check_in.outcome, check_in.unit_id = "asked", unit_id
            claimed.append(check_in)
    return claimed


def _is_reminder(db: Session, plan: str) -> bool:
    return parse_plan(plans.get(db, plan).text, plan).is_reminder


def release(db: Session, check_in_id: int) -> None:
    """The unit did not accept, so nothing was said and the check-in may be claimed again."""
    asked = update(CheckIn).filter_by(id=check_in_id, outcome="asked")
    db.execute(asked.values(outcome="due", unit_id=None))


def record(
    db: Session, check_in_id: int, answered: bool, conversation_id: str | None = None
) -> None:
    """Note what came of it. Once answered, it stays so."""
    db.execute(
        update(CheckIn)
        .where(CheckIn.id == check_in_id, CheckIn.outcome != "answered")
        .values(outcome="answered" if answered else "unanswered", conversation_id=conversation_id)
    )
