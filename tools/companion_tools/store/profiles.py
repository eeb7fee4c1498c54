"""Read-only profiles of residents and their units, which a gateway polls and caches."""

from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, date, datetime, time, tzinfo
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import bindparam, case, func, null, select
from sqlalchemy.orm import Session

from companion.settings import DEFAULTS
from companion_tools.language.en.contact_messages import someone_at
from companion_tools.store.agenda import ENTRIES, LATE_ANSWER, Entry
from companion_tools.store.columns import AsText, utc_now
from companion_tools.store.models import Contact, Item, Occurrence, Resident, Unit
from companion_tools.store.residents import usual_zone


class ContactProfile(NamedTuple):
    id: int
    name: str
    url: str
    alerts: bool = False
    named: bool = False
    hours: str = ""
    delay_min: int = 0
    ring: str = ""

    def __repr__(self) -> str:
        return f"ContactProfile({self.name!r})"  # the URL holds a secret


class ResidentProfile(NamedTuple):
    """A unit and its resident's settings and contacts. Either part may be empty."""

    unit_id: str = ""
    token_hash: str | None = None  # None once revoked
    connection: str | None = None
    assigned_at: datetime | None = None
    resident_id: int | None = None
    name: str | None = None
    preferred_name: str | None = None
    full_name: str | None = None
    flat: str | None = None
    phone: str | None = None
    notes: str | None = None
    time_zone: str | None = None
    patience_ms: int | None = None  # fixed or learnt
    volume: int | None = None
    speech_rate: float | None = None
    plan: str | None = None
    quiet_from: time | None = None
    quiet_until: time | None = None
    day_clock: bool | None = None
    away_until: date | None = None
    doses_held_at: datetime | None = None
    contacts: tuple[ContactProfile, ...] = ()
    staff: tuple[ContactProfile, ...] = ()
    note: Entry | None = None  # the latest reminder or message that is not acknowledged
    coming: Entry | None = None  # for the day clock

    @property
    def spoken_name(self) -> str:
        return self.preferred_name or self.name or ""

    @property
    def name_for_contacts(self) -> str:
        return self.full_name or self.name or someone_at(self.unit_id)

    @property
    def zone(self) -> tzinfo:
        return ZoneInfo(self.time_zone) if self.time_zone else UTC

    @property
    def help_control(self) -> bool:
        return bool(self.contacts or self.staff)

    @property
    def takers_of_alerts(self) -> tuple[ContactProfile, ...]:
        return (*(contact for contact in self.contacts if contact.alerts), *self.staff)

    def tuning(self) -> dict[str, Any]:
        """Return the resident's volume and patience, with the default for each that is unset."""
        return {name: getattr(self, name) or DEFAULTS[name] for name in ("volume", "patience_ms")}


def is_quiet(resident: Resident | ResidentProfile, clock: time) -> bool:
    start, end = resident.quiet_from, resident.quiet_until
    if start is None or end is None:
        return False
    return start <= clock < end if start <= end else not end <= clock < start


# Built once, since building them takes longer than running them. Each of the two subqueries
# reads the end of an index, so a poll costs the same however much a resident has stored.
_THEIRS = select(Occurrence.id).where(Occurrence.resident_id == Resident.id).limit(1)
_FRESH = (Occurrence.kind != "care_reminder") | (Occurrence.due_at > bindparam("since"))
_NOTE = _THEIRS.filter_by(on_screen=True).where(_FRESH).order_by(Occurrence.due_at.desc())
_COMING = _THEIRS.filter_by(state="waiting").where(Occurrence.kind != "message")
_COMING = _COMING.order_by(Occurrence.due_at)
_SHOWN = select(
    Resident.id,
    _NOTE.scalar_subquery(),
    case((Resident.day_clock, _COMING.scalar_subquery())),
).where(Resident.id.in_(bindparam("ids")))
# Without the days on which they repeat, which would take longer to read than all else
_PLAIN = [null() if c.key in ("days", "skipped") else c for c in ENTRIES.selected_columns]
_ENTRIES = ENTRIES.with_only_columns(*_PLAIN).where(Occurrence.id.in_(bindparam("ids")))
_PATIENCE = func.coalesce(Resident.patience_ms, Resident.learnt_patience_ms)
_SETTINGS = [
    _PATIENCE if n == "patience_ms" else getattr(Resident, n) for n in ResidentProfile._fields[5:-4]
]
_RESIDENTS = select(Resident.id, *_SETTINGS).where(Resident.id.in_(bindparam("ids")))
_UNITS = select(
    *(Unit.id, Unit.token_hash, Unit.connection, Unit.assigned_at),
    *(Unit.resident_id, Unit.retune, Unit.plan),
).where(Unit.id.in_(bindparam("ids")))
_CONTACTS = (
    select(Contact.resident_id, *(getattr(Contact, name) for name in ContactProfile._fields))
    .outerjoin(Resident)
    .where(Contact.resident_id.in_(bindparam("ids")) | Contact.resident_id.is_(None))
    .where(Resident.moved_out_at.is_(None))
    .order_by(Contact.id)
)
_ALL_CONTACTS = select(func.aggregate_strings(AsText(*_CONTACTS.selected_columns), ""))
_NOTE_TEXT, _COMING_TEXT = (
    one.join(Item).with_only_columns(AsText(*_PLAIN)).scalar_subquery() for one in (_NOTE, _COMING)
)
_SOURCES = (
    *(*_UNITS.selected_columns, *_SETTINGS, Resident.moved_out_at),
    *(_NOTE_TEXT, case((Resident.day_clock, _COMING_TEXT))),
    _ALL_CONTACTS.where(Contact.resident_id == Resident.id).scalar_subquery(),
    _ALL_CONTACTS.where(Contact.resident_id.is_(None)).scalar_subquery(),
)
# All that a profile is made from. A spare unit has none, since its time zone is everybody's.
# They come as one row, since SQLite's driver gives up the interpreter for each.
_FINGERPRINTS = select(func.aggregate_strings(Unit.id + " " + AsText(*_SOURCES), "\n"))
_FINGERPRINTS = _FINGERPRINTS.join_from(Unit, Resident).where(Unit.id.in_(bindparam("ids")))


