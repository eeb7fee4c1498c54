"""Units: their tokens, their residents, and their last status."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session, lazyload

from companion_tools.errors import UserError
from companion_tools.store import counts, patience, plans, profiles, residents, status
from companion_tools.store.columns import upsert, utc_now
from companion_tools.store.models import Assignment, Unit
from companion_tools.store.tokens import hash_token, new_token

REHEARSAL = "rehearsal"  # how the id of a unit in `companion talk --gateway` begins
_HARDWARE_ID = re.compile(r"[A-Za-z0-9][\w.:-]{0,63}", re.ASCII)
_LOCKED = (
    select(Unit)
    .where(Unit.id.in_(bindparam("ids")))
    .order_by(Unit.id)
    .options(lazyload(Unit.resident))
    .with_for_update(key_share=True)
)


def enrol(db: Session, unit_id: str) -> str:
    """Return the unit's new token, which replaces any before it and cannot be read back."""
    if not _HARDWARE_ID.fullmatch(unit_id):
        raise UserError(f"{unit_id!r} is not a hardware id: up to 64 letters, digits or dashes")
    token = new_token()
    db.flush()
    upsert(db, Unit, {"id": unit_id}, token_hash=hash_token(token), connection=None)
    db.expire_all()
    return token


def revoke(db: Session, unit_id: str) -> None:
    unit = get(db, unit_id)
    unit.token_hash = unit.connection = None


def authenticate(db: Session, token: str) -> Unit | None:
    """Return the unit that holds this token, or None if it is wrong or revoked."""
    return db.scalar(select(Unit).where(Unit.token_hash == hash_token(token)))


def get(db: Session, unit_id: str) -> Unit:
    if unit := db.get(Unit, unit_id):
        return unit
    raise UserError(f"no unit {unit_id!r} is enrolled; `companion unit list` shows those that are")


def find(db: Session, typed_id: str) -> Unit:
    """Return the unit with an id that was typed, perhaps in capitals from its label."""
    return db.get(Unit, typed_id) or db.get(Unit, typed_id.lower()) or get(db, typed_id)


def listed(db: Session, ids: Collection[str] | None = None) -> list[Unit]:
    """Return all units, or those named, each with its resident."""
    query = select(Unit).order_by(Unit.id)
    return list(db.scalars(query if ids is None else query.where(Unit.id.in_(ids))))


def lock(db: Session, ids: Collection[str]) -> Sequence[Unit]:
    """Lock units in one fixed order, before changing several, or gateways would deadlock.

    For as long as the result is kept, `get` finds them without a query.
    """
    return db.scalars(_LOCKED, {"ids": list(ids)}).all() if ids else ()


def by_resident(db: Session) -> dict[int | None, list[Unit]]:
    """Return all units by their resident's id. Spare units are under None."""
    found = defaultdict(list)
    for unit in db.scalars(select(Unit).order_by(Unit.id).options(lazyload(Unit.resident))):
        found[unit.resident_id].append(unit)
    return found


def of_resident(db: Session, resident_id: int | None) -> list[Unit]:
    return list(db.scalars(select(Unit).where(Unit.resident_id == resident_id).order_by(Unit.id)))


def assign(db: Session, unit_id: str, resident_id: int | None, at: datetime | None = None) -> None:
    """Give a unit to a resident, or to nobody. A real one replaces their rehearsal units."""
    unit, at = get(db, unit_id), at or utc_now()
    resident = residents.present(db, resident_id) if resident_id else None
    for other in of_resident(db, resident.id) if resident else ():
        if resident and is_rehearsal(unit) and not is_rehearsal(other):
            raise UserError(
                f"{resident.name} has a real unit, and a rehearsal would write to their record and"
                " call their contacts; add a resident to rehearse with"
            )
        if is_rehearsal(other) and not is_rehearsal(unit):
            assign(db, other.id, None, at)
    if unit.resident_id != resident_id and (unit.seen_at or unit.resident_id):
        unit.assigned_at, unit.retune = at, unit.retune or bool(unit.resident_id)
        db.add(Assignment(unit_id=unit_id, resident_id=unit.resident_id, until=at))
    unit.resident, unit.plan = resident, None if resident else unit.plan
    db.flush()


