"""The answers that steps have recorded. `care.answers` tells staff of them."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.store.models import Answer, TurnRow


class Given(NamedTuple):
    resident_id: int
    conversation_id: str
    at: datetime
    topic: str
    question: str
    choice: str
    wording: str
    worrying: bool
    words: str | None  # their own, until the transcript expires


def since(
    db: Session, start: datetime, resident_id: int | None = None, topics: Collection[str] = ()
) -> list[Given]:
    """Oldest first."""
    columns = [getattr(Answer, name) for name in Given._fields[:-1]]
    query = select(*columns, TurnRow.heard).outerjoin(TurnRow, TurnRow.id == Answer.turn_id)
    query = query.where(Answer.resident_id == resident_id) if resident_id else query
    query = query.where(Answer.topic.in_(topics)) if topics else query
    return list(map(Given._make, db.execute(query.where(Answer.at >= start).order_by(Answer.at))))
