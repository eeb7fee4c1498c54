"""Messages from staff and relatives, which are spoken to a resident word for word."""

import uuid
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from companion_tools.care.agenda import items
from companion_tools.care.agenda.policies import POLICIES
from companion_tools.care.help import escalation
from companion_tools.errors import UserError
from companion_tools.language.en import dates, family_page
from companion_tools.language.en.medicines import dose_in_message
from companion_tools.language.en.screen_text import drawable
from companion_tools.store import agenda, residents
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Call, Item, Occurrence, Resident
from companion_tools.store.typed import calendar_day, clock_time, line

MAX_TEXT = 200  # as much as the screen holds
MAX_SENDER = 40
MAX_OPEN = 50  # of a resident's own reminders, and as many again of messages to them
MOST_FROM_A_RELATIVE = 5  # in a day, that have not been acknowledged


class Broadcast(NamedTuple):
    key: str
    text: str
    sender: str
    due_at: datetime
    withdrawn: bool
    statuses: Counter[str]  # how many residents' messages have each
    is_open: bool


def send(
    db: Session,
    to: Resident | Sequence[Resident],
    text: str,
    sender: str = "",
    at: str = "",
    on: str = "",
    relative_id: int | None = None,
) -> list[Occurrence]:
    """Add a message, as it was typed, for one resident or as a broadcast to several."""
    text, sender = checked(to, text, sender)
    policy, broadcast = POLICIES["message"], None
    if isinstance(to, Resident):
        _check_room(db, residents.present(db, to.id), relative_id)
        if not (relative_id or at.strip()) and _is_calling(db, to):
            policy = policy._replace(quiet="sound", in_call="sound")  # such as "I am on my way"
        to = [to]
    else:
        broadcast = uuid.uuid4().hex
    policy, added = policy.of_dose(dose_in_message(text)), []
    for resident in to:
        item = Item(resident=resident, kind="message", text=text, sender=sender)
        item.relative_id, item.broadcast = relative_id, broadcast
        added.append(items.add_once(db, item, policy, due_time(resident, at, on)))
    db.flush()
    return added


def checked(to: Resident | Sequence[Resident], text: str, sender: str) -> tuple[str, str]:
    """Return the words and the sender as they are stored, or raise `UserError`."""
    text = line(text, family_page.A_MESSAGE, MAX_TEXT)
    if not 0 < len(drawable(text)) <= MAX_TEXT:
        raise UserError(family_page.NOT_WORDS.format(MAX_TEXT))
    if ambiguity := dates.ambiguity(text):
        raise UserError(ambiguity)
    sender = sender.strip() and line(sender, "the sender's name", MAX_SENDER)  # for staff
    if not to:
        raise UserError("there are no residents yet")
    return text, sender


def _check_room(db: Session, resident: Resident, relative_id: int | None) -> None:
    """Refuse a message if too many wait. Those over a day old do not count."""
    since, theirs = utc_now() - timedelta(1), agenda.reminders(db, resident.id, ("message",))
    senders = [one.item.relative_id for one in theirs if one.is_open and one.due_at > since]
    if len(senders) >= MAX_OPEN:
        raise UserError(family_page.TOO_MANY.format(name=resident.name, count=MAX_OPEN))
    if relative_id and senders.count(relative_id) >= MOST_FROM_A_RELATIVE:
        raise UserError(family_page.TOO_MANY_OF_YOURS.format(MOST_FROM_A_RELATIVE))


def broadcasts(db: Session) -> list[Broadcast]:
    """Return the messages to everybody that are open or recent, the latest first."""
    columns = Item.broadcast, Item.text, Item.sender, Item.removed_at.is_not(None)
    states = Occurrence.state, Occurrence.times_spoken, Occurrence.on_screen
    query = select(*columns, *states, func.min(Occurrence.due_at), func.count()).join(Occurrence)
    query = query.where(Item.broadcast.is_not(None), agenda.is_shown()).group_by(*columns, *states)
    found: dict[str, Broadcast] = {}
    for key, text, sender, removed, state, spoken, shown, due_at, count in db.execute(query):
        assert key
        one = Occurrence(state=state, times_spoken=spoken, on_screen=shown)
        so_far = found.get(key, Broadcast(key, text, sender, due_at, True, Counter(), False))
        so_far.statuses[one.status] += count
        found[key] = so_far._replace(
            withdrawn=so_far.withdrawn and removed, is_open=so_far.is_open or one.is_open
        )
    return sorted(found.values(), key=lambda one: one.due_at, reverse=True)


def withdraw(db: Session, broadcast: str) -> str:
    """Stop a broadcast in every home, and return a sentence that says how many have heard it."""
    its = select(func.count()).select_from(Occurrence).join(Item).filter_by(broadcast=broadcast)
    heard = db.scalar(its.where((Occurrence.times_spoken > 0) | (Occurrence.state == "answered")))
    items.remove_all(db, Item.broadcast == broadcast)
    return f"It had reached {counted(heard or 0)}."  # for staff


def counted(count: int) -> str:
    return f"{count:,} resident{'s' * (count != 1)}"


def _is_calling(db: Session, resident: Resident) -> bool:
    theirs = select(Call.id).filter_by(resident_id=resident.id)
    return db.scalar(theirs.where(Call.state.in_(escalation.ACTIVE))) is not None


def due_time(resident: Resident, at: str, on: str) -> datetime:
    """Return when a message is due, from the time and the day as they were typed."""
    now, at, on = utc_now().astimezone(resident.zone), at.strip(), on.strip()
    if on and not at:
        raise UserError("give a time as well as the day")
    if not at:
        return now
    due = datetime.combine(calendar_day(on) if on else now.date(), clock_time(at), resident.zone)
    if due > now - timedelta(minutes=1):
        return due
    if on:
        raise UserError(f"{due:%H:%M on %d %B %Y} has passed, on {resident.name}'s clock")
    return due + timedelta(days=1)
