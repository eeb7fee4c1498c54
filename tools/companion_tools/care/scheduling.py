"""Changing the agenda: adding, editing, snoozing and removing its items."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, TypedDict, Unpack

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from companion_tools.care import policies
from companion_tools.care.policies import POLICIES, Policy
from companion_tools.errors import UserError
from companion_tools.language.en import dates
from companion_tools.language.en.medicines import is_same, to_be_taken
from companion_tools.plans import format
from companion_tools.store import agenda, plans, residents, typed
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Item, Occurrence, Plan, Resident
from companion_tools.store.profiles import is_quiet
from companion_tools.typed_files import read_text

MAX_WORDS = 400  # characters
MAX_SCHEDULES = 100  # of one resident
MAX_DAYS_AWAY = 90
MAX_SNOOZE = timedelta(hours=4)
EVERY_DAY = (0, 1, 2, 3, 4, 5, 6)


class Repeat(TypedDict, total=False):
    """The columns of `Item` that say on which days it falls."""

    days: list[int]
    weeks: int
    months: int
    first_day: date
    last_day: date | None
    skipped: list[str]


def plan_names(db: Session) -> list[str]:
    return sorted({plan.name for plan in plans.listed(db)} | format.shipped_plans().keys())


def plan(db: Session, name: str) -> format.Plan:
    """Return a plan. A shipped one is stored the first time that it is wanted."""
    if name in format.shipped_plans() and db.get(Plan, name) is None:
        plans.save(db, name, read_text(format.shipped_plans()[name]))
    return stored(db, name)


def stored(db: Session, name: str) -> format.Plan:
    return format.stored_plan(plans.get(db, name).text, name)


def add_check_in(
    db: Session,
    resident_id: int,
    name: str,
    at: time,
    tries: int = policies.TRIES,
    **repeat: Unpack[Repeat],
) -> Item:
    policy = policies.of_plan(plan(db, name), _checked_tries(tries))
    return _add_schedule(db, resident_id, Item(kind="check_in", plan=name, at=at), policy, repeat)


def add_reminder(
    db: Session, resident_id: int, words: str, question: str, at: time, **repeat: Unpack[Repeat]
) -> Item:
    """Add a carer's reminder, whose words are spoken exactly."""
    item = Item(kind="care_reminder", text=_checked_words(words), at=at)
    return _add_schedule(db, resident_id, item, _policy_of(item.text, question), repeat)


def add_once(db: Session, item: Item, policy: Policy, due_at: datetime) -> Occurrence:
    """Add an item that falls due at this instant, and after it on any `days` that it has."""
    local = due_at.astimezone(item.resident.zone)
    item.at, item.first_day = item.at or local.time(), local.date()
    item.weeks = item.weeks or int(bool(item.days))
    set_policy(item, policy)
    db.add(item)
    return agenda.add_occurrence(db, item, due_at.astimezone(UTC))


def add_own(
    db: Session,
    resident_id: int,
    key: str,
    kind: str,
    text: str,
    due_at: datetime,
    days: Sequence[int] = (),
    **columns: Any,
) -> None:
    """Add a reminder or timer that a resident set. A turn that is heard again replaces its own."""
    if earlier := db.scalar(select(Item).filter_by(key=key)):
        if db.scalar(select(Occurrence.id).filter_by(item_id=earlier.id).where(agenda.SPENT)):
            return
        db.execute(delete(Item).filter_by(id=earlier.id))
    resident = residents.get(db, resident_id)
    item = Item(resident=resident, key=key, kind=kind, text=text, days=list(days), **columns)
    first = add_once(db, item, POLICIES[kind].of_dose(to_be_taken(text)), due_at)
    if item.dose and first.day == resident.day(utc_now()):
        db.flush()
        first.invited = _replaces_a_dose(db, item)  # so that today it only asks


def edit_own(
    db: Session,
    item: Item,
    due_at: datetime | None = None,
    paused_at: datetime | None = None,
    **columns: Any,
) -> None:
    """Change a resident's reminder or timer. As with `edit`, no dose is then invited twice."""
    for name, value in columns.items():
        setattr(item, name, value)
    set_policy(item, POLICIES[item.kind].of_dose(to_be_taken(item.text)))
    its, now = Occurrence.item_id == item.id, utc_now()
    if due_at:
        item.first_day = item.resident.day(due_at)
        unspoken = Occurrence.state.in_((*agenda.AHEAD, *agenda.LIVE)) & ~agenda.SPENT
        db.execute(delete(Occurrence).where(its, unspoken))
    if agenda.repeats(item):
        agenda.reschedule(db, item, now)
    elif due_at:
        invited = db.scalar(select(Occurrence.id).where(its, Occurrence.invited).limit(1))
        _silence(db, its)
        moved = agenda.add_occurrence(db, item, due_at)
        moved.invited = bool(invited)
        if paused_at:
            moved.state, moved.try_at = "paused", paused_at


