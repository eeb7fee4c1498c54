"""The forms for contacts, which are the same for a resident's and for the staff's."""

from sqlalchemy.orm import Session

from companion_tools.care import contact_check, notify
from companion_tools.dashboard import forms
from companion_tools.dashboard.forms import Fields, Outcome
from companion_tools.errors import UserError
from companion_tools.store import contacts, residents
from companion_tools.store.database import Store
from companion_tools.store.models import Contact, Operator
from companion_tools.store.operators import ADMINISTRATOR


def listed(db: Session, resident_id: int | None) -> list[tuple[Contact, str, str]]:
    """Return each contact, with as much of the address as may be shown, and their standing."""
    return [
        (one, notify.masked(one.url), contact_check.standing(db, one))
        for one in contacts.listed(db, resident_id)
    ]


def add(db: Session, resident_id: int | None, form: Fields, me: Operator) -> str:
    zone = residents.zone_name(db, resident_id)
    url = notify.from_typed(form["url"], zone, urls=me.role == ADMINISTRATOR)
    wishes = bool(form["alerts"]), bool(form["daily_note"])
    return f"added the contact {contacts.add(db, resident_id, form['name'], url, *wishes).name}"


def remove(db: Session, resident_id: int | None, form: Fields, me: Operator) -> str:
    contact = forms.chosen(contacts.listed(db, resident_id), form)
    return f"removed the contact {contacts.remove(db, contact.id).name}"


def test(store: Store, resident_id: int | None, form: Fields, me: Operator) -> Outcome:
    """Outside any transaction, since a service may take half a minute."""
    try:
        with store.read() as db:
            contact = forms.chosen(contacts.listed(db, resident_id), form)
        done = contact_check.send_test(store, contact.id)
    except UserError as error:
        return forms.refusal("test-contact", form, error)
    return forms.attempt(store, me, "test-contact", form, lambda _: (resident_id, done))
