"""Changes to an agenda item of any kind: adding, snoozing, pausing and removing it."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from companion_tools.care.agenda.policies import Policy
from companion_tools.errors import UserError
from companion_tools.store import agenda
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Item, Occurrence, Resident

MAX_SNOOZE = timedelta(hours=4)


def add_once(db: Session, item: Item, policy: Policy, due_at: datetime) -> Occurrence:
    """Add an item that falls due at this instant, and after it on any `days` that it has."""
    local = due_at.astimezone(item.resident.zone)
    item.at, item.first_day = item.at or local.time(), local.date()
    item.weeks = item.weeks or int(bool(item.days))
    set_policy(item, policy)
    db.add(item)
    return agenda.add_occurrence(db, item, due_at.astimezone(UTC))


def snooze(db: Session, one: Occurrence, length: timedelta, now: datetime) -> datetime:
    """Delay a reminder or a message, and return when it will be spoken."""
    if not timedelta(0) <= length <= MAX_SNOOZE:
        raise UserError(f"a snooze lasts from 0 to {MAX_SNOOZE // timedelta(minutes=1)} minutes")
    if one.state == "waiting":
        one.due_at += length
        return one.due_at
    one.state, one.try_at = "due", now + length
    one.late_at = one.try_at + timedelta(seconds=one.item.window_s)
    return one.try_at


def remove_all(db: Session, which: ColumnElement[bool]) -> None:
    """Stop the items that meet a condition."""
    end_occurrences(db, Occurrence.item_id.in_(select(Item.id).where(which)))
    db.execute(update(Item).where(which, Item.removed_at.is_(None)).values(removed_at=utc_now()))


def suspend(db: Session, resident: Resident) -> None:
    """End what is under way for a resident, and pause all that is to come until `resume`."""
    theirs = Occurrence.resident_id == resident.id
    unspoken = update(Occurrence).where(theirs, ~agenda.SPENT).filter_by(state="due")
    db.execute(unspoken.values(state="paused", try_at=None, on_screen=False))
    end_occurrences(db, theirs & Occurrence.state.not_in(agenda.AHEAD))
    db.execute(update(Occurrence).where(theirs, Occurrence.untold).values(untold=False))
    db.execute(update(Occurrence).where(theirs).filter_by(state="waiting").values(state="paused"))


def resume(db: Session, resident: Resident) -> None:
    """Undo `suspend`. What fell due meanwhile is not spoken."""
    paused, now = {"resident_id": resident.id, "state": "paused", "try_at": None}, utc_now()
    for one in db.scalars(select(Occurrence).filter_by(**paused)).all():
        if one.late_at and one.due_at <= now:  # it was waiting for a unit, or in quiet hours
            one.state, one.try_at = "due" if one.late_at > now else "away", now
            continue
        one.state = "waiting" if one.due_at > now or agenda.repeats(one.item) else "away"
        if agenda.repeats(one.item):
            agenda.reschedule(db, one.item, now)


def end_occurrences(db: Session, these: ColumnElement[bool]) -> None:
    """Delete the occurrences that are still to come, and end those that are under way."""
    unspoken = (Occurrence.times_spoken == 0) & ~Occurrence.invited
    coming, live = Occurrence.state.in_(agenda.AHEAD), Occurrence.state.in_(agenda.LIVE)
    db.execute(delete(Occurrence).where(these, coming | live & unspoken))
    db.execute(update(Occurrence).where(these, live).values(state="unanswered"))
    db.execute(update(Occurrence).where(these, Occurrence.on_screen).values(on_screen=False))


def set_policy(item: Item, policy: Policy) -> None:
    for name, value in policy._asdict().items():
        setattr(item, name, value)
