"""What is to be said to a resident at a set time. `care.reminders` keeps the time."""

import uuid
from collections.abc import Sequence
from datetime import datetime, time, timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from companion_tools.errors import UserError
from companion_tools.speech import dates
from companion_tools.speech.text import drawable
from companion_tools.store import residents
from companion_tools.store.columns import insert_once, utc_now
from companion_tools.store.models import Reminder, Resident
from companion_tools.store.typed import calendar_day, clock_time, line

MAX_TEXT = 200  # as much as the screen holds
MAX_SENDER = 40
MAX_OPEN = 50  # of a resident's own, and as many again of messages to them
SHOWN_FOR = timedelta(days=7)


def add(
    db: Session,
    resident_id: int,
    series: str,
    kind: str,
    text: str,
    due_at: datetime,
    days: Sequence[int] = (),
    sender: str = "",
    at: time | None = None,
) -> None:
    """With `days` it repeats, `at` that time on their clock or else at that of `due_at`."""
    at = at or due_at.astimezone(residents.get(db, resident_id).zone).time()
    fields = {"kind": kind, "text": text, "sender": sender, "at": at, "days": list(days)}
    insert_once(
        db, Reminder, resident_id=resident_id, series=series, due_at=due_at, try_at=due_at, **fields
    )


def send(
    db: Session,
    to: Sequence[Resident],
    text: str,
    sender: str = "",
    at: str = "",
    on: str = "",
    relative: str = "",
) -> list[datetime]:
    """A carer's message, as it was typed. Returns when it is due for each, on their clock."""
    text = line(text, "a message", MAX_TEXT)
    if not 0 < len(drawable(text)) <= MAX_TEXT:
        raise UserError(f"a message must be words, and the screen has room for {MAX_TEXT} letters")
    if doubt := dates.doubt(text):
        raise UserError(doubt)
    sender = sender.strip() and line(sender, "the sender's name", MAX_SENDER)
    if not to:
        raise UserError("there are no residents yet")
    moments = [_moment(resident, at.strip(), on.strip()) for resident in to]
    for resident, due_at in zip(to, moments, strict=True):
        unread = select(Reminder.id).filter_by(resident_id=resident.id, kind="message", ended=None)
        if len(db.scalars(unread).all()) >= MAX_OPEN:
            raise UserError(f"{resident.name} has {MAX_OPEN} messages waiting; cancel some first")
        add(
            db, resident.id, f"{uuid.uuid4().hex}{relative}", "message", text, due_at, sender=sender
        )
    return moments


def sent_by(db: Session, resident_id: int, relative: str) -> list[Reminder]:
    """Their login ends the name of the series, since anybody can be typed in as the sender."""
    return [one for one in listed(db, resident_id) if one.series[32:] == relative]


def _moment(resident: Resident, at: str, on: str) -> datetime:
    now = utc_now().astimezone(resident.zone)
    if on and not at:
        raise UserError("give a time as well as the day")
    if not at:
        return now
    moment = datetime.combine(calendar_day(on) if on else now.date(), clock_time(at), resident.zone)
    if moment > now - timedelta(minutes=1):
        return moment
    if on:
        raise UserError(f"{moment:%H:%M on %d %B %Y} has passed, on {resident.name}'s clock")
    return moment + timedelta(days=1)


def listed(db: Session, resident_id: int | None = None) -> list[Reminder]:
    """Those that are open or recent, the latest first."""
    shown = Reminder.ended.is_(None) | (Reminder.due_at > utc_now() - SHOWN_FOR)
    query = select(Reminder).where(shown).order_by(Reminder.due_at.desc(), Reminder.id)
    return list(db.scalars(query.filter_by(resident_id=resident_id) if resident_id else query))


def undelivered(db: Session, since: datetime) -> list[Reminder]:
    query = select(Reminder).filter_by(times_spoken=0, try_at=None, ended=None)
    return list(db.scalars(query.where(Reminder.due_at > since)))


def get(db: Session, number: int) -> Reminder:
    if 0 < number < 1 << 31 and (found := db.get(Reminder, number)) and not found.ended:
        return found
    raise UserError(f"reminder {number} is not open; see `companion reminder list`")


def cancel(db: Session, series: str) -> None:
    db.execute(delete(Reminder).filter_by(series=series, ended=None))
