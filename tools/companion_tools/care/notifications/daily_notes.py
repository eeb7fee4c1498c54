"""The daily note for contacts who want it, which says how the day's first check-in went."""

from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.care.notifications import outbox
from companion_tools.language.en.contact_messages import DAILY_NOTES
from companion_tools.store import agenda
from companion_tools.store.models import Contact, Resident
from companion_tools.store.profiles import ContactProfile

NEWS_FOR = timedelta(hours=3)  # from the check-in


def post_due(db: Session, now: datetime) -> None:
    query = select(Contact, Resident).join(Resident).filter_by(moved_out_at=None)
    wanting = db.execute(query.where(Contact.daily_note)).all()
    recent = agenda.occasions(db, now - NEWS_FOR) if wanting else []
    first = {one.resident_id: one for one in recent if one.state in DAILY_NOTES}
    for contact, resident in wanting:
        if (one := first.get(resident.id)) and contact.noted_on != resident.day(one.due_at):
            contact.noted_on = resident.day(one.due_at)
            at = (one.answered_at or one.due_at).astimezone(resident.zone)
            note = DAILY_NOTES[one.state].format(name=resident.name, at=at)
            topic = f"note/{contact.id}/{contact.noted_on}"
            to = [ContactProfile(contact.id, contact.name, contact.url)]
            outbox.post(db, topic, to, note, f"{note}.", now, resident.id)
