"""Contacts: the people who are told when a resident needs help, or a unit has a fault."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.errors import UserError
from companion_tools.store import removals
from companion_tools.store.columns import added, numbered
from companion_tools.store.models import Contact
from companion_tools.store.typed import line

MAX_CONTACTS = 20  # for one resident, or for the operators


def add(
    db: Session,
    resident_id: int | None,
    name: str,
    url: str,
    alerts: bool = False,
    daily_note: bool = False,
) -> Contact:
    """Add a resident's contact, or with None the staff's. The caller has checked the URL."""
    others = listed(db, resident_id)
    if len(others) >= MAX_CONTACTS:
        raise UserError(f"there are already {MAX_CONTACTS} contacts; remove one first")
    for other in others:
        if other.url == url:
            raise UserError(f"contact {other.id}, {other.name}, already has that address")
    name = line(name, "a contact's name", 80)
    if daily_note and not resident_id:
        raise UserError("a daily note is about one resident, so add it to a contact of theirs")
    options = {"alerts": alerts or not resident_id, "daily_note": daily_note}
    return added(db, Contact(resident_id=resident_id, name=name, url=url, **options))


def get(db: Session, contact_id: int) -> Contact:
    if contact := numbered(db, Contact, contact_id):
        return contact
    raise UserError(f"there is no contact {contact_id}; see `companion contact list`")


def listed(db: Session, resident_id: int | None) -> list[Contact]:
    """Return a resident's contacts, or with None the staff's."""
    query = select(Contact).where(Contact.resident_id == resident_id).order_by(Contact.id)
    return list(db.scalars(query))


def remove(db: Session, contact_id: int) -> Contact:
    contact = get(db, contact_id)
    removals.remove(db, contact)
    return contact