def of_residents(db: Session, ids: Collection[int | None]) -> dict[int | None, ResidentProfile]:
    """Return these residents' profiles, without units. Under None is one with only the staff."""
    wanted = {"ids": [number for number in ids if number]}
    contacts: dict[int | None, tuple[ContactProfile, ...]] = defaultdict(tuple)
    for resident_id, *contact in db.execute(_CONTACTS, wanted):
        contacts[resident_id] += (ContactProfile._make(contact),)
    staff, zone = contacts[None], usual_zone(db) if None in ids else None
    return {None: ResidentProfile(staff=staff, time_zone=zone)} | {
        row.id: ResidentProfile._make(
            ("", None, None, None, *row, contacts[row.id], staff, None, None)
        )
        for row in db.execute(_RESIDENTS, wanted)
    }


def of_resident(db: Session, resident_id: int | None) -> ResidentProfile:
    return of_residents(db, [resident_id])[resident_id]


def of_units(db: Session, unit_ids: Collection[str]) -> dict[str, ResidentProfile]:
    units = db.execute(_UNITS, {"ids": list(unit_ids)}).all()
    ids = [unit.resident_id for unit in units if unit.resident_id]
    by_unit, found = of_residents(db, {unit.resident_id for unit in units}), {}
    wanted = {"ids": ids, "since": utc_now() - LATE_ANSWER}
    shown = {resident_id: two for resident_id, *two in db.execute(_SHOWN, wanted) if any(two)}
    numbers = [number for two in shown.values() for number in two if number]
    rows = db.execute(_ENTRIES, {"ids": numbers}) if numbers else ()
    entries = {row.id: Entry._make(row) for row in rows}
    for unit in units:
        profile = by_unit.get(unit.resident_id, by_unit[None])
        profile = profile if unit.resident_id else profile._replace(plan=unit.plan)
        two = shown.get(unit.resident_id or 0, (0, 0))
        profile = profile._replace(**profile.tuning()) if unit.retune else profile
        found[unit.id] = ResidentProfile._make((*unit[:4], *profile[4:-2], *map(entries.get, two)))
    return found


class ProfileCache:
    """Polls for profiles, and makes anew only those whose rows have changed."""

    def __init__(self) -> None:
        self._profiles: dict[str, ResidentProfile] = {}
        self._fingerprints: dict[str, str] = {}

    def of_units(self, db: Session, unit_ids: Collection[str]) -> dict[str, ResidentProfile]:
        now = _fingerprints(db, unit_ids)
        same = {one for one, mark in now.items() if mark == self._fingerprints.get(one)}
        found = {one: self._profiles[one] for one in same}
        if changed := set(unit_ids) - same:
            found |= of_units(db, changed)
            # PostgreSQL shows what is committed in between, which the next poll must read again.
            after = _fingerprints(db, changed)
            now = {one: mark for one, mark in now.items() if one in same or mark == after.get(one)}
        self._profiles, self._fingerprints = found, now
        return found


def _fingerprints(db: Session, unit_ids: Collection[str]) -> dict[str, str]:
    wanted = {"ids": list(unit_ids), "since": utc_now() - LATE_ANSWER}
    lines = (db.scalar(_FINGERPRINTS, wanted) or "").split("\n")
    return {line.partition(" ")[0]: line for line in lines if line}
