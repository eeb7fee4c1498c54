"""Orders in the store. Each asks one unit to take one release, or one change of settings."""

import secrets
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, LargeBinary, func, select, update
from sqlalchemy.orm import Session

from companion.update.signed_order import VALID_S
from companion_tools.errors import UserError
from companion_tools.store import units
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store
from companion_tools.store.models import Order, Release, Unit

NOT_TAKEN = ("waiting", "downloading")  # these can still be withdrawn
OPEN = (*NOT_TAKEN, "trying")
FINAL = ("done", "failed")
SETTINGS_WAIT = timedelta(seconds=VALID_S)  # for a unit that is offline; they may hold passwords

Signatures = Mapping[str, dict[str, Any]]  # from `keys.sign_order`, by unit
# Fields of the `order` message that are stored among an order's settings, and erased with them
_BESIDE_SETTINGS = ("forget_wifi", "signed_ms", "signature")


class OrderProgress(NamedTuple):
    """How an order stands, as its unit last reported it, or as `progress` corrects that."""

    unit_id: str
    version: str | None
    changes: str
    state: str
    percent: int
    detail: str
    changed_at: datetime


class DueOrder(NamedTuple):
    """What a unit should be working on, as the fields of an `order` message."""

    id: int
    release_bytes: int | None = None
    settings: dict[str, Any] | None = None
    forget_wifi: bool | None = None
    signed_ms: int | None = None
    signature: str | None = None

    def __repr__(self) -> str:
        return f"DueOrder({self.id})"  # the settings hold secrets


def add_release(db: Session, version: str, data: bytes) -> None:
    known = db.get(Release, version)
    if known is None:
        db.add(Release(version=version, data=data))
    elif known.data != data:
        raise UserError(f"{version} was rolled out with other contents; raise VERSION and rebuild")


def get_release(db: Session, version: str) -> Release:
    if found := db.get(Release, version):
        return found
    raise UserError(f"there is no release {version!r}; `companion release status` lists them")


def roll_out(
    db: Session, version: str, unit_ids: Collection[str], signatures: Signatures | None = None
) -> list[str]:
    """Order a release, in place of any other, and return the units that were given an order."""
    get_release(db, version).withdrawn_at = None
    chosen = {unit.id: unit for unit in enrolled(db, unit_ids)}
    theirs = Order.unit_id.in_(chosen) & Order.version.is_not(None)
    _withdraw(db, theirs & (Order.version != version), f"replaced by {version}")
    under_way = select(Order).where(theirs, Order.state.in_(OPEN)).order_by(Order.made_at)
    busy = {order.unit_id: order.version for order in db.scalars(under_way)}
    wanted = [unit.id for unit in chosen.values() if busy.get(unit.id, unit.version) != version]
    for unit_id in wanted:
        signature = (signatures or {}).get(unit_id)
        db.add(Order(id=_new_id(db), unit_id=unit_id, version=version, settings=signature))
    return wanted


def remaining_units(db: Session, version: str) -> list[str]:
    """Return every unit but those on which a release failed, once some unit has proved it."""
    tried = latest(db, version)
    if not any(order.state == "done" for order in tried):
        raise UserError(
            f"no unit has proved {version} yet; roll it out to a few by name, "
            "and wait until `companion release status` shows them done"
        )
    failed = {order.unit_id for order in tried if order.state == "failed"}
    return [unit.id for unit in enrolled(db) if unit.id not in failed]


def change_settings(
    db: Session,
    changes: dict[str, Any],
    unit_ids: Collection[str],
    signatures: Signatures | None = None,
    forget_wifi: bool = False,
) -> None:
    for unit in enrolled(db, unit_ids):
        stored = changes | {"forget_wifi": forget_wifi} | (signatures or {}).get(unit.id, {})
        db.add(Order(id=_new_id(db), unit_id=unit.id, settings=stored, changes=", ".join(changes)))


