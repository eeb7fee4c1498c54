"""Messages from staff and relatives, which are spoken to a resident word for word."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.care import calls, escalation, scheduling
from companion_tools.care.policies import POLICIES
from companion_tools.errors import UserError
from companion_tools.language.english.medicines import dose_in_message
from companion_tools.speech import dates
from companion_tools.speech.text import drawable
from companion_tools.store import agenda, units
from companion_tools.store.columns import utc_now
from companion_tools.store.homes import is_quiet
from companion_tools.store.models import Call, Item, Occurrence, Resident
from companion_tools.store.typed import calendar_day, clock_time, line

MAX_TEXT = 200  # as much as the screen holds
MAX_SENDER = 40
MAX_OPEN = 50  # of a resident's own reminders, and as many again of messages to them


def send(
    db: Session,
    to: Resident | Sequence[Resident],
    text: str,
    sender: str = "",
    at: str = "",
    on: str = "",
    relative: str = "",
) -> list[Occurrence]:
    """Add a message, as it was typed, for one resident or as a broadcast to several."""
    text = line(text, "a message", MAX_TEXT)
    if not 0 < len(drawable(text)) <= MAX_TEXT:
        raise UserError(f"a message must be words, and the screen has room for {MAX_TEXT} letters")
    if doubt := dates.doubt(text):
        raise UserError(doubt)
    sender = sender.strip() and line(sender, "the sender's name", MAX_SENDER)
    if not to:
        raise UserError("there are no residents yet")
    policy, added = POLICIES["message"], []
    if isinstance(to, Resident) and not (relative or at.strip()) and _is_calling(db, to):
        policy = policy._replace(quiet="sound", in_call="sound")  # such as "I am on my way"
    policy = policy.of_dose(dose_in_message(text))
    for resident in [to] if isinstance(to, Resident) else to:
        if sum(one.is_open for one in agenda.reminders(db, resident.id, ("message",))) >= MAX_OPEN:
            raise UserError(f"{resident.name} has {MAX_OPEN} messages waiting; cancel some first")
        due_at = _moment(resident, at.strip(), on.strip())
        item = Item(resident=resident, kind="message", text=text, sender=sender, relative=relative)
        added.append(scheduling.add_once(db, item, policy, due_at))
    return added


def outlook(db: Session, one: Occurrence, at: datetime) -> str:
    """Return a sentence that says what will become of a message or a reminder that is due then."""
    item, resident, now = one.item, one.item.resident, utc_now()
    name, local, soon = resident.name, at.astimezone(resident.zone), at <= now
    calling = soon and item.in_call != "sound" and resident.id in calls.holding(db, now)
    when = "as soon as their unit is free" if soon else f"on {local:%A %d %B at %H:%M}"
    if all(unit.revoked for unit in units.of_resident(db, resident.id)):
        return f"{name} has no unit yet."
    if item.dose and resident.doses_held_at:
        unless = "" if soon else " unless doses are resumed first"
        return f"{name} will not hear it{unless}: no dose is invited since a possible overdose."
    if calling and item.in_call == "withhold":
        return f"{name} will not hear it: no dose is invited during a call for help."
    if is_quiet(resident, local.time()):
        if item.quiet == "sound":
            return f"{name} will hear it {when}, even in their quiet hours."
        when = f"when their quiet hours end, at {resident.quiet_until:%H:%M}"
    elif calling:
        when = "when their call for help ends, or an hour after their last sign of trouble"
    return f"{name} will hear it {when}."


def sent_by(db: Session, resident_id: int, relative: str) -> list[Occurrence]:
    found = agenda.reminders(db, resident_id, ("message",))
    return [one for one in found if one.item.relative == relative]


def _is_calling(db: Session, resident: Resident) -> bool:
    hers = select(Call.id).filter_by(resident_id=resident.id)
    return db.scalar(hers.where(Call.state.in_(escalation.URGENT))) is not None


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
