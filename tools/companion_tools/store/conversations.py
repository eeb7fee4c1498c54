"""Conversations and their turns. The gateway picks the ids, so any write is safe to repeat."""

from datetime import datetime
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from companion_tools.store import clock, units
from companion_tools.store.columns import insert_once, upsert, utc_now
from companion_tools.store.models import ConversationRow, TurnRow


def begin(
    db: Session,
    conversation_id: str,
    unit_id: str,
    began_by: str,
    plan: str | None = None,
    at: datetime | None = None,
) -> None:
    insert_once(
        db,
        ConversationRow,
        id=conversation_id,
        unit_id=unit_id,
        resident_id=units.get(db, unit_id).resident_id,
        began_at=at or utc_now(),
        began_by=began_by,
        plan=plan,
    )


def change(db: Session, conversation_id: str, **fields: Any) -> None:
    db.execute(update(ConversationRow).filter_by(id=conversation_id).values(**fields))


def save_turn(db: Session, conversation_id: str, turn_id: str, **fields: Any) -> None:
    """Add a turn, or change the given fields of it, as when its verdict comes later."""
    if db.get(ConversationRow, conversation_id) is None:
        return  # the resident was erased while they talked
    values: dict[str, Any] = {"conversation_id": conversation_id, **fields}
    db.execute(
        upsert(db, TurnRow)
        .values(id=turn_id, **values)
        .on_conflict_do_update(index_elements=["id"], set_=values)
    )


def get(db: Session, conversation_id: str) -> ConversationRow | None:
    return db.get(ConversationRow, conversation_id)


def turns(db: Session, conversation_id: str) -> list[TurnRow]:
    query = select(TurnRow).where(TurnRow.conversation_id == conversation_id)
    return list(db.scalars(query.order_by(TurnRow.at, TurnRow.number)))


def latest(
    db: Session, unit_id: str, since: datetime, plan: str | None = None
) -> ConversationRow | None:
    """The newest conversation of the unit's present resident that had a plan, or had this one.

    If it has `progress`, it was cut off and can be resumed.
    """
    query = select(ConversationRow).where(
        ConversationRow.unit_id == unit_id,
        ConversationRow.resident_id == units.get(db, unit_id).resident_id,
        ConversationRow.began_at.between(since, utc_now() + clock.FUTURE),
        ConversationRow.plan == plan if plan else ConversationRow.plan.is_not(None),
    )
    return db.scalar(query.order_by(ConversationRow.began_at.desc()).limit(1))


def of_unit(db: Session, unit_id: str, before: datetime, limit: int) -> list[ConversationRow]:
    """Newest first."""
    query = select(ConversationRow).where(
        ConversationRow.unit_id == unit_id, ConversationRow.began_at <= before
    )
    return list(db.scalars(query.order_by(ConversationRow.began_at.desc()).limit(limit)))


def of_resident(db: Session, resident_id: int, limit: int) -> list[ConversationRow]:
    """Newest first."""
    query = select(ConversationRow).where(ConversationRow.resident_id == resident_id)
    return list(db.scalars(query.order_by(ConversationRow.began_at.desc()).limit(limit)))
