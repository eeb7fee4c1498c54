"""The agenda's rows: the days on which an item falls, and reading what is ahead or past."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple

from dateutil import rrule
from sqlalchemy import Select, delete, select
from sqlalchemy.orm import Session

from companion_tools.errors import UserError
from companion_tools.store.clock import FUTURE
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Item, Occurrence

SCHEDULED = ("check_in", "care_reminder")  # by staff
OWN = ("reminder", "timer")
LIVE = ("due", "asked")
PAGE, MAX_PAGE = 500, 1_000_000
SHOWN_FOR = timedelta(days=7)
LATE_ANSWER = timedelta(hours=3)  # to a carer's question, which then leaves the screen
JUST_SOUNDED = timedelta(hours=1)
# Something of this day was said, or must not be, so no edit gives the day another.
SPENT = (
    (Occurrence.times_spoken > 0)
    | Occurrence.invited
    | Occurrence.state.in_(("asked", "answered", "declined", "withheld", "unknown"))
)


class Entry(NamedTuple):
    """An occurrence with its item, as a gateway keeps it."""

    id: int
    item_id: int
    due_at: datetime
    state: str
    times_spoken: int
    on_screen: bool
    kind: str
    key: str | None
    plan: str | None
    text: str
    sender: str
    again: str
    asks: str
    quiet: str
    away: str
    in_call: str
    dose: str
    at: time
    first_day: date
    last_day: date | None
    weeks: int
    days: list[int]
    months: int
    skipped: list[str]
    try_at: datetime | None
    invited: bool
    length_s: int | None
    changed_in: str | None
    taken_at: datetime | None

    @property
    def is_open(self) -> bool:
        return self.on_screen or self.state in ("waiting", "paused", *LIVE)

    @property
    def has_sounded(self) -> bool:
        """Return whether it was spoken or shown, so that it can be snoozed."""
        return bool(self.times_spoken or self.on_screen) and not self.plan

    @property
    def next_at(self) -> datetime:
        """Return its time, or that of its next try."""
        return self.try_at if self.state == "due" and self.try_at else self.due_at

    def left(self, now: datetime) -> timedelta:
        """Return how long a timer has to run. A paused one has not run since `try_at`."""
        return self.next_at - (self.try_at if self.state == "paused" and self.try_at else now)


class Occasion(NamedTuple):
    """As much of a check-in, or of a carer's reminder, as a page shows."""

    resident_id: int
    item_id: int
    due_at: datetime
    state: str
    answered_at: datetime | None
    raised: bool
    plan: str | None
    text: str
    welfare: bool

    @property
    def label(self) -> str:
        return self.plan or f"“{self.text}”"


def _selecting(fields: tuple[str, ...]) -> Select[Any]:
    columns = (getattr(Occurrence, name, None) or getattr(Item, name) for name in fields)
    return select(*columns).join_from(Occurrence, Item)


ENTRIES, _OCCASIONS = _selecting(Entry._fields), _selecting(Occasion._fields)


def repeats(item: Item | Entry) -> bool:
    return bool(item.weeks or item.months)


def days_from(item: Item | Entry, start: date) -> Iterator[date]:
    """Yield the days on which a repeating item falls, from `start` on."""
    span: dict[str, Any] = {"dtstart": item.first_day, "until": item.last_day}
    if item.months:  # the 31st is the last day of a shorter month
        dates = range(min(item.first_day.day, 28), item.first_day.day + 1)
        rule = rrule.rrule(
            rrule.MONTHLY, interval=item.months, bymonthday=dates, bysetpos=-1, **span
        )
    else:
        rule = rrule.rrule(rrule.WEEKLY, interval=item.weeks, byweekday=item.days, wkst=0, **span)
    days = (moment.date() for moment in rule.xafter(datetime.combine(start, time()), inc=True))
    return (day for day in days if day.isoformat() not in item.skipped)


def add_occurrence(db: Session, item: Item, due_at: datetime) -> Occurrence:
    whose = {"item": item, "resident_id": item.resident.id, "kind": item.kind}
    db.add(added := Occurrence(day=item.resident.day(due_at), due_at=due_at, **whose))
    db.flush()
    return added


def add_next(db: Session, item: Item, after: datetime) -> Occurrence | None:
    """Store a repeating item's next time, unless it has ended.

    When the clocks go back that is the first of two, and when they go forward over it, it is as
    much later.
    """
    start, zone = item.resident.day(after) - timedelta(1), item.resident.zone
    since = Occurrence.item_id == item.id, Occurrence.due_at > after - timedelta(3)
    stored = db.execute(select(Occurrence.day, Occurrence.due_at, SPENT).where(*since)).all()
    for day in days_from(item, start):
        due_at = datetime.combine(day, item.at, zone).astimezone(UTC)
        taken = any(at == due_at or (spent and on == day) for on, at, spent in stored)
        if due_at > after and not taken:
            added = add_occurrence(db, item, due_at)
            added.day = day
            return added
    return None


