"""Setting a contact's options from a command or a form, and saying what they are."""
# All text in this file is for staff.

import re

from sqlalchemy.orm import Session

from companion_tools.care.channels import accounts
from companion_tools.errors import UserError
from companion_tools.store import contacts, duty_hours, residents
from companion_tools.store.models import Contact

MAX_DELAY_MIN = 30
TICKS = ("alerts", "daily_note", "named")  # which only a resident's own contact has a choice of
TYPED = ("hours", "delay", "ring")


def change(
    db: Session,
    contact: Contact,
    hours: str | None = None,
    delay: str | None = None,
    ring: str | None = None,
    **ticks: bool | None,
) -> str:
    """Set the options that are not None, and return what has changed, in words for the log."""
    before, hers = _in_words(contact), contact.resident_id
    zone = residents.get(db, hers).time_zone if hers else residents.usual_zone(db)
    if hours is not None:
        contact.hours = duty_hours.from_typed(hours, zone)
    if delay is not None:
        contact.delay_min = _minutes(delay)
    if ring is not None and ring.strip() != as_typed(contact)["ring"]:
        if hers and ring.strip().lower() != "none":
            raise UserError("only a staff contact can be rung")
        number = accounts.number_to_ring(ring, zone or "UTC")
        for other in contacts.listed(db, None):
            if number and other.ring == number and other is not contact:
                raise UserError(
                    f"{other.name} is already rung on that number; make a shared telephone a"
                    " contact of its own"
                )
        contact.ring = number
    for name, ticked in ticks.items():
        if ticked is None or ticked == getattr(contact, name):
            continue
        if not hers:
            raise UserError(f"{name.replace('_', ' ')} is a choice only for a resident's contact")
        setattr(contact, name, ticked)
    return ", ".join(words for words in _in_words(contact) if words not in before)


def as_typed(contact: Contact) -> dict[str, str]:
    """Return the options as a form has them."""
    ticks = {name: "on" * getattr(contact, name) for name in TICKS}
    ring = accounts.address(contact.ring) or ""
    return ticks | {"hours": contact.hours, "delay": str(contact.delay_min or ""), "ring": ring}


def _minutes(text: str) -> int:
    found = re.fullmatch(r"([0-9]{1,2}) ?(?:m|mins?|minutes?)?|none|", text.strip().lower())
    if not found or int(found[1] or 0) > MAX_DELAY_MIN:
        raise UserError(f"a delay must be whole minutes from 0 to {MAX_DELAY_MIN}, not {text!r}")
    return int(found[1] or 0)


def _in_words(contact: Contact) -> list[str]:
    return [
        f"on duty {contact.hours or 'always'}",
        f"told after {contact.delay_min} min" if contact.delay_min else "told at once",
        f"rung on {accounts.address(contact.ring)}" if contact.ring else "not rung",
        "takes alerts" if contact.alerts else "takes no alerts",
        "has the daily note" if contact.daily_note else "has no daily note",
        "named by the resident" if contact.named else "no longer named by the resident",
    ]
