"""Residents and their settings."""

from datetime import time
from typing import TypedDict, TypeVar, Unpack

from anyascii import anyascii
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from companion_tools.errors import FieldsError, UserError
from companion_tools.store import agenda, patience, plans, zones
from companion_tools.store.columns import added, numbered, utc_now
from companion_tools.store.models import Item, Resident
from companion_tools.store.typed import clock_span, line, on_or_off, phone

MAX_NAME = 80
MAX_FLAT = 40
MAX_PHONE = 30
MAX_NOTES = 4000
MAX_WAY_IN = 200
RANGES = {"patience_ms": (500, 5000), "volume": (1, 10), "speech_rate": (0.5, 1.5)}
# The settings that an operator types, in a command or a form.
TYPED = (
    *("name", "preferred_name", "full_name", "flat", "phone", "notes", "time_zone", "quiet_hours"),
    *(*RANGES, "plan", "day_clock"),
)

Number = TypeVar("Number", int, float)


class Settings(TypedDict, total=False):
    name: str
    preferred_name: str
    full_name: str
    flat: str
    phone: str
    notes: str
    time_zone: str
    quiet_from: time | None
    quiet_until: time | None
    patience_ms: int | None
    volume: int | None
    speech_rate: float
    plan: str | None
    day_clock: bool


def from_typed(db: Session, **typed: str | None) -> Settings:
    """Parse settings from a command, a form or a spreadsheet. None leaves a setting as it is."""
    settings: Settings = {}
    mistakes = {}
    for name, text in typed.items():
        try:
            settings |= {} if text is None else _checked(db, _setting(name, text))
        except UserError as error:
            mistakes[name] = str(error)
    if mistakes:
        raise FieldsError(mistakes)
    return settings


def _setting(name: str, text: str) -> Settings:
    settings: Settings = {}
    given = None if text.strip().lower() in ("", "none") else text.strip()
    match name:
        case "name" | "notes" | "time_zone":
            settings[name] = text.replace("\r\n", "\n").strip()
        case "preferred_name" | "full_name" | "flat" | "phone":
            settings[name] = given or ""
        case "quiet_hours":
            span = clock_span(given) if given else (None, None)
            settings["quiet_from"], settings["quiet_until"] = span
        case "patience_ms" | "volume":
            settings[name] = _number(int, name, given) if given else None
        case "speech_rate":
            settings[name] = _number(float, name, given.replace(",", ".")) if given else 1.0
        case "day_clock":
            settings[name] = on_or_off(text, "the day clock")
        case "plan":
            settings[name] = given
    return settings


def as_typed(resident: Resident) -> dict[str, str]:
    return {name: str(getattr(resident, name, None) or "") for name in TYPED} | {
        "quiet_hours": quiet_hours(resident),
        "speech_rate": f"{resident.speech_rate:g}",
        "day_clock": "on" if resident.day_clock else "off",
    }


def _number(kind: type[Number], name: str, text: str) -> Number:
    try:
        return kind(text)
    except ValueError:
        raise _out_of_range(name, repr(text)) from None


def _out_of_range(name: str, value: object) -> UserError:
    low, high = RANGES[name]
    kind = "whole number" if isinstance(low, int) else "number"
    label = name.replace("_ms", " (ms)").replace("_", " ")
    return UserError(f"{label} must be a {kind} from {low} to {high}, not {value}")


def quiet_hours(resident: Resident) -> str:
    if resident.quiet_from is None or resident.quiet_until is None:
        return ""
    return f"{resident.quiet_from:%H:%M}-{resident.quiet_until:%H:%M}"


def add(db: Session, **settings: Unpack[Settings]) -> Resident:
    """Add a resident, by default in the time zone that most residents have."""
    if not (zone := settings.get("time_zone") or usual_zone(db)):
        raise UserError(
            "choose the first resident's time zone; give it as `--time-zone Europe/London`"
        )
    return added(db, Resident(**_checked(db, settings | {"time_zone": zone})))


def change(db: Session, resident_id: int, **settings: Unpack[Settings]) -> Resident:
    resident = get(db, resident_id)
    old_zone = resident.time_zone
    for name, value in _checked(db, settings).items():
        setattr(resident, name, value)
    if resident.patience_ms:
        patience.forget(resident)
    if resident.time_zone != old_zone:
        for item in db.scalars(select(Item).filter_by(resident_id=resident_id, removed_at=None)):
            if agenda.repeats(item) and not resident.moved_out_at:
                agenda.reschedule(db, item, utc_now())
    return resident


