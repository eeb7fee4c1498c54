"""Sentences that tell staff when an agenda item will be spoken, or why it will not."""
# All text in this file is for staff.

from collections.abc import Sequence
from datetime import date, datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.care.agenda import items, spoken_messages
from companion_tools.care.help import calls
from companion_tools.store import agenda, residents, typed, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Item, Occurrence, Resident
from companion_tools.store.profiles import is_quiet


def warnings(db: Session, resident: Resident) -> list[str]:
    """Return a warning for each of a resident's settings that is allowed but probably not meant."""
    found = [
        f"the check-in at {one.at:%H:%M} is in {resident.name}'s quiet hours, and will not be made"
        for one in agenda.schedules(db, resident.id)
        if is_silenced(one)
    ]
    for other in residents.called(db, resident.name):
        if other is not resident:
            where = f", in {other.flat}," if other.flat else ""
            found.append(f"resident {other.id}{where} is also called {other.name}")
    return found


def days_in_words(item: Item) -> str:
    """Return the days of a repeating item, such as "Mon, every 2 weeks, until 25 Mar 2027"."""
    today, first = item.resident.day(utc_now()), item.first_day
    if item.months:
        every = f"{item.months} months" if item.months > 1 else "month"
        parts = [f"every {every} on day {first.day}" + " or its last" * (first.day > 28)]
    else:
        parts = [typed.days_in_words(item.days)] + [f"every {item.weeks} weeks"] * (item.weeks > 1)
    if first > today or item.weeks > 1 or item.months > 1:
        parts.append(f"from {first:%d %b %Y}")
    if item.last_day:
        parts.append(f"until {item.last_day:%d %b %Y}")
    if ahead := [day for day in map(date.fromisoformat, item.skipped) if day >= today]:
        parts.append("except " + " and ".join(f"{day:%d %b %Y}" for day in ahead))
    return ", ".join(parts)


def next_spoken(db: Session, item: Item) -> datetime | None:
    """Return an item's next time, passing over the days on which its resident is away."""
    resident, due_at = item.resident, agenda.next_at(db, item)
    if not (due_at and resident.away_until and item.away == "skip" and resident.is_away(due_at)):
        return due_at
    day = next(agenda.days_from(item, resident.away_until + timedelta(1)), None)
    return datetime.combine(day, item.at, resident.zone) if day else None


def outlook(db: Session, item: Item) -> str:
    """Return sentences that say when an item will next be spoken, and if that is not today."""
    resident, due_at = item.resident, next_spoken(db, item)
    today = resident.day(utc_now())
    todays = select(Occurrence).filter_by(item_id=item.id, day=today)
    earlier = db.scalars(todays.where(Occurrence.state != "waiting")).all()
    said = []
    if due_at != agenda.next_at(db, item):
        said.append(f"{resident.name} is away until {resident.away_until:%A %d %B}.")
    is_today = due_at and resident.day(due_at) == today
    if any(one.state in agenda.LIVE for one in earlier):
        said.append("Today's is still under way.")
    elif not is_today and (any(o.invited for o in earlier) or items.replaces_a_dose(db, item)):
        said.append("Today's dose has been invited already, so it will not be spoken again today.")
    elif not is_today:
        again = " again" if any(one.times_spoken for one in earlier) else ""
        said.append(f"It will not be spoken{again} today.")
    if due_at:
        local = due_at.astimezone(resident.zone)
        year = f" {local.year}" * (local.year != today.year)
        when = f"{'today,' if is_today else 'on'} {local:%A %d %B}{year} at {local:%H:%M}"
        said.append(f"It will next be spoken {when}, {resident.time_zone} time.")
    else:
        said.append("It has no later day.")
    if item.dose and resident.doses_held_at:
        said.append("But no dose is invited since a possible overdose, until staff resume them.")
    return " ".join(said)


def is_silenced(item: Item) -> bool:
    return item.quiet == "skip" and is_quiet(item.resident, item.at)


def broadcast_outlook(to: Sequence[Resident], at: str, on: str) -> str:
    """Return a sentence that says when a broadcast will be spoken."""
    if not at.strip():
        return "Each hears it as soon as their unit is free, and any quiet hours are over."
    days = sorted({spoken_messages.due_time(resident, at, on).date() for resident in to})
    when = f"{' or '.join(f'{day:%A %d %B}' for day in days)} at {typed.clock_time(at):%H:%M}"
    return f"Each hears it on {when} by their own clock, or when any quiet hours are over."


def message_outlook(db: Session, one: Occurrence, at: datetime) -> str:
    """Return a sentence that says what will become of a message or a reminder that is due then."""
    item, resident, now = one.item, one.item.resident, utc_now()
    name, local, soon = resident.name, at.astimezone(resident.zone), at <= now
    calling = soon and item.in_call != "sound" and resident.id in calls.holding(db, now)
    when = "as soon as their unit is free" if soon else _when(local)
    if all(unit.revoked for unit in units.of_resident(db, resident.id)):
        return f"{name} has no unit yet." + f" It is due {when}." * (not soon)
    if item.dose and resident.doses_held_at:
        unless = "" if soon else " unless doses are resumed first"
        return f"{name} will not hear it{unless}: no dose is invited since a possible overdose."
    if calling and item.in_call == "withhold":
        return f"{name} will not hear it: no dose is invited during a call for help."
    if resident.quiet_until and is_quiet(resident, local.time()):
        if item.quiet == "sound":
            return f"{name} will hear it {when}, even in their quiet hours."
        end = datetime.combine(local.date(), resident.quiet_until, resident.zone)
        when = f"when their quiet hours end, {_when(end + timedelta(end < local))}"
    elif calling:
        when = "when their call for help ends, or an hour after their last sign of trouble"
    return f"{name} will hear it {when}."


def _when(local: datetime) -> str:
    days_ahead = (local.date() - utc_now().astimezone(local.tzinfo).date()).days
    day = {0: "today,", 1: "tomorrow,"}.get(days_ahead, "on")
    return f"{day} {local:%A %d %B at %H:%M}"
