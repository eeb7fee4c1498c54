"""Telling contacts and operators, once an episode, that something is out of order."""

from datetime import datetime, timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from companion_tools.care import notify
from companion_tools.store import contacts
from companion_tools.store.columns import upsert
from companion_tools.store.database import Store
from companion_tools.store.models import Alert, Resident, Unit

OFFLINE_FOR = timedelta(minutes=15)
ON_BATTERY_FOR = timedelta(minutes=1)
RETRY_AFTER = timedelta(minutes=5)

_WORDS = {
    "offline": ("is offline", "Until it is back, they cannot use it to ask for help."),
    "mains": ("has lost mains power", "It will stop when its battery is empty."),
    # The help control works in safe mode from firmware 0.2.0, and not before.
    "safe_mode": ("is out of order", "Until it is mended, it cannot hear a call for help."),
}


def send_due(store: Store, now: datetime) -> None:
    with store.read() as db:
        episodes = _untold(db, now)
    for alert, resident in episodes:
        with store.write() as db:
            listening = _listening(db, resident.id)
            if not (listening and _claim(db, alert, now)):
                continue
        what, consequence = _WORDS[alert.kind]
        title = f"{resident.name}'s companion {what}"
        since = alert.since.astimezone(resident.zone)
        body = f"{title}, since {since:%H:%M %Z on %A %d %B}. {consequence} (Unit {alert.unit_id})"
        if _send(listening, title, body):
            with store.write() as db:
                db.execute(update(Alert).filter_by(**_key(alert)).values(delivered_at=now))


def tell_staff(store: Store, title: str, body: str) -> bool:
    """Of trouble that is no one resident's. Returns whether anybody was reached."""
    return tell_of(store, None, title, body)


def tell_of(store: Store, resident_id: int | None, title: str, body: str) -> bool:
    with store.read() as db:
        listening = _listening(db, resident_id)
    return _send(listening, title, body)


def _listening(db: Session, resident_id: int | None) -> list[str]:
    theirs = contacts.listed(db, resident_id) if resident_id else []
    return [contact.url for contact in theirs + contacts.listed(db, None) if contact.alerts]


def _send(listening: list[str], title: str, body: str) -> bool:
    urls = [address for url in listening for address in notify.addresses(url)]
    return "taken" in notify.send_each(urls, title, body, urgent=False)


def _untold(db: Session, now: datetime) -> list[tuple[Alert, Resident]]:
    """Spare and revoked units are left out: nobody relies on them."""
    delivered = select(Alert).where(Alert.delivered_at.is_not(None))
    told = {(alert.unit_id, alert.kind, alert.since) for alert in db.scalars(delivered)}
    episodes = []
    for kind, since, patience in (
        ("offline", Unit.seen_at, OFFLINE_FOR),
        ("mains", Unit.mains_lost_at, ON_BATTERY_FOR),
        ("safe_mode", Unit.safe_mode_at, OFFLINE_FOR),
    ):
        query = select(Unit.id, since, Resident).join(Resident)
        for unit_id, began, resident in db.execute(
            query.where(since <= now - patience, Unit.token_hash.is_not(None))
        ):
            if (unit_id, kind, began) not in told:
                episodes.append((Alert(unit_id=unit_id, kind=kind, since=began), resident))
    return episodes


def _key(alert: Alert) -> dict[str, object]:
    return {"unit_id": alert.unit_id, "kind": alert.kind, "since": alert.since}


def _claim(db: Session, alert: Alert, now: datetime) -> bool:
    earlier = delete(Alert).filter_by(unit_id=alert.unit_id, kind=alert.kind)
    db.execute(earlier.where(Alert.since < alert.since))
    attempt = (
        upsert(db, Alert)
        .values(tried_at=now, **_key(alert))
        .on_conflict_do_update(
            index_elements=list(_key(alert)),
            set_={"tried_at": now},
            where=Alert.delivered_at.is_(None) & (Alert.tried_at <= now - RETRY_AFTER),
        )
    )
    return db.scalar(attempt.returning(Alert.kind)) is not None