def set_plan(db: Session, unit: Unit, name: str | None) -> None:
    """Have a unit that is nobody's follow a stored plan that has an audience, or none."""
    if name and unit.resident:
        raise UserError(
            f"unit {unit.id} is {unit.resident.name}'s, and only a unit that is nobody's has a plan"
            " of its own; `companion resident set` gives a resident one"
        )
    if name and not plans.audience_of(plans.get(db, name).text):
        raise UserError(f"the plan {name} has no `audience`, so it is for residents")
    unit.plan = name


def is_rehearsal(unit: Unit) -> bool:
    return unit.id.startswith(REHEARSAL)


def resident_at(db: Session, unit_id: str, at: datetime) -> int | None:
    """Return the id of the resident who had the unit at that time."""
    query = select(Assignment).filter_by(unit_id=unit_id).where(Assignment.until > at)
    then = db.scalar(query.order_by(Assignment.until).limit(1))
    return (then or get(db, unit_id)).resident_id


def give(db: Session, unit_id: str, resident_id: int) -> None:
    """Assign a unit, or raise UserError if it is somebody else's."""
    former = get(db, unit_id).resident
    if former and former.id != resident_id:
        raise UserError(
            f"unit {unit_id} is {former.name}'s; take it back on their page first; or use"
            f" `companion resident unassign {unit_id}`"
        )
    assign(db, unit_id, resident_id)


def rewind(db: Session, now: datetime) -> None:
    """Move units' times back to now after a clock jump, or none would ever be called offline."""
    lock(db, db.scalars(select(Unit.id)).all())
    for moment in Unit.seen_at, Unit.mains_lost_at, Unit.safe_mode_at:
        db.execute(update(Unit).where(moment > now).values({moment: now}))


def record_presence(
    db: Session,
    unit_id: str,
    connection: str,
    version: str,
    at: datetime | None = None,
    *,
    online: bool = True,
    reported: dict[str, Any] | None = None,
    gateway: str | None = None,
) -> None:
    """Note a sign of life on one connection, or its end.

    Once `Unit.connection` differs, the unit was revoked, enrolled anew or has connected elsewhere.
    """
    unit, at = get(db, unit_id), at or utc_now()
    elsewhere = unit.connection not in (None, connection)
    if elsewhere and (not online or (unit.seen_at and unit.seen_at > at)):
        return  # this is news of a connection that a newer one has replaced
    if reported:
        record_status(db, unit_id, reported, at)
    unit.connection = connection if online and not unit.revoked else None
    unit.gateway = gateway
    unit.version, unit.seen_at, unit.switched_off = version[:64], at, False


def record_switched_off(db: Session, unit_id: str, at: datetime) -> None:
    """Mark a unit as switched off, unless it has connected since its connection ended at `at`."""
    unit = get(db, unit_id)
    if unit.connection is None and unit.seen_at and unit.seen_at <= at:
        unit.switched_off = True


def record_status(
    db: Session, unit_id: str, reported: dict[str, Any], at: datetime | None = None
) -> Unit:
    """Keep a status, and add what its counters gained. One sent twice is counted once.

    Where gateways share the database, `lock` the unit first, as the journal does.
    """
    unit, at = get(db, unit_id), at or utc_now()
    old, new = unit.status, status.clean(reported)
    unit.seen_at = at
    same_boot = "boot" in new and new["boot"] == old.get("boot")
    if same_boot and new.get("uptime_s", 0) < old.get("uptime_s", 0):
        return unit  # it was overtaken on the way, by a newer connection's
    counts.add(db, unit_id, rises := status.rises(old, new), at)
    cut_offs, units_own = rises.get(("cut_off", "", "")), status.patience_ms(new)
    if unit.retune:
        wanted = profiles.of_resident(db, unit.resident_id).tuning()
        unit.retune = not wanted.items() <= new.get("settings", {}).items()
    elif cut_offs and units_own and unit.resident:
        patience.learn(unit.resident, cut_offs, units_own, at)
    unit.status = new
    unit.mains_lost_at = (unit.mains_lost_at or at) if new.get("mains") is False else None
    if "safe_mode" in new:
        unit.safe_mode_at = unit.safe_mode_at or at
    elif new.get("uptime_s", 0) >= 60:  # a try at normal running that fails ends no episode
        unit.safe_mode_at = None
    return unit
