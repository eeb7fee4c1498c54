"""What a gateway must know of its connected units, cheap enough to poll and safe to cache."""

from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, time, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import Executable, bindparam, func, select
from sqlalchemy.orm import Session

from companion_tools.store.agenda import Entry, of_residents
from companion_tools.store.models import Contact, Resident, Unit


class Recipient(NamedTuple):
    id: int
    name: str
    url: str
    tested: bool
    alerts: bool = False

    def __repr__(self) -> str:
        return f"Recipient({self.name!r})"  # the URL holds a secret


class Home(NamedTuple):
    """A unit and its resident. Without a resident, `resident_id` to `contacts` are empty."""

    unit_id: str
    token_hash: str | None  # None once revoked
    connection: str | None
    resident_id: int | None
    name: str | None
    full_name: str | None
    flat: str | None
    phone: str | None
    notes: str | None
    time_zone: str | None
    patience_ms: int | None  # fixed or learnt
    volume: int | None
    speech_rate: float | None
    plan: str | None
    quiet_from: time | None
    quiet_until: time | None
    day_clock: bool | None
    agenda: tuple[Entry, ...]
    contacts: tuple[Recipient, ...]
    staff: tuple[Recipient, ...]

    @property
    def name_for_contacts(self) -> str:
        return self.full_name or self.name or f"Someone at unit {self.unit_id}"

    @property
    def zone(self) -> tzinfo:
        return ZoneInfo(self.time_zone) if self.time_zone else UTC

    @property
    def help_control(self) -> bool:
        return any(contact.tested for contact in self.contacts + self.staff)


# Built once, since building them takes longer than running them.
_PATIENCE = func.coalesce(Resident.patience_ms, Resident.learnt_patience_ms)
_SETTINGS = [_PATIENCE if n == "patience_ms" else getattr(Resident, n) for n in Home._fields[4:-3]]
_UNITS = select(Unit.id, Unit.token_hash, Unit.connection, Resident.id, *_SETTINGS).where(
    Unit.id.in_(bindparam("units"))
)
_WITH_ITS_OWN = _UNITS.outerjoin_from(Unit, Resident, Resident.id == Unit.resident_id)
_WITH_GIVEN = _UNITS.outerjoin_from(Unit, Resident, Resident.id == bindparam("resident"))
_RECIPIENT = Contact.id, Contact.name, Contact.url, Contact.tested_at.is_not(None), Contact.alerts
_CONTACTS = (
    select(Contact.resident_id, *_RECIPIENT)
    .where(Contact.resident_id.in_(bindparam("residents")) | Contact.resident_id.is_(None))
    .order_by(Contact.id)
)


def of_units(db: Session, unit_ids: Collection[str]) -> dict[str, Home]:
    return _homes(db, _WITH_ITS_OWN, units=list(unit_ids))


def of_resident(db: Session, unit_id: str, resident_id: int | None) -> Home:
    """As if the unit were theirs, which it may no longer be."""
    return _homes(db, _WITH_GIVEN, units=[unit_id], resident=resident_id)[unit_id]


def _homes(db: Session, query: Executable, **wanted: object) -> dict[str, Home]:
    rows = db.execute(query, wanted).all()
    residents = [row[3] for row in rows if row[3]]
    contacts: dict[int | None, tuple[Recipient, ...]] = defaultdict(tuple)
    for resident_id, *contact in db.execute(_CONTACTS, {"residents": residents}):
        contacts[resident_id] += (Recipient._make(contact),)
    staff = contacts.pop(None, ())
    agendas = of_residents(db, residents)
    return {
        row[0]: Home._make((*row, agendas.get(row[3], ()), contacts[row[3]], staff)) for row in rows
    }
