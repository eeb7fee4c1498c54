"""The forms for contacts, which are the same for a resident's and for the staff's."""

from sqlalchemy.orm import Session

from companion_tools.care.channels import notify
from companion_tools.care.notifications import contact_check
from companion_tools.dashboard import forms
from companion_tools.dashboard.forms import Fields, FormResult
from companion_tools.errors import UserError
from companion_tools.store import contacts, residents
from companion_tools.store.database import Store
from companion_tools.store.models import Action, Contact, Operator
from companion_tools.store.operators import ADMINISTRATOR


def listed(db: Session, resident_id: int | None) -> list[tuple[Contact, str, str]]:
    """Return each contact, with as much of the address as may be shown, and their status."""
    return [
        (one, notify.masked(one.url), contact_check.status(db, one))
        for one in contacts.listed(db, resident_id)
    ]


def add(db: Session, resident_id: int | None, form: Fields, me: Operator) -> str:
    zone = residents.zone_name(db, resident_id)
    url = notify.from_typed(form["url"], zone, urls=me.role == ADMINISTRATOR)
    options = bool(form["alerts"]), bool(form["daily_note"])
    return f"added the contact {contacts.add(db, resident_id, form['name'], url, *options).name}"


def remove(db: Session, resident_id: int | None, form: Fields, me: Operator) -> str:
    contact = forms.chosen(contacts.listed(db, resident_id), form)
    return f"removed the contact {contacts.remove(db, contact.id).name}"


def test(store: Store, resident_id: int | None, form: Fields, me: Operator) -> FormResult:
    """Log a test, and then send it outside any transaction, since that may take half a minute."""
    chosen: list[Contact] = []  # stays empty if this form was sent before

    def begin(db: Session) -> tuple[int | None, str]:
        chosen.append(forms.chosen(contacts.listed(db, resident_id), form))
        return resident_id, f"tried to send {chosen[0].name} a test"

    outcome = forms.attempt(store, me, "test-contact", form, begin)
    if outcome.errors or not chosen:
        return outcome
    try:
        done = contact_check.send_test(store, chosen[0].id)
    except UserError as error:
        return forms.refusal("test-contact", form, error)
    with store.write() as db:
        db.get_one(Action, outcome.action_id).what = done
    return outcome
