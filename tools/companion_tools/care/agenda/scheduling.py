"""Adding, editing and removing the check-ins and reminders that staff schedule."""

from datetime import date, datetime, time
from typing import TypedDict, Unpack

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from companion_tools.care.agenda import descriptions, items, policies
from companion_tools.care.agenda.policies import POLICIES, Policy
from companion_tools.errors import UserError
from companion_tools.language.en import dates
from companion_tools.language.en.medicines import UNNAMED, to_be_taken
from companion_tools.store import agenda, residents, typed
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Item, Occurrence, Resident

MAX_WORDS = 400  # characters
MAX_SCHEDULES = 100  # of one resident
MAX_DAYS_AWAY = 90
EVERY_DAY = (0, 1, 2, 3, 4, 5, 6)


class Repeat(TypedDict, total=False):
    """The columns of `Item` that say on which days it falls."""

    days: list[int]
    weeks: int
    months: int
    first_day: date
    last_day: date | None
    skipped: list[str]


def add_check_in(
    db: Session,
    resident_id: int,
    name: str,
    at: time,
    tries: int = policies.TRIES,
    **repeat: Unpack[Repeat],
) -> Item:
    from companion_tools.care.agenda import check_in_plans  # slow to import

    policy = policies.of_plan(check_in_plans.plan(db, name), _checked_tries(tries))
    return _add_schedule(db, resident_id, Item(kind="check_in", plan=name, at=at), policy, repeat)


def add_reminder(
    db: Session, resident_id: int, words: str, question: str, at: time, **repeat: Unpack[Repeat]
) -> Item:
    """Add a carer's reminder, whose words are spoken exactly."""
    item = Item(kind="care_reminder", text=_checked_words(words), at=at)
    return _add_schedule(db, resident_id, item, _policy_of(item.text, question), repeat)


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
        items.set_policy(item, _policy_of(item.text, question or item.asks, kept))
        its = Occurrence.item_id == item.id
        if item.dose:  # what it has said already was the invitation
            spoken = Occurrence.state.in_(agenda.LIVE) & (Occurrence.times_spoken > 0)
            db.execute(update(Occurrence).where(its, spoken).values(invited=True))
        else:  # its next try would repeat the words that invited a dose
            items.end_occurrences(db, its & Occurrence.invited)
    item.tries = item.tries if tries is None else _checked_tries(tries)
    if at is not None and at != item.at:
        item.at = at
        db.execute(delete(Occurrence).filter_by(item_id=item.id, state="due").where(~agenda.SPENT))
    _set_days(db, item, repeat)


def remove(db: Session, item: Item) -> list[str]:
    """Stop an item. What was spoken stays on record, and is never spoken again.

    Return a sentence about each item that was typed in its place, and now skips today.
    """
    items.remove_all(db, Item.id == item.id)
    return [  # for staff
        f"The one at {other.at:%H:%M} takes its place. {descriptions.outlook(db, other)}"
        for other in (agenda.schedules(db, item.resident_id) if item.dose else ())
        if _skip_a_second_dose(db, other)
    ]


def set_away(db: Session, resident: Resident, until: str) -> None:
    """Pause a resident's schedules until a typed day. `none` says that they are back."""
    today = resident.day(utc_now())
    day = None if until.strip().lower() == "none" else typed.coming_day(until, today)
    if day and not 0 <= (day - today).days <= MAX_DAYS_AWAY:
        raise UserError(f"the last day away must be from today to {MAX_DAYS_AWAY} days ahead")
    resident.away_until = day
    for one in db.scalars(select(Occurrence).filter_by(resident_id=resident.id, state="due")):
        if day and one.item.away == "skip":
            one.state, one.on_screen = "away", False


def _policy_of(words: str, question: str, tries: int = policies.TRIES) -> Policy:
    if question not in policies.QUESTIONS:
        raise UserError(f"choose what it should ask: {', '.join(policies.QUESTIONS)}")
    policy = POLICIES["care_reminder"]._replace(asks=question)
    if question != "nothing":
        policy = policy.about_welfare(tries)
    return policy.of_dose(to_be_taken(words) or UNNAMED * (question == "tablets"))


def _checked_words(words: str) -> str:
    words = typed.line(words, "a reminder", MAX_WORDS)  # for staff
    if ambiguity := dates.ambiguity(words):
        raise UserError(f"the reminder: {ambiguity}")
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
    items.set_policy(item, policy)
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
    if descriptions.is_silenced(item):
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
    """Return an item's next hundred days, which is enough to show a clash with another."""
    coming = agenda.days_from(item, item.resident.day(now))
    return {day for day, _ in zip(coming, range(100), strict=False)}


def _skip_a_second_dose(db: Session, item: Item) -> bool:
    """Skip today if the item would repeat a removed one's dose, and return whether it would."""
    now, due_at = utc_now(), agenda.next_at(db, item) if item.dose else None
    today = item.resident.day(now)
    if not (due_at and item.resident.day(due_at) == today and items.replaces_a_dose(db, item)):
        return False
    item.skipped = sorted({*item.skipped, today.isoformat()})
    agenda.reschedule(db, item, now)
    return True