def enrolled(db: Session, unit_ids: Collection[str] | None = None) -> list[Unit]:
    if unit_ids is None:
        return [unit for unit in units.listed(db) if not unit.revoked]
    found = [units.get(db, unit_id) for unit_id in dict.fromkeys(unit_ids)]
    if revoked := [unit.id for unit in found if unit.revoked]:
        raise UserError(f"unit {revoked[0]} is revoked, so nothing can reach it")
    return found


def withdraw_release(db: Session, version: str) -> int:
    get_release(db, version).withdrawn_at = utc_now()
    return _withdraw(db, Order.version == version)


def withdraw_settings(db: Session) -> int:
    return _withdraw(db, Order.version.is_(None))


def expire(store: Store, now: datetime) -> None:
    stale = Order.version.is_(None) & (Order.made_at < now - SETTINGS_WAIT)
    with store.write() as db:
        expired = _withdraw(db, stale, f"not taken within {SETTINGS_WAIT.days} days")
    if expired:
        store.scrub()


def latest(db: Session, version: str | None) -> list[OrderProgress]:
    """Return each unit's newest order for a release; with None, its newest change of settings."""
    query = select(*(getattr(Order, name) for name in OrderProgress._fields))
    query = query.where(Order.version == version).order_by(Order.unit_id, Order.made_at)
    return list({one.unit_id: one for one in map(OrderProgress._make, db.execute(query))}.values())


def due(db: Session, unit_ids: Collection[str]) -> dict[str, DueOrder]:
    """Return each unit's next order: a trial under way, then settings, and then a release."""
    rows = db.execute(
        select(Order.unit_id, Order.id, func.length(Release.data), Order.settings)
        .outerjoin(Release)
        .where(Order.state.in_(OPEN), Order.unit_id.in_(unit_ids))
        .order_by(Order.state != "trying", Order.version.is_not(None), Order.made_at)
    ).all()
    return {row[0]: _due(*row[1:]) for row in reversed(rows)}


def _due(order_id: int, release_bytes: int | None, stored: dict[str, Any] | None) -> DueOrder:
    settings = dict(stored or {})
    beside = {name: settings.pop(name, None) for name in _BESIDE_SETTINGS}
    return DueOrder(order_id, release_bytes, settings or None, **beside)


def piece(db: Session, unit_id: str, order_id: int, offset: int, count: int) -> bytes | None:
    return db.scalar(
        select(func.substr(Release.data, offset + 1, count, type_=LargeBinary))
        .join_from(Order, Release)
        .where(Order.id == order_id, Order.unit_id == unit_id, Order.state.in_(OPEN))
    )


def record(db: Session, unit_id: str, order_id: int, state: str, percent: int, detail: str) -> bool:
    """Store what a unit reports of its order. True if the order's settings were then erased."""
    order = db.get(Order, order_id, with_for_update=True)
    if order is None or order.unit_id != unit_id or order.state in FINAL:
        return False
    # A withdrawal can cross with the unit's switch, and then the unit's report is the truth.
    if state not in (*OPEN, *FINAL) or (order.state == "withdrawn" and state in NOT_TAKEN):
        return False
    order.state, order.percent, order.detail = state, min(percent, 100), detail[:300]
    order.changed_at = utc_now()
    erased = order.settings is not None and state not in NOT_TAKEN
    if erased:
        order.settings = None
    return erased


def _withdraw(db: Session, which: ColumnElement[bool], detail: str = "") -> int:
    statement = (
        update(Order)
        .where(which, Order.state.in_(NOT_TAKEN))
        .values(state="withdrawn", detail=detail, settings=None, changed_at=utc_now())
    )
    return len(db.execute(statement.returning(Order.id)).all())


def _new_id(db: Session) -> int:
    """Return a random id, since a unit remembers its last order, perhaps of another database."""
    while db.get(Order, number := secrets.randbelow((1 << 30) - 1) + 1):
        pass
    return number
