"""One line a day for the contacts who want it: how the day's first check-in went."""

from datetime import date, datetime, timedelta

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from companion_tools.care import notify
from companion_tools.store import schedules
from companion_tools.store.database import Store
from companion_tools.store.models import Contact, Resident
from companion_tools.store.schedules import Occasion

TRIED_FOR = timedelta(hours=3)  # from the check-in, if a contact's service fails
# One that was missed says nothing about the resident.
_NEWS = {
    "answered": "answered at {at}",
    "declined": "stopped the {at} check-in without answering",
    "unanswered": "did not answer the {at} check-in",
}


def send_due(store: Store, now: datetime) -> None:
    with store.read() as db:
        notes = _due(db, now)
    for contact, day, note in notes:
        if _mark(store, contact.id, contact.noted_on, day):
            sent = notify.send_each(notify.addresses(contact.url), note, f"{note}.", urgent=False)
            if not {"taken", "timed out"} & set(sent):  # one that timed out may have arrived
                _mark(store, contact.id, day, contact.noted_on)


def _due(db: Session, now: datetime) -> list[tuple[Contact, date, str]]:
    wanting = db.execute(select(Contact, Resident).join(Resident).where(Contact.daily_note)).all()
    recent = schedules.check_ins(db, now - TRIED_FOR) if wanting else []
    first = {one.resident_id: one for one in recent if one.outcome in _NEWS}
    return [
        (contact, resident.day(one.due_at), _note(resident, one))
        for contact, resident in wanting
        if (one := first.get(resident.id)) and contact.noted_on != resident.day(one.due_at)
    ]


def _note(resident: Resident, check_in: Occasion) -> str:
    at = (check_in.answered_at or check_in.due_at).astimezone(resident.zone)
    return f"{resident.name} " + _NEWS[check_in.outcome].format(at=f"{at.hour}:{at:%M}")


def _mark(store: Store, contact_id: int, before: date | None, after: date | None) -> bool:
    """Of several gateways that try, one gets True."""
    change = update(Contact).filter_by(id=contact_id, noted_on=before).values(noted_on=after)
    with store.write() as db:
        return db.scalar(change.returning(Contact.id)) is not None
