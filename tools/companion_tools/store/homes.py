"""What a gateway must know of its connected units, cheap enough to poll and safe to cache."""

from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, time, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, func, select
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


def of_units(db: Session, unit_ids: Collection[str]) -> dict[str, Home]:
    return _homes(db, unit_ids, Resident.id == Unit.resident_id)


def of_resident(db: Session, unit_id: str, resident_id: int | None) -> Home:
    """As if the unit were theirs, which it may no longer be."""
    return _homes(db, [unit_id], Resident.id == resident_id)[unit_id]


def _homes(
    db: Session, unit_ids: Collection[str], lives_there: ColumnElement[bool]
) -> dict[str, Home]:
    patience = func.coalesce(Resident.patience_ms, Resident.learnt_patience_ms)
    names = Home._fields[4:-3]
    settings = [patience if name == "patience_ms" else getattr(Resident, name) for name in names]
    rows = db.execute(
        select(Unit.id, Unit.token_hash, Unit.connection, Resident.id, *settings)
        .outerjoin_from(Unit, Resident, lives_there)
        .where(Unit.id.in_(unit_ids))
    ).all()
    wanted = Contact.resident_id.in_([row[3] for row in rows]) | Contact.resident_id.is_(None)
    fields = Contact.id, Contact.name, Contact.url, Contact.tested_at.is_not(None), Contact.alerts
    contacts: dict[int | None, tuple[Recipient, ...]] = defaultdict(tuple)
    query = select(Contact.resident_id, *fields).where(wanted).order_by(Contact.id)
    for resident_id, *contact in db.execute(query):
        contacts[resident_id] += (Recipient._make(contact),)
    staff = contacts.pop(None, ())
    agendas = of_residents(db, [row[3] for row in rows if row[3]])
    return {
        row[0]: Home._make((*row, agendas.get(row[3], ()), contacts[row[3]], staff)) for row in rows
    }
