"""Telling contacts and staff, once an episode, that a unit or the gateway is out of order."""

from datetime import datetime, timedelta

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from companion_tools.care import outages
from companion_tools.care.notifications import outbox
from companion_tools.language.en import contact_messages
from companion_tools.store import profiles, units
from companion_tools.store.models import Item, Occurrence, Resident, TimeCheck, Unit

OFFLINE_FOR = timedelta(minutes=15)
ON_BATTERY_FOR = timedelta(minutes=1)
BETWEEN_OUTAGES = timedelta(hours=1)  # or between messages about a long one


def report_units(db: Session, now: datetime) -> None:
    """Post an alert for each unit with a fault, unless it is spare, revoked or for rehearsal."""
    served_since = outages.note(db, now)
    for kind, since, wait in (
        ("switched_off", Unit.seen_at, timedelta(0)),
        ("offline", Unit.seen_at, OFFLINE_FOR),
        ("mains", Unit.mains_lost_at, ON_BATTERY_FOR),
        ("safe_mode", Unit.safe_mode_at, OFFLINE_FOR),
    ):
        if kind == "offline" and now - served_since < wait:
            continue  # it has not had time to come back from an outage of ours
        query = select(Unit.id, since, Resident).join(Resident).where(since <= now - wait)
        query = query.where(~Unit.id.startswith(units.REHEARSAL), Unit.token_hash.is_not(None))
        # Of a unit that is switched off, no other fault is worth a message.
        query = query.where(Unit.switched_off == (kind == "switched_off"))
        for unit_id, began, resident in db.execute(query).all():
            assert began
            if not outbox.is_posted(db, topic := f"{kind}/{unit_id}/{began:%Y%m%dT%H%M%S}"):
                local = began.astimezone(resident.zone)
                text = contact_messages.unit_fault(resident.name, unit_id, kind, local)
                to = profiles.of_resident(db, resident.id).takers_of_alerts
                outbox.post(db, topic, to, *text, now, resident.id)


def report_outage(db: Session, now: datetime) -> None:
    """Post one message to staff about an outage, naming those who missed something in it."""
    outages.note(db, now)
    upkeep = db.get_one(TimeCheck, 1, with_for_update=True, populate_existing=True)
    if upkeep.tell_at and now < upkeep.tell_at <= now + BETWEEN_OUTAGES:
        return
    overdue = Occurrence.state == "waiting", Occurrence.due_at < now - outages.GAP
    if db.scalar(select(Occurrence.id).where(*overdue).limit(1)):
        return  # the agenda is still catching up, so the list would be incomplete
    cut_off_at = outages.cut_off_at(db, now)
    news = bool(cut_off_at and now - cut_off_at >= OFFLINE_FOR and cut_off_at != upkeep.told_of)
    lost = Occurrence.untold & Occurrence.state.in_(("missed", "unanswered"))
    ids = set(db.scalars(select(Occurrence.resident_id).where(lost).distinct()))
    if news:
        waiting = select(Item.resident_id).join(Occurrence).filter_by(state="due")
        ids |= set(db.scalars(waiting.where(Item.welfare)))
    if ids or news:
        people = db.scalars(select(Resident).where(Resident.id.in_(ids)).order_by(Resident.id))
        minutes = (now - cut_off_at) // timedelta(minutes=1) if cut_off_at else None
        body = contact_messages.outage(minutes, [(p.full_name or p.name, p.flat) for p in people])
        if tell_staff(db, "outage", contact_messages.OUTAGE_TITLE, body, now):
            db.execute(update(Occurrence).where(lost).values(untold=False))
            upkeep.tell_at, upkeep.told_of = now + BETWEEN_OUTAGES, cut_off_at


def tell_staff(db: Session, topic: str, title: str, body: str, now: datetime) -> bool:
    """Post a message to staff that concerns no one resident. Return whether there are any."""
    staff = profiles.of_resident(db, None).staff
    outbox.post(db, f"{topic}/{now.isoformat()}", staff, title, body, now)
    return bool(staff)
