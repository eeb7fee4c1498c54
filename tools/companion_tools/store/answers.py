"""Reading the answers that plans have recorded. `care.help.worrying_answers` writes them."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.language.en.plan_wording import UNCLEAR
from companion_tools.store.models import Answer, TurnRow


class RecordedAnswer(NamedTuple):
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
    db: Session, start: datetime, *resident_ids: int, topics: Collection[str] = ()
) -> list[RecordedAnswer]:
    """Return these residents' answers, oldest first."""
    columns = [getattr(Answer, name) for name in RecordedAnswer._fields[:-1]]
    query = select(*columns, TurnRow.heard).outerjoin(TurnRow, TurnRow.id == Answer.turn_id)
    # For many residents the index on time is quicker, and the sum keeps SQLite from the other.
    whose = Answer.resident_id + 0 if resident_ids[1:] else Answer.resident_id
    query = query.where(whose.in_(resident_ids))
    query = query.where(Answer.topic.in_(topics)) if topics else query
    query = query.where(Answer.at >= start).order_by(Answer.at)
    return list(map(RecordedAnswer._make, db.execute(query)))


def worrying_since(db: Session, start: datetime) -> list[tuple[int, datetime]]:
    """Return the resident and the time of each worrying answer."""
    query = select(Answer.resident_id, Answer.at).where(Answer.worrying, Answer.at >= start)
    return [(resident_id, at) for resident_id, at in db.execute(query) if resident_id]


def own_words(db: Session, answers: Iterable[Answer]) -> dict[int, str]:
    """Return the text of those that are in their own words, by id, unless it has been erased."""
    turn_ids = {
        one.id: [*(one.earlier_turn_ids or ()), one.turn_id]
        for one in answers
        if one.kind == "words" and one.choice != UNCLEAR
    }
    wanted = TurnRow.id.in_([turn_id for ids in turn_ids.values() for turn_id in ids])
    heard = dict(db.execute(select(TurnRow.id, TurnRow.heard).where(wanted)).all())
    words = {key: " ".join(filter(None, map(heard.get, ids))) for key, ids in turn_ids.items()}
    return {key: text for key, text in words.items() if text}
