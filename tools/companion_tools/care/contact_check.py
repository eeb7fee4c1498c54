"""Proving that a contact can be reached, which is what puts the help control on a unit."""

from companion_tools.care import notify
from companion_tools.errors import UserError
from companion_tools.store import contacts, residents
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store


def send_test(store: Store, contact_id: int) -> str:
    """Send a test message, and return the contact's name. Raises UserError if it failed."""
    with store.read() as db:
        contact = contacts.get(db, contact_id)
        purpose = (
            f"if {residents.get(db, contact.resident_id).name} asks for help"
            if contact.resident_id
            else "if a unit needs attention"
        )
    body = f"This is only a test, and nothing is wrong. You will be told this way {purpose}."
    if notify.send(contact.url, "A test from Companion", body, urgent=True) != "taken":
        raise UserError(
            f"the test did not reach {contact.name} ({notify.masked(contact.url)}): the service"
            " refused it or did not answer; check the URL, and that this machine can reach it"
        )
    with store.write() as db:
        contacts.get(db, contact_id).tested_at = utc_now()
    return contact.name
