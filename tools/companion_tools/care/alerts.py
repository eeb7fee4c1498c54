"""Telling contacts and operators, once an episode, that something is out of order."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Row, delete, select, update
from sqlalchemy.orm import Session

from companion_tools.care import notify, outages
from companion_tools.store import contacts, units
from companion_tools.store.columns import upsert
from companion_tools.store.database import Store
from companion_tools.store.models import Alert, CheckIn, Resident, Unit, Upkeep

OFFLINE_FOR = timedelta(minutes=15)
ON_BATTERY_FOR = timedelta(minutes=1)
RETRY_AFTER = timedelta(minutes=5)
BETWEEN_OUTAGES = timedelta(hours=1)  # or between messages about a long one
MOST_NAMED = 30

_WORDS = {
    "offline": ("is offline", "Until it is back, they cannot use it to ask for help."),
    "mains": ("has lost mains power", "It will stop when its battery is empty."),
    # The help control works in safe mode from firmware 0.2.0, and not before.
    "safe_mode": ("is out of order", "Until it is mended, it cannot hear a call for help."),
}


def send_due(store: Store, now: datetime) -> None:
    with store.write() as db:
        served_since = outages.note(db, now)
    with store.read() as db:
        episodes = _untold(db, now, served_since)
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


def report_outage(store: Store, now: datetime) -> None:
    """One message for the whole scheme, with whoever has not been checked on because of it."""
    with store.write() as db:
        outages.note(db, now)
        upkeep = db.get_one(Upkeep, 1, with_for_update=True, populate_existing=True)
        if upkeep.tell_at and now < upkeep.tell_at <= now + BETWEEN_OUTAGES:
            return
        cut_off_at = outages.cut_off_at(db, now)
        news = bool(cut_off_at and now - cut_off_at >= OFFLINE_FOR and cut_off_at != upkeep.told_of)
        unmade = CheckIn.untold & CheckIn.outcome.in_(("missed", "unanswered"))
        unmade |= CheckIn.welfare & (CheckIn.outcome == "due") & news
        lost = db.execute(select(CheckIn.id, Resident).join(Resident).where(unmade)).all()
        if not (lost or news):
            return
        upkeep.tell_at = now + 2 * RETRY_AFTER
    if tell_staff(store, "Companion has had an outage", _outage(cut_off_at, now, lost)):
        with store.write() as db:
            told = update(CheckIn).where(CheckIn.id.in_([number for number, _ in lost]))
            db.execute(told.values(untold=False))
            db.execute(update(Upkeep).values(tell_at=now + BETWEEN_OUTAGES, told_of=cut_off_at))


def _outage(cut_off_at: datetime | None, now: datetime, lost: Sequence[Row[int, Resident]]) -> str:
    said = "Companion's gateway, or a service that it needs, has been out of order."
    if cut_off_at:
        minutes = (now - cut_off_at) // timedelta(minutes=1)
        said = f"No unit has reached Companion's gateway for {minutes} minutes, so none can call."
    people = {resident.id: resident for _, resident in lost}.values()
    names = [(one.full_name or one.name) + f" ({one.flat})" * bool(one.flat) for one in people]
    if len(names) > MOST_NAMED:
        names[MOST_NAMED:] = [f"and {len(names) - MOST_NAMED} more, whom Today lists"]
    return (
        f"{said} Please check on these, who had no check-in: {', '.join(names)}." if names else said
    )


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


def _untold(db: Session, now: datetime, served_since: datetime) -> list[tuple[Alert, Resident]]:
    """Spare, revoked and rehearsing units are left out: nobody relies on them."""
    delivered = select(Alert).where(Alert.delivered_at.is_not(None))
    told = {(alert.unit_id, alert.kind, alert.since) for alert in db.scalars(delivered)}
    episodes = []
    for kind, since, patience in (
        ("offline", Unit.seen_at, OFFLINE_FOR),
        ("mains", Unit.mains_lost_at, ON_BATTERY_FOR),
        ("safe_mode", Unit.safe_mode_at, OFFLINE_FOR),
    ):
        if kind == "offline" and now - served_since < patience:
            continue  # it has not had time to come back from an outage of ours
        query = select(Unit.id, since, Resident).join(Resident)
        query = query.where(~Unit.id.startswith(units.REHEARSAL))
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
