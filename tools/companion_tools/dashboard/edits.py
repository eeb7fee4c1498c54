"""Carrying out a page's named forms, and what each on a resident's page does."""

from collections.abc import Callable, Mapping
from datetime import time, timedelta
from typing import TypeVar

from fastapi import HTTPException
from sqlalchemy.orm import Session

from companion_tools.care import scheduling
from companion_tools.dashboard import contacts
from companion_tools.dashboard.forms import Fields, Outcome, attempt, chosen
from companion_tools.errors import FieldsError, UserError
from companion_tools.store import memories, operators, residents, schedules, typed, units
from companion_tools.store.database import Store
from companion_tools.store.models import Operator

Whose = TypeVar("Whose", bound=int | None)  # a resident's number, or None for the staff
Edit = Callable[[Session, Whose, Fields, Operator], str]  # it returns its entry for the log


def apply(
    store: Store,
    me: Operator,
    edits: Mapping[str, Edit[Whose]],
    name: str,
    whose: Whose,
    form: Fields,
) -> Outcome:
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
    """The form learns what is stored now, so that saving it again goes through."""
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
    schedules.set_away(db, resident, form["until"])
    if resident.away_until:
        back = resident.away_until + timedelta(1)
        return f"paused the check-ins; they begin again on {back:%A %d %B}"
    return "began the check-ins again"


def _assign_unit(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    units.give(db, form["unit"], residents.get(db, resident_id).id)
    return f"gave them unit {form['unit']}"


def _unassign_unit(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    unit = chosen(units.of_resident(db, resident_id), form)
    units.assign(db, unit.id, None)
    return f"took back unit {unit.id}"


def _when(form: Fields) -> tuple[time, list[int]]:
    return typed.clock_time(form["at"]), typed.weekdays(form["days"]) if form["days"] else []


def _add_schedule(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    added = scheduling.add(db, resident_id, form["plan"], *_when(form))
    return f"scheduled {added.plan} at {added.at:%H:%M}"


def _add_reminder(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    added = scheduling.add_reminder(db, resident_id, form["words"], form["question"], *_when(form))
    return f"wrote a reminder for {added.at:%H:%M}"


def _remove_schedule(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    removed = schedules.remove(db, chosen(schedules.listed(db, resident_id), form).id)
    return f"removed {removed.plan} at {removed.at:%H:%M}"


def _add_memory(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    memories.add(db, resident_id, form["text"])
    return "added a memory"


def _erase_memory(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    memories.erase(db, resident_id, [chosen(memories.listed(db, resident_id), form).id])
    return "erased a memory"


def _record_consent(db: Session, resident_id: int, form: Fields, me: Operator) -> str:
    relative = operators.find(db, form["id"])
    if not relative or relative.resident_id != resident_id:
        raise UserError("that login has been removed")
    operators.set_consent(relative, given := form["given"] == "yes")
    agrees = "agrees" if given else "does not agree"
    return f"recorded that the resident {agrees} to {relative.name} seeing their answers"


EDITS: dict[str, Edit[int]] = {
    "settings": _save_settings,
    "away": _set_away,
    "assign-unit": _assign_unit,
    "unassign-unit": _unassign_unit,
    "add-schedule": _add_schedule,
    "add-reminder": _add_reminder,
    "remove-schedule": _remove_schedule,
    "add-contact": contacts.add,
    "remove-contact": contacts.remove,
    "add-memory": _add_memory,
    "erase-memory": _erase_memory,
    "consent": _record_consent,
}
