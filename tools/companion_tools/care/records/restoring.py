"""Carrying removals and changes of access over a restore, since undoing them would do harm."""
# All text in this file is for staff.

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from companion_tools.care.agenda import items
from companion_tools.care.records import leaving, personal_data
from companion_tools.store import api_tokens, copying, feeds, models, removals, units
from companion_tools.store.columns import insert_once, utc_now
from companion_tools.store.models import Contact, Occurrence, Operator, Removal, Resident, Unit

_LATELY = timedelta(days=2)


class ReplacedRows(NamedTuple):
    """The rows of the database that is about to be replaced. People are by `removals.key`."""

    removed: set[str]
    residents: dict[str, Resident]
    logins: dict[str, Operator]
    unnamed: set[str]  # contacts
    units: dict[str, Unit]
    invited: set[tuple[int, datetime, date]]  # doses, by item, when that was added, and day


def read(db: Session) -> ReplacedRows:
    invited = select(Occurrence).where(Occurrence.invited, Occurrence.due_at > utc_now() - _LATELY)
    latest = ReplacedRows(
        set(db.scalars(select(Removal.key))),
        {removals.key(one): one for one in db.scalars(select(Resident))},
        {removals.key(one): one for one in db.scalars(select(Operator))},
        {removals.key(one) for one in db.scalars(select(Contact).filter_by(named=False))},
        {one.id: one for one in units.listed(db)},
        {_dose(one) for one in db.scalars(invited)},
    )
    db.expunge_all()
    return latest


def keep(db: Session, latest: ReplacedRows) -> list[str]:
    """Apply to a restored database what was ended or changed since. Return a line for each."""
    for key in latest.removed:
        insert_once(db, Removal, key=key)
    db.execute(delete(models.Login))
    feeds.restart(db)
    lines = [*_keep_residents(db, latest)]
    restored = {removals.key(one): one.id for one in db.scalars(select(Resident))}
    same = {restored[key] for key in latest.residents.keys() & restored.keys()}
    lines += [*_keep_logins(db, latest, same), *_keep_units(db, latest, same)]
    for contact in db.scalars(select(Contact)).all():
        if removals.key(contact) in latest.removed:
            db.delete(contact)
            lines.append(f"The contact {contact.name} stays removed.")
        elif contact.named and removals.key(contact) in latest.unnamed:
            contact.named = False
            lines.append(f"The contact {contact.name} stays un-named.")
    for token in api_tokens.listed(db):
        if removals.key(token) in latest.removed:
            db.delete(token)
            lines.append(f"The token {token.name} stays revoked.")
    return lines


def keep_doses(db: Session, latest: ReplacedRows) -> None:
    """Mark today's doses as invited if they were, at an earlier time, since the backup."""
    soon = select(Occurrence).filter_by(state="waiting")
    for one in db.scalars(soon.where(Occurrence.due_at < utc_now() + _LATELY)):
        one.invited |= _dose(one) in latest.invited


def _dose(one: Occurrence) -> tuple[int, datetime, date]:
    return one.item_id, one.item.added_at, one.day


def _keep_residents(db: Session, latest: ReplacedRows) -> Iterator[str]:
    for resident in db.scalars(select(Resident)).all():
        since = latest.residents.get(key := removals.key(resident))
        if key in latest.removed and not since:
            personal_data.erase_rows(db, resident)
            yield f"Resident {resident.id} stays erased."
        if since and since.moved_out_at and not resident.moved_out_at:
            resident.moved_out_at = since.moved_out_at
            leaving.end_care(db, resident)
            yield f"{resident.name} stays moved out."
        if since and resident.moved_out_at and not since.moved_out_at:
            resident.moved_out_at = None
            items.resume(db, resident)
            yield f"{resident.name}'s move stays undone."
        if since and since.doses_held_at and not resident.doses_held_at:
            resident.doses_held_at = since.doses_held_at
            yield f"{resident.name}'s doses stay held."
        if since and since.way_in != resident.way_in:
            resident.way_in = since.way_in
            yield f"How to get in to {resident.name}'s home stays as it was last saved."
    db.flush()
    copying.cascade(db.connection())
    db.expire_all()


def _keep_logins(db: Session, latest: ReplacedRows, same: set[int]) -> Iterator[str]:
    """Give each login its latest password, role and consent, or remove it if it has gone."""
    for login in db.scalars(select(Operator)).all():
        since = latest.logins.get(key := removals.key(login))
        if since and (since.resident_id is None or since.resident_id in same):
            if (since.resident_id, since.role) != (login.resident_id, login.role):
                yield f"The login {login.name} keeps its role, {since.role}."
            for name in "password_hash", "role", "resident_id", "consent_at":
                setattr(login, name, getattr(since, name))
        elif since or key in latest.removed:
            leaving.remove_login(db, login)
            yield f"The login {login.name} stays removed."


def _keep_units(db: Session, latest: ReplacedRows, same: set[int]) -> Iterator[str]:
    """Give each unit its latest token, and keep it from a resident who has given it up."""
    for unit in units.listed(db, latest.units):
        since = latest.units[unit.id]
        if since.revoked and not unit.revoked:
            yield f"Unit {unit.id} stays revoked."
        unit.token_hash = since.token_hash
        if unit.resident_id != since.resident_id and (
            unit.resident_id in same or not unit.resident
        ):
            known = since.resident_id in same and not units.is_rehearsal(unit)
            units.assign(db, unit.id, since.resident_id if known else None, since.assigned_at)
            yield f"Unit {unit.id} is {unit.resident.name if unit.resident else 'nobody'}'s."
