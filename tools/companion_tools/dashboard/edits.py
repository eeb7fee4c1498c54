"""The forms of a resident's page, by name. Those for contacts also serve the staff's page."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import TypeVar

from fastapi import HTTPException
from sqlalchemy.orm import Session

from companion_tools.care.agenda import descriptions, scheduling
from companion_tools.care.channels import notify
from companion_tools.care.notifications import contact_check, contact_options
from companion_tools.care.records import leaving
from companion_tools.dashboard.forms import Fields, FormResult, Visit
from companion_tools.errors import FieldsError, UserError
from companion_tools.store import agenda, contacts, memories, operators, residents, typed, units
from companion_tools.store.models import Action, Contact, Item
from companion_tools.store.operators import ADMINISTRATOR

Whose = TypeVar("Whose", bound=int | None)  # a resident's number, or None for the staff
Edit = Callable[[Session, Whose, Visit], str]  # it returns its entry for the log


def apply(visit: Visit, edits: Mapping[str, Edit[Whose]], name: str, whose: Whose) -> FormResult:
    if name == "test-contact":
        return _test_contact(visit, whose)
    if name not in edits:
        raise HTTPException(404)
    outcome = visit.attempt(name, lambda db: (whose, edits[name](db, whose, visit)))
    if name in ("edit-schedule", "edit-contact"):  # each row has its own form
        outcome.form += f"-{visit.form['id']}"
    return outcome


def _save_settings(db: Session, resident_id: int, visit: Visit) -> str:
    form = visit.form
    # Only what was edited: the resident may have said "louder" since the page was opened.
    sent = {name: form[name] for name in residents.TYPED if name in form}
    edited = {name: text for name, text in sent.items() if text != form.get(f"was_{name}")}
    mistakes = _overtaken(residents.as_typed(residents.get(db, resident_id)), edited, form)
    try:
        settings = residents.from_typed(db, **edited)
    except FieldsError as error:
        mistakes |= error.mistakes
    if mistakes:
        raise FieldsError(mistakes)
    residents.change(db, resident_id, **settings)
    names = ", ".join(name.removesuffix("_ms").replace("_", " ") for name in edited)
    return f"saved the settings, with a change to {names or 'none'}"


def _overtaken(stored: Fields, edited: Fields, form: Fields) -> dict[str, str]:
    """Return a mistake for each edited field that somebody else has changed meanwhile.

    The form learns what is stored now, so that saving it again goes through.
    """
    found = {}
    for name, text in edited.items():
        was = form.get(f"was_{name}", stored[name])
        if stored[name].split() not in (was.split(), text.split()):
            form[f"was_{name}"] = stored[name]
            found[name] = (
                f"somebody has changed the {name.replace('_', ' ')} since you opened this page, to"
                f" “{' '.join(stored[name].split())}”; save again to replace that with yours"
            )
    return found


def _save_way_in(db: Session, resident_id: int, visit: Visit) -> str:
    return residents.set_way_in(residents.get(db, resident_id), visit.form["way_in"])


def _set_away(db: Session, resident_id: int, visit: Visit) -> str:
    resident = residents.get(db, resident_id)
    scheduling.set_away(db, resident, visit.form["until"])
    if resident.away_until:
        back = resident.away_until + timedelta(1)
        return f"paused the check-ins; they begin again on {back:%A %d %B}"
    return "began the check-ins again"


def _move_out(db: Session, resident_id: int, visit: Visit) -> str:
    return f"moved them out. {leaving.move_out(db, residents.get(db, resident_id))}"


def _move_back(db: Session, resident_id: int, visit: Visit) -> str:
    return f"undid the move. {leaving.move_back(db, residents.get(db, resident_id))}"


def _assign_unit(db: Session, resident_id: int, visit: Visit) -> str:
    units.give(db, visit.form["unit"], residents.get(db, resident_id).id)
    return f"gave them unit {visit.form['unit']}"


def _unassign_unit(db: Session, resident_id: int, visit: Visit) -> str:
    unit = visit.chosen(units.of_resident(db, resident_id))
    units.assign(db, unit.id, None)
    return f"took back unit {unit.id}"


def _resume_doses(db: Session, resident_id: int, visit: Visit) -> str:
    resident = residents.get(db, resident_id)
    db.refresh(resident, with_for_update={"key_share": True})
    if not resident.doses_held_at:
        raise UserError("their doses have already been resumed")
    if visit.form["since"] != resident.doses_held_at.isoformat():
        raise UserError(
            "there has been a new sign of an overdose, so doses are still held; look again"
        )
    resident.doses_held_at = None
    return "resumed their doses"


def _days(form: Fields) -> list[int]:
    return typed.weekdays(form["days"]) if form["days"] else []


def _named(item: Item) -> str:
    """Return an item's name for the log, which keeps no reminder's words."""
    return f"{item.plan or 'a reminder'} at {item.at:%H:%M}"


def _add_schedule(db: Session, resident_id: int, visit: Visit) -> str:
    at, plan = typed.clock_time(visit.form["at"]), visit.form["plan"]
    added = scheduling.add_check_in(db, resident_id, plan, at, days=_days(visit.form))
    return f"scheduled {_named(added)}. {descriptions.outlook(db, added)}"


def _add_reminder(db: Session, resident_id: int, visit: Visit) -> str:
    form = visit.form
    what = form["words"], form["question"], typed.clock_time(form["at"])
    added = scheduling.add_reminder(db, resident_id, *what, days=_days(form))
    return f"wrote a reminder for {added.at:%H:%M}. {descriptions.outlook(db, added)}"


def _edit_schedule(db: Session, resident_id: int, visit: Visit) -> str:
    form = visit.form
    item = visit.chosen(agenda.schedules(db, resident_id))
    words, question = (None, None) if item.plan else (form["words"], form["question"])
    days = item.days if item.months else _days(form)
    scheduling.edit(db, item, typed.clock_time(form["at"]), words, question, days=days)
    return f"saved {_named(item)}. {descriptions.outlook(db, item)}"


def _remove_schedule(db: Session, resident_id: int, visit: Visit) -> str:
    item = visit.chosen(agenda.schedules(db, resident_id))
    return " ".join([f"removed {_named(item)}.", *scheduling.remove(db, item)])


def contact_rows(db: Session, resident_id: int | None) -> list[tuple[Contact, str, str, Fields]]:
    """Return each contact, with as much of the address as may be shown, status and options."""
    return [
        (one, notify.masked(one.url), contact_check.status(db, one), contact_options.as_typed(one))
        for one in contacts.listed(db, resident_id)
    ]


def add_contact(db: Session, resident_id: int | None, visit: Visit) -> str:
    form = visit.form
    zone = residents.zone_name(db, resident_id)
    url = notify.from_typed(form["url"], zone, urls=visit.me.role == ADMINISTRATOR)
    options = bool(form["alerts"]), bool(form["daily_note"])
    contact = contacts.add(db, resident_id, form["name"], url, *options)
    hours, delay, ring = (form[name] for name in contact_options.TYPED)
    more = contact_options.change(db, contact, hours, delay, ring, named=bool(form["named"]))
    return f"added the contact {contact.name}" + f": {more}" * bool(more)


def edit_contact(db: Session, resident_id: int | None, visit: Visit) -> str:
    """Save only what was edited, so that an old page cannot name a contact again."""
    form, contact = visit.form, visit.chosen(contacts.listed(db, resident_id))
    edited = {
        name for name in contact_options.as_typed(contact) if form[name] != form[f"was_{name}"]
    }
    hours, delay, ring = (form[name] if name in edited else None for name in contact_options.TYPED)
    ticks = {name: bool(form[name]) for name in contact_options.TICKS if name in edited}
    changes = contact_options.change(db, contact, hours, delay, ring, **ticks)
    return f"saved the contact {contact.name}: {changes or 'no change'}"


def remove_contact(db: Session, resident_id: int | None, visit: Visit) -> str:
    contact = visit.chosen(contacts.listed(db, resident_id))
    return f"removed the contact {contacts.remove(db, contact.id).name}"


def _test_contact(visit: Visit, resident_id: int | None) -> FormResult:
    """Log a test, and then send it outside any transaction, since that may take half a minute."""
    tested: list[Contact] = []  # stays empty if this form was sent before

    def begin(db: Session) -> tuple[int | None, str]:
        tested.append(visit.chosen(contacts.listed(db, resident_id)))
        return resident_id, f"tried to send {tested[0].name} a test"

    outcome = visit.attempt("test-contact", begin)
    if outcome.errors or not tested:
        return outcome
    try:
        done = contact_check.send_test(visit.store, tested[0].id)
    except UserError as error:
        return visit.refuse("test-contact", error).outcome
    with visit.store.write() as db:
        db.get_one(Action, outcome.action_id).what = done
    return outcome


def _add_memory(db: Session, resident_id: int, visit: Visit) -> str:
    memories.add(db, resident_id, visit.form["text"])
    return "added a memory"


def _erase_memory(db: Session, resident_id: int, visit: Visit) -> str:
    memories.erase(db, resident_id, [visit.chosen(memories.listed(db, resident_id)).id])
    return "erased a memory"


def _record_consent(db: Session, resident_id: int, visit: Visit) -> str:
    relative = visit.chosen(operators.relatives(db, resident_id))
    operators.set_consent(relative, given := visit.form["given"] == "yes")
    agrees = "agrees" if given else "does not agree"
    return f"recorded that the resident {agrees} to {relative.name} seeing their answers"


EDITS: dict[str, Edit[int]] = {
    "settings": _save_settings,
    "way-in": _save_way_in,
    "away": _set_away,
    "move-out": _move_out,
    "move-back": _move_back,
    "resume-doses": _resume_doses,
    "assign-unit": _assign_unit,
    "unassign-unit": _unassign_unit,
    "add-schedule": _add_schedule,
    "add-reminder": _add_reminder,
    "edit-schedule": _edit_schedule,
    "remove-schedule": _remove_schedule,
    "add-contact": add_contact,
    "edit-contact": edit_contact,
    "remove-contact": remove_contact,
    "add-memory": _add_memory,
    "erase-memory": _erase_memory,
    "consent": _record_consent,
}