def edit(
    db: Session,
    item: Item,
    at: time | None = None,
    words: str | None = None,
    question: str | None = None,
    tries: int | None = None,
    **repeat: Unpack[Repeat],
) -> None:
    """Change a check-in or a carer's reminder. A day on which it was spoken gets no other."""
    if item.plan and (words, question) != (None, None):
        raise UserError(f"a check-in's words are in its plan; edit {item.plan} instead")
    if not item.plan:
        item.text = item.text if words is None else _checked_words(words)
        kept = item.tries if item.welfare else policies.TRIES
        set_policy(item, _policy_of(item.text, question or item.asks, kept))
        its = Occurrence.item_id == item.id
        if item.dose:  # what it has said already was the invitation
            spoken = Occurrence.state.in_(agenda.LIVE) & (Occurrence.times_spoken > 0)
            db.execute(update(Occurrence).where(its, spoken).values(invited=True))
        else:  # its next try would repeat the words that invited a dose
            _silence(db, its & Occurrence.invited)
    item.tries = item.tries if tries is None else _checked_tries(tries)
    if at is not None and at != item.at:
        item.at = at
        db.execute(delete(Occurrence).filter_by(item_id=item.id, state="due").where(~agenda.SPENT))
    _set_days(db, item, repeat)


def snooze(db: Session, one: Occurrence, length: timedelta, now: datetime) -> datetime:
    """Have a reminder or a message spoken later, and return when."""
    if not timedelta(0) <= length <= MAX_SNOOZE:
        raise UserError(f"a snooze lasts from 0 to {MAX_SNOOZE // timedelta(minutes=1)} minutes")
    if one.state == "waiting":
        one.due_at += length
        return one.due_at
    one.state, one.try_at = "due", now + length
    one.late_at = one.try_at + timedelta(seconds=one.item.window_s)
    return one.try_at


def remove(db: Session, item: Item) -> list[str]:
    """Stop an item. What was spoken stays on record, and is never spoken again.

    Return a sentence about each item that was typed in its place, and now skips today.
    """
    remove_all(db, Item.id == item.id)
    return [
        f"The one at {other.at:%H:%M} takes its place. {outlook(db, other)}"
        for other in (agenda.schedules(db, item.resident_id) if item.dose else ())
        if _skip_a_second_dose(db, other)
    ]


def remove_all(db: Session, which: ColumnElement[bool]) -> None:
    """Stop the items that meet a condition."""
    _silence(db, Occurrence.item_id.in_(select(Item.id).where(which)))
    db.execute(update(Item).where(which, Item.removed_at.is_(None)).values(removed_at=utc_now()))


def suspend(db: Session, resident: Resident) -> None:
    """End what is under way for a resident, and pause all that is to come until `resume`."""
    hers = Occurrence.resident_id == resident.id
    unspoken = update(Occurrence).where(hers, ~agenda.SPENT).filter_by(state="due")
    db.execute(unspoken.values(state="paused", try_at=None, on_screen=False))
    _silence(db, hers & Occurrence.state.not_in(agenda.AHEAD))
    db.execute(update(Occurrence).where(hers, Occurrence.untold).values(untold=False))
    db.execute(update(Occurrence).where(hers).filter_by(state="waiting").values(state="paused"))


def resume(db: Session, resident: Resident) -> None:
    """Undo `suspend`. What fell due meanwhile is not spoken."""
    paused, now = {"resident_id": resident.id, "state": "paused", "try_at": None}, utc_now()
    for one in db.scalars(select(Occurrence).filter_by(**paused)).all():
        if one.late_at and one.due_at <= now:  # it was waiting for her unit, or in quiet hours
            one.state, one.try_at = "due" if one.late_at > now else "away", now
            continue
        one.state = "waiting" if one.due_at > now or agenda.repeats(one.item) else "away"
        if agenda.repeats(one.item):
            agenda.reschedule(db, one.item, now)


def _silence(db: Session, these: ColumnElement[bool]) -> None:
    """Delete the occurrences that are still to come, and end those that are under way."""
    unspoken = (Occurrence.times_spoken == 0) & ~Occurrence.invited
    coming, live = Occurrence.state.in_(agenda.AHEAD), Occurrence.state.in_(agenda.LIVE)
    db.execute(delete(Occurrence).where(these, coming | live & unspoken))
    db.execute(update(Occurrence).where(these, live).values(state="unanswered"))
    db.execute(update(Occurrence).where(these, Occurrence.on_screen).values(on_screen=False))


def set_away(db: Session, resident: Resident, until: str) -> None:
    """`until` is their last day away, as it was typed, or `none` for now that they are back."""
    today = resident.day(utc_now())
    day = None if until.strip().lower() == "none" else typed.coming_day(until, today)
    if day and not 0 <= (day - today).days <= MAX_DAYS_AWAY:
        raise UserError(f"the last day away must be from today to {MAX_DAYS_AWAY} days ahead")
    resident.away_until = day
    for one in db.scalars(select(Occurrence).filter_by(resident_id=resident.id, state="due")):
        if day and one.item.away == "skip":
            one.state, one.on_screen = "away", False


