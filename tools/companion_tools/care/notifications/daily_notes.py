"""One line a day for the contacts who want it: how the day's first check-in went."""

from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.care.notifications import outbox
from companion_tools.store import agenda
from companion_tools.store.agenda import Occasion
from companion_tools.store.models import Contact, Resident
from companion_tools.store.profiles import ContactProfile

NEWS_FOR = timedelta(hours=3)  # from the check-in
# One that was missed says nothing about the resident.
_NEWS = {
    "answered": "answered at {at}",
    "declined": "stopped the {at} check-in without answering",
    "unanswered": "did not answer the {at} check-in",
}


def post_due(db: Session, now: datetime) -> None:
    query = select(Contact, Resident).join(Resident).filter_by(moved_out_at=None)
    wanting = db.execute(query.where(Contact.daily_note)).all()
    recent = agenda.occasions(db, now - NEWS_FOR) if wanting else []
    first = {one.resident_id: one for one in recent if one.state in _NEWS}
    for contact, resident in wanting:
        if (one := first.get(resident.id)) and contact.noted_on != resident.day(one.due_at):
            contact.noted_on, note = resident.day(one.due_at), _note(resident, one)
            to = [ContactProfile(contact.id, contact.name, contact.url)]
            outbox.post(
                db, f"note/{contact.id}/{contact.noted_on}", to, note, f"{note}.", now, resident.id
            )


def _note(resident: Resident, check_in: Occasion) -> str:
    at = (check_in.answered_at or check_in.due_at).astimezone(resident.zone)
    return f"{resident.name} " + _NEWS[check_in.state].format(at=f"{at.hour}:{at:%M}")
