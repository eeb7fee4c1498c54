"""Recognising two agenda items as one dose, so that it is never invited twice."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.language.en.medicines import is_same, to_be_taken
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Item, Occurrence


def is_same_dose(item: Item, other: Item) -> bool:
    """Return whether two items are for one medicine. Two that name none must be worded alike."""
    unnamed = not (to_be_taken(item.text) and to_be_taken(other.text))
    if unnamed and item.kind == other.kind == "care_reminder":
        return bool(item.dose) and item.text == other.text
    return bool(item.dose) and is_same(item.dose, other.dose)


def replaces_a_dose(db: Session, item: Item) -> bool:
    """Return whether the item was typed in place of one whose dose was invited today."""
    theirs = (
        select(Item).filter_by(resident_id=item.resident.id).where(Item.removed_at.is_not(None))
    )
    given = theirs.join(Occurrence).filter_by(day=item.resident.day(utc_now()), invited=True)
    replaced = db.scalars(given.where(Occurrence.due_at <= item.added_at))
    return any(is_same_dose(item, other) for other in replaced)
