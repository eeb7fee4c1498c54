"""Changing the agenda: adding, editing, snoozing and removing its items."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import TypedDict, Unpack

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from companion_tools.care import policies
from companion_tools.care.policies import POLICIES, Policy
from companion_tools.errors import UserError
from companion_tools.language.english.medicines import to_be_taken
from companion_tools.plans import format
from companion_tools.speech import dates
from companion_tools.store import agenda, plans, residents, typed
from companion_tools.store.columns import utc_now
from companion_tools.store.homes import is_quiet
from companion_tools.store.models import Item, Occurrence, Plan, Resident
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
    item.at, item.first_day, item.weeks = local.time(), local.date(), int(bool(item.days))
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
) -> None:
    """Add a reminder or timer that a resident set. A turn that is heard again replaces its own."""
    if earlier := db.scalar(select(Item).filter_by(key=key)):
        if db.scalar(select(Occurrence.id).filter_by(item_id=earlier.id).where(agenda.SPENT)):
            return
        db.execute(delete(Item).filter_by(id=earlier.id))
    resident = residents.get(db, resident_id)
    item = Item(resident=resident, key=key, kind=kind, text=text, days=list(days))
    add_once(db, item, POLICIES[kind].of_dose(to_be_taken(text)), due_at)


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
    if item.plan and (words or question):
        raise UserError(f"a check-in's words are in its plan; edit {item.plan} instead")
    if not item.plan:
        item.text = item.text if words is None else _checked_words(words)
        set_policy(item, _policy_of(item.text, question or item.asks, item.tries))
    item.at = item.at if at is None else at
    item.tries = item.tries if tries is None else _checked_tries(tries)
    if at is not None:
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


def remove(db: Session, item: Item) -> None:
    """Stop an item. What was spoken stays on record, and is never spoken again."""
    item.removed_at, its = utc_now(), Occurrence.item_id == item.id
    unspoken = Occurrence.state.in_(("waiting", *agenda.LIVE)) & (Occurrence.times_spoken == 0)
    db.execute(delete(Occurrence).where(its, unspoken, ~Occurrence.invited))
    live = update(Occurrence).where(its, Occurrence.state.in_(agenda.LIVE))
    db.execute(live.values(state="unanswered"))
    db.execute(update(Occurrence).where(its, Occurrence.on_screen).values(on_screen=False))
    for other in agenda.schedules(db, item.resident_id):
        _skip_a_second_dose(db, other)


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
        if _is_silenced(one)
    ]
    for other in residents.called(db, resident.name):
        if other is not resident:
            where = f", in {other.flat}," if other.flat else ""
            found.append(f"resident {other.id}{where} is also called {other.name}")
    return found


def set_policy(item: Item, policy: Policy) -> None:
    for name, value in policy._asdict().items():
        setattr(item, name, value)


def _policy_of(words: str, question: str, tries: int = 0) -> Policy:
    if question not in policies.QUESTIONS:
        raise UserError(f"choose what it should ask: {', '.join(policies.QUESTIONS)}")
    policy = POLICIES["care_reminder"]._replace(asks=question)
    if question != "nothing":
        policy = policy.about_welfare(tries or policies.TRIES)
    return policy.of_dose(to_be_taken(words) or "your tablets" * (question == "tablets"))


def _checked_words(words: str) -> str:
    words = typed.line(words, "a reminder", MAX_WORDS)
    if doubt := dates.doubt(words):
        raise UserError(f"the reminder: {doubt}")
    return words


def _checked_tries(tries: int) -> int:
    if not 1 <= tries <= policies.MAX_TRIES:
        raise UserError(f"a check-in has from 1 to {policies.MAX_TRIES} tries, not {tries}")
    return tries


def _add_schedule(
    db: Session, resident_id: int, item: Item, policy: Policy, repeat: Repeat
) -> Item:
    resident = residents.get(db, resident_id)
    if len(agenda.schedules(db, resident_id)) >= MAX_SCHEDULES:
        raise UserError(f"{resident.name} has {MAX_SCHEDULES} check-ins and reminders already")
    set_policy(item, policy)
    item.resident, item.first_day = resident, resident.day(utc_now())
    item.days, item.weeks = list(EVERY_DAY), 1
    db.add(item)
    db.flush()
    _set_days(db, item, repeat)
    _skip_a_second_dose(db, item)
    return item


def _set_days(db: Session, item: Item, repeat: Repeat) -> None:
    for name, value in repeat.items():
        setattr(item, name, value)
    resident, at, now = item.resident, item.at, utc_now()
    if _is_silenced(item):
        raise UserError(
            f"{at:%H:%M} is in {resident.name}'s quiet hours ({residents.quiet_hours(resident)})"
        )
    if not (item.days or item.months):
        raise UserError("choose at least one day of the week")
    for other in agenda.schedules(db, resident.id):
        if other is not item and other.at == at and _days(item, now) & _days(other, now):
            raise UserError(f"{resident.name} already has {other.label} at {at:%H:%M}")
    if not agenda.reschedule(db, item, now):
        raise UserError("that would never be spoken, since all of its days have passed")


def _days(item: Item, now: datetime) -> set[date]:
    """Return its next hundred days, which is enough to show a clash."""
    coming = agenda.days_from(item, item.resident.day(now))
    return {day for day, _ in zip(coming, range(100), strict=False)}


def _is_silenced(item: Item) -> bool:
    return item.quiet == "skip" and is_quiet(item.resident, item.at)


def _skip_a_second_dose(db: Session, item: Item) -> None:
    """Begin tomorrow, if the item was typed in place of one whose dose was invited today."""
    now, resident = utc_now(), item.resident
    replaced = select(Item.id).filter_by(resident_id=resident.id, dose=item.dose)
    given = select(Occurrence.id).filter_by(day=resident.day(now), invited=True)
    given = given.where(Occurrence.item_id.in_(replaced.where(Item.removed_at.is_not(None))))
    if item.dose and db.scalar(given.where(Occurrence.due_at <= item.added_at)):
        item.skipped = sorted({*item.skipped, resident.day(now).isoformat()})
        agenda.reschedule(db, item, now)
