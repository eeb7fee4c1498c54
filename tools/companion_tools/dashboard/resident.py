"""The list of residents, and one resident's page with its forms."""

from collections.abc import Callable
from datetime import timedelta

from fastapi import APIRouter, HTTPException, Request, Response

from companion_tools.care import contact_check, notify
from companion_tools.dashboard.pages import Form, Number, TheStore, render, see
from companion_tools.errors import UserError
from companion_tools.store import (
    contacts,
    conversations,
    memories,
    plans,
    residents,
    schedules,
    typed,
    units,
)
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store
from companion_tools.store.models import Contact, Memory, Resident, Schedule

Fields = dict[str, str]

router = APIRouter()


@router.get("/residents")
def everybody(request: Request, store: TheStore) -> Response:
    with store.read() as db:
        found, fleet = residents.listed(db), units.listed(db)
    rows = [(r, [unit for unit in fleet if unit.resident_id == r.id]) for r in found]
    return render(request, "residents.html", residents=rows)


@router.get("/residents/{resident_id}")
def page(request: Request, store: TheStore, resident_id: Number, done: str = "") -> Response:
    notes = {EDITS[done][0]: ("done", EDITS[done][2])} if done in EDITS else {}
    return _render(request, store, resident_id, 200, notes, {})


@router.post("/residents/{resident_id}/{edit}")
def submit(
    request: Request, store: TheStore, form: Form, resident_id: Number, edit: str
) -> Response:
    if edit not in EDITS:
        raise HTTPException(404)
    section, apply, _ = EDITS[edit]
    try:
        apply(store, resident_id, form)
    except UserError as error:
        notes = {section: ("error", str(error))}
        return _render(request, store, resident_id, 400, notes, {edit: form})
    return see(f"/residents/{resident_id}?done={edit}#{section}")


def _render(
    request: Request,
    store: Store,
    resident_id: int,
    status: int,
    notes: dict[str, tuple[str, str]],
    refused: dict[str, Fields],
) -> Response:
    """A form that was `refused` is shown again as it was typed, but for a contact's URL."""
    with store.read() as db:
        resident = residents.get(db, resident_id)
        return render(
            request,
            "resident.html",
            status,
            resident=resident,
            zone=resident.zone,
            settings=_as_typed(resident),
            ranges=residents.RANGES,
            time_zones=typed.time_zones().values(),
            day_names=typed.DAYS,
            plans=[plan.name for plan in plans.listed(db)],
            units=units.of_resident(db, resident_id),
            schedules=[(s, typed.days_in_words(s.days)) for s in schedules.listed(db, resident_id)],
            check_ins=schedules.check_ins(db, utc_now() - timedelta(days=14), resident_id)[:10],
            contacts=[(c, notify.masked(c.url)) for c in contacts.listed(db, resident_id)],
            memories=memories.listed(db, resident_id),
            conversations=conversations.of_resident(db, resident_id, 10),
            notes=notes,
            refused=refused,
        )


def _as_typed(resident: Resident) -> Fields:
    return {
        "name": resident.name,
        "full_name": resident.full_name,
        "flat": resident.flat,
        "phone": resident.phone,
        "notes": resident.notes,
        "time_zone": resident.time_zone,
        "quiet_hours": residents.quiet_hours(resident),
        "patience_ms": str(resident.patience_ms or ""),
        "speech_rate": f"{resident.speech_rate:g}",
        "volume": str(resident.volume or ""),
        "plan": resident.plan or "",
        "day_clock": "on" if resident.day_clock else "off",
    }


def _save_settings(store: Store, resident_id: int, form: Fields) -> None:
    with store.write() as db:
        # Only what was edited: the resident may have said "louder" since the page was opened.
        edited = {
            name: form[name]
            for name in residents.TYPED
            if name in form and form[name] != form.get(f"was_{name}")
        }
        residents.change(db, resident_id, **residents.from_typed(**edited))


def _add_schedule(store: Store, resident_id: int, form: Fields) -> None:
    at, days = typed.clock_time(form["at"]), typed.weekdays(form["days"]) if form["days"] else []
    with store.write() as db:
        schedules.add(db, resident_id, form["plan"], at, days)


def _remove_schedule(store: Store, resident_id: int, form: Fields) -> None:
    with store.write() as db:
        schedules.remove(db, _chosen(schedules.listed(db, resident_id), form))


def _add_contact(store: Store, resident_id: int, form: Fields) -> None:
    url = notify.checked(form["url"])
    with store.write() as db:
        contacts.add(db, residents.get(db, resident_id).id, form["name"], url, bool(form["alerts"]))


def _test_contact(store: Store, resident_id: int, form: Fields) -> None:
    with store.read() as db:
        contact_id = _chosen(contacts.listed(db, resident_id), form)
    contact_check.send_test(store, contact_id)


def _remove_contact(store: Store, resident_id: int, form: Fields) -> None:
    with store.write() as db:
        contacts.remove(db, _chosen(contacts.listed(db, resident_id), form))


def _add_memory(store: Store, resident_id: int, form: Fields) -> None:
    with store.write() as db:
        memories.add(db, resident_id, form["text"])


def _erase_memory(store: Store, resident_id: int, form: Fields) -> None:
    with store.write() as db:
        memories.erase(db, resident_id, [_chosen(memories.listed(db, resident_id), form)])


def _chosen(theirs: list[Schedule] | list[Contact] | list[Memory], form: Fields) -> int:
    if form["id"] not in [str(row.id) for row in theirs]:
        raise UserError("that has already been removed")
    return int(form["id"])


# Each form's section of the page, what it does, and what the page says afterwards.
EDITS: dict[str, tuple[str, Callable[[Store, int, Fields], None], str]] = {
    "settings": ("settings", _save_settings, "Saved. A connected unit follows within seconds."),
    "add-schedule": ("schedule", _add_schedule, "Scheduled."),
    "remove-schedule": ("schedule", _remove_schedule, "Removed."),
    "add-contact": ("contacts", _add_contact, "Added. Now send a test."),
    "test-contact": ("contacts", _test_contact, "The service took it. Ask whether it arrived."),
    "remove-contact": ("contacts", _remove_contact, "Removed."),
    "add-memory": ("memories", _add_memory, "Added."),
    "erase-memory": ("memories", _erase_memory, "Erased."),
}