def reschedule(db: Session, item: Item, now: datetime) -> Occurrence | None:
    """Replace a repeating item's next time, after a change to when it falls."""
    db.execute(delete(Occurrence).filter_by(item_id=item.id, state="waiting"))
    return add_next(db, item, now)


def next_at(db: Session, item: Item) -> datetime | None:
    return db.scalar(select(Occurrence.due_at).filter_by(item_id=item.id, state="waiting"))


def of_resident(db: Session, resident_id: int, now: datetime) -> tuple[Entry, ...]:
    """Return, in order, what is open, what has just sounded, and the last day's messages."""
    hers = ENTRIES.where(Occurrence.resident_id == resident_id)
    lately = Occurrence.state == "answered", Occurrence.due_at > now - timedelta(1)
    sounded = Occurrence.times_spoken > 0, Occurrence.due_at > now - JUST_SOUNDED
    queries = (
        hers.where(Occurrence.state.in_(("waiting", "paused", *LIVE))),
        hers.where(Item.removed_at.is_(None), *sounded),
        hers.where(Occurrence.on_screen),
        hers.where(Item.kind == "message", *lately),
    )
    found = {row.id: Entry._make(row) for query in queries for row in db.execute(query)}
    return tuple(sorted(found.values(), key=lambda entry: (entry.due_at, entry.id)))


def schedules(db: Session, resident_id: int | None = None, page: int = 1) -> list[Item]:
    """Return a page of the check-ins and carers' reminders that are still to be given."""
    coming = select(Occurrence.id).filter_by(state="waiting").where(Occurrence.item_id == Item.id)
    query = select(Item).where(Item.kind.in_(SCHEDULED), coming.exists())
    query = query.filter_by(resident_id=resident_id) if resident_id else query
    return list(db.scalars(_paged(query.order_by(Item.resident_id, Item.at, Item.id), page)))


def schedule(db: Session, number: int) -> Item:
    item = db.get(Item, number) if 0 < number < 1 << 31 else None
    if item and item.kind in SCHEDULED and not item.removed_at:
        return item
    raise UserError(f"there is no schedule {number}; see `companion schedule list`")


def occasions(db: Session, since: datetime, resident_id: int | None = None) -> list[Occasion]:
    """Return those that have fallen due, newest first, without any from a clock that was ahead."""
    query = _OCCASIONS.where(Occurrence.kind.in_(SCHEDULED), Occurrence.state != "waiting")
    query = query.where(Occurrence.resident_id == resident_id) if resident_id else query
    query = query.where(Occurrence.due_at.between(since, utc_now() + FUTURE))
    return list(map(Occasion._make, db.execute(query.order_by(Occurrence.due_at.desc()))))


def coming(db: Session, since: datetime, until: datetime) -> list[tuple[int, datetime]]:
    """Return whose check-ins and carers' reminders are still to fall due, the latest first."""
    query = select(Occurrence.resident_id, Occurrence.due_at).filter_by(state="waiting")
    query = query.where(Occurrence.kind.in_(SCHEDULED), Occurrence.due_at.between(since, until))
    return [(whose, at) for whose, at in db.execute(query.order_by(Occurrence.due_at.desc()))]


def undelivered(db: Session, since: datetime) -> list[Occurrence]:
    """Return the reminders and messages that were never spoken or cancelled, oldest first."""
    query = select(Occurrence).filter_by(state="missed").where(Occurrence.kind.not_in(SCHEDULED))
    query = query.join(Item).where(Occurrence.due_at > since, Item.removed_at.is_(None))
    return list(db.scalars(query.order_by(Occurrence.due_at)))


def reminders(
    db: Session,
    resident_id: int | None = None,
    kinds: tuple[str, ...] = (*OWN, "message"),
    page: int = 1,
) -> list[Occurrence]:
    """Return a page of the reminders and messages that are open or recent, the latest first."""
    shown = Occurrence.on_screen | (Occurrence.due_at > utc_now() - SHOWN_FOR)
    # Hidden from the index on kinds, SQLite reads the page off the end of the one on times.
    of_kind = Occurrence.kind.concat("").in_(kinds) if kinds[1:] else Occurrence.kind == kinds[0]
    query = select(Occurrence).where(shown, of_kind)
    query = query.filter_by(resident_id=resident_id) if resident_id else query
    return list(db.scalars(_paged(query.order_by(Occurrence.due_at.desc(), Occurrence.id), page)))


def reminder(db: Session, number: int) -> Occurrence:
    found = db.get(Occurrence, number) if 0 < number < 1 << 31 else None
    if found and found.kind not in SCHEDULED and found.is_open:
        return found
    raise UserError(f"reminder {number} is not open; see `companion reminder list`")


def _paged(query: Select[Any], page: int) -> Select[Any]:
    return query.limit(PAGE).offset((page - 1) * PAGE)
