"""The forms of a resident's page, and running any page's form by its name."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import TypeVar

from fastapi import HTTPException
from sqlalchemy.orm import Session

from companion_tools.care.agenda import descriptions, scheduling
from companion_tools.care.records import leaving
from companion_tools.dashboard import contacts
from companion_tools.dashboard.forms import Fields, FormResult, attempt, chosen
from companion_tools.errors import FieldsError, UserError
from companion_tools.store import agenda, memories, operators, residents, typed, units
from companion_tools.store.database import Store
from companion_tools.store.models import Item, Operator

Whose = TypeVar("Whose", bound=int | None)  # a resident's number, or None for the staff
Edit = Callable[[Session, Whose, Fields, Operator], str]  # it returns its entry for the log


def apply(
    store: Store,
    me: Operator,
    edits: Mapping[str, Edit[Whose]],
    name: str,
    whose: Whose,
    form: Fields,
) -> FormResult:
    if name == "test-contact":
        return contacts.test(store, whose, form, me)
    if name not in edits:
        raise HTTPException(404)
    return attempt(store, me, name, form, lambda db: (whose, edits[name](db, whose, form, me)))


def _save_settings(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    # Only what was edited: the resident may have said "louder" since the page was opened.
    edited = {
        name: form[name]
        for name in residents.TYPED
        if name in form and form[name] != form.get(f"was_{name}")
    }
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


def _set_away(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    resident = residents.get(db, resident_id)
    scheduling.set_away(db, resident, form["until"])
    if resident.away_until:
        back = resident.away_until + timedelta(1)
        return f"paused the check-ins; they begin again on {back:%A %d %B}"
    return "began the check-ins again"


def _move_out(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    return f"moved them out. {leaving.move_out(db, residents.get(db, resident_id))}"


def _move_back(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    return f"undid the move. {leaving.move_back(db, residents.get(db, resident_id))}"


def _assign_unit(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    units.give(db, form["unit"], residents.get(db, resident_id).id)
    return f"gave them unit {form['unit']}"


def _unassign_unit(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    unit = chosen(units.of_resident(db, resident_id), form)
    units.assign(db, unit.id, None)
    return f"took back unit {unit.id}"


def _resume_doses(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    resident = residents.get(db, resident_id)
    db.refresh(resident, with_for_update={"key_share": True})
    if not resident.doses_held_at:
        raise UserError("their doses have already been resumed")
    if form["since"] != resident.doses_held_at.isoformat():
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


def _add_schedule(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    at = typed.clock_time(form["at"])
    added = scheduling.add_check_in(db, resident_id, form["plan"], at, days=_days(form))
    return f"scheduled {_named(added)}. {descriptions.outlook(db, added)}"


def _add_reminder(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    what = form["words"], form["question"], typed.clock_time(form["at"])
    added = scheduling.add_reminder(db, resident_id, *what, days=_days(form))
    return f"wrote a reminder for {added.at:%H:%M}. {descriptions.outlook(db, added)}"


def _edit_schedule(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    item = chosen(agenda.schedules(db, resident_id), form)
    words, question = (None, None) if item.plan else (form["words"], form["question"])
    days = item.days if item.months else _days(form)
    scheduling.edit(db, item, typed.clock_time(form["at"]), words, question, days=days)
    return f"saved {_named(item)}. {descriptions.outlook(db, item)}"


def _remove_schedule(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    item = chosen(agenda.schedules(db, resident_id), form)
    return " ".join([f"removed {_named(item)}.", *scheduling.remove(db, item)])


def _add_memory(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    memories.add(db, resident_id, form["text"])
    return "added a memory"


def _erase_memory(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    memories.erase(db, resident_id, [chosen(memories.listed(db, resident_id), form).id])
    return "erased a memory"


def _record_consent(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    relative = chosen(operators.relatives(db, resident_id), form)
    operators.set_consent(relative, given := form["given"] == "yes")
    agrees = "agrees" if given else "does not agree"
    return f"recorded that the resident {agrees} to {relative.name} seeing their answers"


EDITS: dict[str, Edit[int]] = {
    "settings": _save_settings,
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
    "add-contact": contacts.add,
    "remove-contact": contacts.remove,
    "add-memory": _add_memory,
    "erase-memory": _erase_memory,
    "consent": _record_consent,
}
