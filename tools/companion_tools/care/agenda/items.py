"""Adding, changing and removing agenda items, and recognising two of them as one dose."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from companion_tools.care.agenda.policies import POLICIES, Policy
from companion_tools.errors import UserError
from companion_tools.language.en.medicines import is_same, to_be_taken
from companion_tools.store import agenda, residents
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


def add_own(
    db: Session,
    resident_id: int,
    key: str,
    kind: str,
    text: str,
    due_at: datetime,
    days: Sequence[int] = (),
    **columns: Any,
) -> None:
    """Add a reminder or timer that a resident set. A turn that is heard again replaces its own."""
    if earlier := db.scalar(select(Item).filter_by(key=key)):
        if db.scalar(select(Occurrence.id).filter_by(item_id=earlier.id).where(agenda.SPENT)):
            return
        db.execute(delete(Item).filter_by(id=earlier.id))
    resident = residents.get(db, resident_id)
    item = Item(resident=resident, key=key, kind=kind, text=text, days=list(days), **columns)
    first = add_once(db, item, POLICIES[kind].of_dose(to_be_taken(text)), due_at)
    if item.dose and first.day == resident.day(utc_now()):
        db.flush()
        first.invited = replaces_a_dose(db, item)


def edit_own(
    db: Session,
    item: Item,
    due_at: datetime | None = None,
    paused_at: datetime | None = None,
    **columns: Any,
) -> None:
    """Change a resident's reminder or timer, without letting a dose be invited twice."""
    for name, value in columns.items():
        setattr(item, name, value)
    set_policy(item, POLICIES[item.kind].of_dose(to_be_taken(item.text)))
    its, now = Occurrence.item_id == item.id, utc_now()
    if due_at:
        item.first_day = item.resident.day(due_at)
        unspoken = Occurrence.state.in_((*agenda.AHEAD, *agenda.LIVE)) & ~agenda.SPENT
        db.execute(delete(Occurrence).where(its, unspoken))
    if agenda.repeats(item):
        agenda.reschedule(db, item, now)
    elif due_at:
        invited = db.scalar(select(Occurrence.id).where(its, Occurrence.invited).limit(1))
        end_occurrences(db, its)
        moved = agenda.add_occurrence(db, item, due_at)
        moved.invited = bool(invited)
        if paused_at:
            moved.state, moved.try_at = "paused", paused_at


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


def is_same_dose(item: Item, other: Item) -> bool:
    """Return whether two items are for one medicine. Two that name none must be worded alike."""
    unnamed = not (to_be_taken(item.text) and to_be_taken(other.text))
    if unnamed and item.kind == other.kind == "care_reminder":
        return bool(item.dose) and item.text == other.text
    return bool(item.dose) and is_same(item.dose, other.dose)


def replaces_a_dose(db: Session, item: Item) -> bool:
    """Return whether the item was typed in place of one whose dose was invited today."""
    theirs = select(Item).where(Item.resident_id == item.resident.id, Item.removed_at.is_not(None))
    given = theirs.join(Occurrence).filter_by(day=item.resident.day(utc_now()), invited=True)
    replaced = db.scalars(given.where(Occurrence.due_at <= item.added_at))
    return any(is_same_dose(item, other) for other in replaced)