def set_way_in(resident: Resident, text: str) -> str:
    """Store how to get in, or with "none" erase it, and return words for the log.

    It is a secret, so it is not among the settings, which forms, errors and imports repeat.
    """
    erased = text.strip().lower() == "none"
    resident.way_in = "" if erased else line(text, "how to get in", MAX_WAY_IN)
    return "erased how to get in" if erased else "saved how to get in"


def _checked(db: Session, settings: Settings) -> Settings:
    if "name" in settings:
        settings["name"] = line(settings["name"], "a resident's name", MAX_NAME)
        if settings["name"].isdecimal():
            raise UserError("a name cannot be a number, since commands take either")
    for key in "preferred_name", "full_name", "flat":
        if settings.get(key):
            limit = MAX_FLAT if key == "flat" else MAX_NAME
            settings[key] = line(settings[key], f"a {key.replace('_', ' ')}", limit)
    if settings.get("phone"):
        settings["phone"] = phone(settings["phone"], MAX_PHONE)
    if len(settings.get("notes", "")) > MAX_NOTES:
        raise UserError(f"notes go into every prompt, so keep them to {MAX_NOTES} characters")
    if "time_zone" in settings:
        settings["time_zone"] = zones.checked(settings["time_zone"])
    if plan := settings.get("plan"):
        plans.check_for_residents(plan, plans.get(db, plan).text)
    for name, (low, high) in RANGES.items():
        value = settings.get(name)
        if isinstance(value, int | float) and not low <= value <= high:
            raise _out_of_range(name, value)
    return settings


def get(db: Session, resident_id: int) -> Resident:
    if resident := numbered(db, Resident, resident_id):
        return resident
    raise UserError(f"there is no resident {resident_id}; see `companion resident list`")


def present(db: Session, resident_id: int) -> Resident:
    """Return a resident, locked against moving out, or raise UserError if they have moved out."""
    resident = get(db, resident_id)
    db.flush()
    db.refresh(resident, with_for_update={"read": True, "key_share": True})
    if resident.moved_out_at:
        raise UserError(f"{resident.name} has moved out")
    return resident


def listed(db: Session, moved_out: bool = False) -> list[Resident]:
    """Return the residents who live here, or else those who have moved out."""
    query = select(Resident).where(Resident.moved_out_at.is_not(None) == moved_out)
    return list(db.scalars(query.order_by(func.lower(Resident.name), Resident.id)))


def folded(name: str) -> str:
    """Return a name without case or accents, so that Jose matches José."""
    return " ".join(anyascii(name).lower().split())


def called(db: Session, name: str, former: bool = False) -> list[Resident]:
    """Return the residents of that name, and with `former` also those who have moved out.

    Case is ignored. Accents are too, unless somebody's match exactly.
    """
    query, wanted = select(Resident.id, Resident.name), folded(name)
    names = db.execute(query if former else query.filter_by(moved_out_at=None)).all()
    alike = [get(db, number) for number, theirs in names if folded(theirs) == wanted]
    return [one for one in alike if one.name.casefold() == name.strip().casefold()] or alike


def zone_name(db: Session, resident_id: int | None) -> str:
    """Return a resident's time zone, or with None the staff's, which is UTC until one is known."""
    return get(db, resident_id).time_zone if resident_id else usual_zone(db) or "UTC"


def usual_zone(db: Session) -> str | None:
    each = select(Resident.time_zone).group_by(Resident.time_zone)
    return db.scalar(each.order_by(func.count().desc(), Resident.time_zone).limit(1))


def find(db: Session, name_or_number: str, former: bool = False) -> Resident:
    """Return the resident whom an operator means. With `former`, they may have moved out."""
    if name_or_number.isdecimal():
        found = [get(db, int(name_or_number))]
    else:
        found = called(db, name_or_number, former) or called(db, name_or_number, former=True)
    if not found:
        raise UserError(f"no resident is called {name_or_number!r}; see `companion resident list`")
    if len(found) > 1:
        numbers = " or ".join(str(resident.id) for resident in found)
        raise UserError(f"several residents are called {name_or_number}; give a number: {numbers}")
    if found[0].moved_out_at and not former:
        raise UserError(f"{found[0].name} has moved out; see `companion resident move-out --help`")
    return found[0]
