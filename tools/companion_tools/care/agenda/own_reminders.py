"""Adding and changing the reminders and timers that a resident sets by voice."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from companion_tools.care.agenda import items, same_dose
from companion_tools.care.agenda.policies import POLICIES
from companion_tools.language.en.medicines import to_be_taken
from companion_tools.store import agenda, residents
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Item, Occurrence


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
    first = items.add_once(db, item, POLICIES[kind].of_dose(to_be_taken(text)), due_at)
    if item.dose and first.day == resident.day(utc_now()):
        db.flush()
        first.invited = same_dose.replaces_a_dose(db, item)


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
    items.set_policy(item, POLICIES[item.kind].of_dose(to_be_taken(item.text)))
    its, now = Occurrence.item_id == item.id, utc_now()
    if due_at:
        item.first_day = item.resident.day(due_at)
        unspoken = Occurrence.state.in_((*agenda.AHEAD, *agenda.LIVE)) & ~agenda.SPENT
        db.execute(delete(Occurrence).where(its, unspoken))
    if agenda.repeats(item):
        agenda.reschedule(db, item, now)
    elif due_at:
        invited = db.scalar(select(Occurrence.id).where(its, Occurrence.invited).limit(1))
        items.end_occurrences(db, its)
        moved = agenda.add_occurrence(db, item, due_at)
        moved.invited = bool(invited)
        if paused_at:
            moved.state, moved.try_at = "paused", paused_at
