"""Keeping the answers that steps record, and telling staff of those that the plan names."""

from datetime import datetime, timedelta
from itertools import count
from zoneinfo import ZoneInfo

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.care.help import calls
from companion_tools.language.en import contact_messages
from companion_tools.store import residents
from companion_tools.store.columns import conflict_insert, utc_now
from companion_tools.store.models import Answer, Resident


def record(
    db: Session,
    resident_id: int | None,
    unit_id: str,
    at: datetime,
    tell_after: int,
    band: str = "",
    **fields: object,
) -> None:
    """Store an answer or a score, replacing any earlier one, and tell staff if it keeps recurring.

    They are told after each `tell_after` days running, and never if that is 0. A score that is
    finished after a break is told again only if it has moved to another `band`.
    """
    if resident_id and db.get(Resident, resident_id) is None:
        return  # they were erased while this waited
    day = at.astimezone(ZoneInfo(residents.zone_name(db, resident_id))).date()
    values = {"resident_id": resident_id, "unit_id": unit_id, "at": at, "day": day, **fields}
    values["position"] = None  # an upsert does not apply the column's `onupdate`
    keep = conflict_insert(db, Answer).values(values)
    keep = keep.on_conflict_do_update(index_elements=["conversation_id", "step"], set_=values)
    answer = db.scalars(keep.returning(Answer).execution_options(populate_existing=True)).one()
    if tell_after and (days := _days_running(db, answer)) % tell_after == 0:
        detail = contact_messages.worrying_answer(answer.wording, answer.question, days)
        key = f"{unit_id}/answer-{answer.conversation_id}-{answer.step}{band}"
        calls.record(db, resident_id, unit_id, "answer", key, utc_now(), detail, happened_at=at)


def _days_running(db: Session, answer: Answer) -> int:
    """Return on how many days running the resident gave this choice, or any worrying number."""
    if not answer.resident_id:
        return 1
    alike = select(Answer.day).filter_by(resident_id=answer.resident_id, topic=answer.topic)
    same = Answer.choice == answer.choice
    if answer.number is not None:
        same = Answer.worrying & Answer.number.is_not(None)
    days = set(db.scalars(alike.where(same)))
    return next(back for back in count(1) if answer.day - timedelta(back) not in days)