def warnings(db: Session, resident: Resident) -> list[str]:
    """Return the settings that are allowed, but probably not meant."""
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
    elif not is_today and (any(one.invited for one in earlier) or _replaces_a_dose(db, item)):
        said.append("Today's dose has been invited already, so it will not be spoken again today.")
    elif not is_today:
        said.append(
            f"It will not be spoken{' again' * any(o.times_spoken for o in earlier)} today."
        )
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


def is_same_dose(item: Item, other: Item) -> bool:
    """Return whether two items are for one medicine. Two that name none must be worded alike."""
    unnamed = not (to_be_taken(item.text) and to_be_taken(other.text))
    if unnamed and item.kind == other.kind == "care_reminder":
        return bool(item.dose) and item.text == other.text
    return bool(item.dose) and is_same(item.dose, other.dose)


def set_policy(item: Item, policy: Policy) -> None:
    for name, value in policy._asdict().items():
        setattr(item, name, value)


def _policy_of(words: str, question: str, tries: int = policies.TRIES) -> Policy:
    if question not in policies.QUESTIONS:
        raise UserError(f"choose what it should ask: {', '.join(policies.QUESTIONS)}")
    policy = POLICIES["care_reminder"]._replace(asks=question)
    if question != "nothing":
        policy = policy.about_welfare(tries)
    return policy.of_dose(to_be_taken(words) or "your tablets" * (question == "tablets"))


def _checked_words(words: str) -> str:
    words = typed.line(words, "a reminder", MAX_WORDS)
    if doubt := dates.ambiguity(words):
        raise UserError(f"the reminder: {doubt}")
    return words


def _checked_tries(tries: int) -> int:
    if not 1 <= tries <= policies.MAX_TRIES:
        raise UserError(f"a check-in has from 1 to {policies.MAX_TRIES} tries, not {tries}")
    return tries


def _add_schedule(
    db: Session, resident_id: int, item: Item, policy: Policy, repeat: Repeat
) -> Item:
    resident = residents.present(db, resident_id)
    if len(agenda.schedules(db, resident_id)) >= MAX_SCHEDULES:
        raise UserError(f"{resident.name} has {MAX_SCHEDULES} check-ins and reminders already")
    set_policy(item, policy)
    item.resident, item.first_day = resident, resident.day(utc_now())
    item.days, item.weeks = list(EVERY_DAY), 1
    db.add(item)
    db.flush()
    _set_days(db, item, repeat)
    return item


def _set_days(db: Session, item: Item, repeat: Repeat) -> None:
    for name, value in repeat.items():
        setattr(item, name, value)
    resident, at, now = item.resident, item.at, utc_now()
    if is_silenced(item):
        raise UserError(
            f"{at:%H:%M} is in {resident.name}'s quiet hours ({residents.quiet_hours(resident)})"
        )
    if item.last_day and item.last_day < item.first_day:
        raise UserError(f"its last day, {item.last_day}, is before its first, {item.first_day}")
    if not (item.days or item.months):
        raise UserError("choose at least one day of the week")
    for other in agenda.schedules(db, resident.id):
        if other is not item and other.at == at and _days(item, now) & _days(other, now):
            raise UserError(f"{resident.name} already has {other.label} at {at:%H:%M}")
    if not agenda.reschedule(db, item, now):
        raise UserError("that would never be spoken, since it has no day left")
    _skip_a_second_dose(db, item)


def _days(item: Item, now: datetime) -> set[date]:
    """Return its next hundred days, which is enough to show a clash."""
    coming = agenda.days_from(item, item.resident.day(now))
    return {day for day, _ in zip(coming, range(100), strict=False)}


def is_silenced(item: Item) -> bool:
    return item.quiet == "skip" and is_quiet(item.resident, item.at)


def _replaces_a_dose(db: Session, item: Item) -> bool:
    """Return whether the item was typed in place of one whose dose was invited today."""
    hers = select(Item).filter_by(resident_id=item.resident.id).where(Item.removed_at.is_not(None))
    given = hers.join(Occurrence).filter_by(day=item.resident.day(utc_now()), invited=True)
    replaced = db.scalars(given.where(Occurrence.due_at <= item.added_at))
    return any(is_same_dose(item, other) for other in replaced)


def _skip_a_second_dose(db: Session, item: Item) -> bool:
    """Skip today if the item would repeat a removed one's dose, and return whether it would."""
    now, due_at = utc_now(), agenda.next_at(db, item)
    today = item.resident.day(now)
    if not (due_at and item.resident.day(due_at) == today and _replaces_a_dose(db, item)):
        return False
    item.skipped = sorted({*item.skipped, today.isoformat()})
    agenda.reschedule(db, item, now)
    return True
