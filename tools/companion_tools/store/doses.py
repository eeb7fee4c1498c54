"""A resident's recent doses: each reminder or question, and what they answered."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.language.en.medicines import ASKS_IF_TAKEN, UNNAMED, named_in
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Answer, Item, Occurrence

_TOGETHER = timedelta(seconds=1)  # one turn writes both the answer and its reminder's state


class Dose(NamedTuple):
    at: datetime  # of its reminder, or without one of the answer
    medicine: str
    reminded: bool
    answered_at: datetime | None = None
    choice: str = ""


def between(db: Session, resident_id: int, start: datetime, end: datetime) -> list[Dose]:
    """Return the doses that fell due or were asked about in this time, oldest first."""
    due = select(Occurrence).filter_by(resident_id=resident_id).join(Item)
    due = due.where(Occurrence.due_at.between(start, min(end, utc_now())))
    due = due.where((Item.dose != "") | (Item.asks == "tablets"))
    due = due.where(Occurrence.state.not_in(("waiting", "paused")))
    reminders = db.scalars(due.order_by(Occurrence.due_at)).all()
    found = {one.id: _of_reminder(one) for one in reminders}
    given = select(Answer).filter_by(resident_id=resident_id).where(Answer.at.between(start, end))
    unprompted = []
    for answer in db.scalars(given.order_by(Answer.at)):
        medicine = named_in(answer.question) or named_in(answer.topic)
        is_dose = medicine and ASKS_IF_TAKEN.search(answer.question)
        its = _its_reminder(answer, reminders)
        if its and (is_dose or answer.step == "reminder"):
            found[its.id] = found[its.id]._replace(answered_at=answer.at, choice=answer.choice)
        elif is_dose:
            unprompted.append(Dose(answer.at, medicine, False, answer.at, answer.choice))
    return sorted([*found.values(), *unprompted], key=lambda dose: dose.at)


def _of_reminder(one: Occurrence) -> Dose:
    dose = Dose(one.due_at, one.item.dose or UNNAMED, reminded=True)
    return dose._replace(answered_at=one.taken_at, choice="Yes") if one.taken_at else dose


def _its_reminder(answer: Answer, reminders: Sequence[Occurrence]) -> Occurrence | None:
    """Return the reminder that an answer is to: its conversation's, or one that awaited it."""
    awaiting = [
        one
        for one in reminders
        if answer.step == "reminder" and one.item.asks in ("tablets", "done") and one.answered_at
        if one.due_at <= answer.at < one.answered_at + _TOGETHER
    ]
    asked = [one for one in reminders if one.conversation_id == answer.conversation_id]
    soonest = min(awaiting, key=lambda one: one.answered_at or answer.at, default=None)
    return asked[-1] if asked else soonest
