"""Queries on agenda items and their occurrences, and the days on which an item repeats."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple

from dateutil import rrule
from sqlalchemy import ColumnElement, Select, bindparam, delete, select, union_all
from sqlalchemy.orm import Session

from companion_tools.errors import UserError
from companion_tools.store.clock import FUTURE
from companion_tools.store.columns import numbered, utc_now
from companion_tools.store.models import Item, Occurrence

SCHEDULED = ("check_in", "care_reminder")  # by staff
OWN = ("reminder", "timer")
AHEAD, LIVE = ("waiting", "paused"), ("due", "asked")
PAGE, MAX_PAGE = 500, 1_000_000
SHOWN_FOR = timedelta(days=7)
LATE_ANSWER = timedelta(hours=3)  # to a carer's question, which then leaves the screen
JUST_SOUNDED = timedelta(hours=1)
SAME_NIGHT = timedelta(hours=6)  # a dose that is moved this little past midnight is the same one
# An occurrence that was spoken, or must not be. No edit gives its day a second one.
SPENT = (
    (Occurrence.times_spoken > 0)
    | Occurrence.invited
    | Occurrence.state.in_(("asked", "answered", "declined", "withheld", "unknown"))
)


class Entry(NamedTuple):
    """A read-only copy of an occurrence and its item, which a gateway keeps in memory."""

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
        return self.on_screen or self.state in (*AHEAD, *LIVE)

    @property
    def has_sounded(self) -> bool:
        """Return whether it was spoken or shown, so that it can be snoozed."""
        return bool(self.times_spoken or self.on_screen) and not self.plan

    @property
    def next_at(self) -> datetime:
        """Return when it is next spoken: its due time, or that of its next try."""
        return self.try_at if self.state == "due" and self.try_at else self.due_at

    def left(self, now: datetime) -> timedelta:
        """Return how long a timer has to run. A paused one has not run since `try_at`."""
        return self.next_at - (self.try_at if self.state == "paused" and self.try_at else now)


class Occasion(NamedTuple):
    """One past or current check-in or carer's reminder, with the fields that pages show."""

    resident_id: int
    item_id: int
    due_at: datetime
    state: str
    answered_at: datetime | None
    raised: bool
    plan: str | None
    text: str
    welfare: bool
    dose: str
    taken_at: datetime | None

    @property
    def label(self) -> str:
        return self.plan or f"“{self.text}”"


def _selecting(fields: tuple[str, ...]) -> Select[Any]:
    columns = (getattr(Occurrence, name, None) or getattr(Item, name) for name in fields)
    return select(*columns).join_from(Occurrence, Item)


ENTRIES, _OCCASIONS = _selecting(Entry._fields), _selecting(Occasion._fields)
_THEIRS = ENTRIES.where(Occurrence.resident_id == bindparam("resident"))
_SOUNDED = Occurrence.times_spoken > 0, Occurrence.due_at > bindparam("sounded_since")
_LATELY = Occurrence.state == "answered", Occurrence.due_at > bindparam("answered_since")
_OF_RESIDENT = union_all(
    _THEIRS.where(Occurrence.state.in_((*AHEAD, *LIVE))),
    _THEIRS.where(Item.removed_at.is_(None), *_SOUNDED),
    _THEIRS.where(Occurrence.on_screen),
    _THEIRS.where(Item.kind == "message", *_LATELY),
)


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
    return added


def add_next(db: Session, item: Item, after: datetime) -> Occurrence | None:
    """Store a repeating item's next occurrence, unless it has ended.

    When the clocks go back, it is the first of the two such times. When they go forward over its
    time, it is an hour later.
    """
    start, zone = item.resident.day(after) - timedelta(1), item.resident.zone
    since = Occurrence.item_id == item.id, Occurrence.due_at > after - timedelta(3)
    stored = db.execute(select(Occurrence.day, Occurrence.due_at, SPENT).where(*since)).all()
    for day in days_from(item, start):
        due_at = datetime.combine(day, item.at, zone).astimezone(UTC)
        taken = any(at == due_at or (spent and on == day) for on, at, spent in stored)
        if item.dose:
            taken |= any(spent and abs(due_at - at) < SAME_NIGHT for _, at, spent in stored)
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
    since = {"sounded_since": now - JUST_SOUNDED, "answered_since": now - timedelta(1)}
    rows = db.execute(_OF_RESIDENT, {"resident": resident_id, **since})
    found = {row.id: Entry._make(row) for row in rows}
    return tuple(sorted(found.values(), key=lambda entry: (entry.due_at, entry.id)))


def schedules(db: Session, resident_id: int | None = None, page: int = 1) -> list[Item]:
    """Return a page of the check-ins and carers' reminders that are still to be given."""
    coming = select(Occurrence.id).filter_by(state="waiting").where(Occurrence.item_id == Item.id)
    query = select(Item).where(Item.kind.in_(SCHEDULED), coming.exists())
    query = query.filter_by(resident_id=resident_id) if resident_id else query
    return list(db.scalars(_paged(query.order_by(Item.resident_id, Item.at, Item.id), page)))


def schedule(db: Session, number: int) -> Item:
    item = numbered(db, Item, number)
    if item and item.kind in SCHEDULED and not item.removed_at:
        return item
    raise UserError(f"there is no schedule {number}; see `companion schedule list`")


def occasions(db: Session, since: datetime, *resident_ids: int) -> list[Occasion]:
    """Return the check-ins and carers' reminders that have fallen due, newest first."""
    query = _OCCASIONS.where(Occurrence.state.not_in(AHEAD), _fell_due(since))
    if resident_ids:  # by way of their items, or SQLite reads everybody's occurrences
        query = query.where(Item.resident_id.in_(resident_ids), Item.kind.in_(SCHEDULED))
    else:
        query = query.where(Occurrence.kind.in_(SCHEDULED))
    query = query.order_by(Occurrence.due_at.desc(), Occurrence.kind)
    return list(map(Occasion._make, db.execute(query)))


def ended(db: Session, since: datetime, *states: str) -> Sequence[tuple[int, datetime]]:
    """Return the resident and the due time of each of `occasions` that is in these states."""
    query = select(Occurrence.resident_id, Occurrence.due_at).where(_fell_due(since))
    query = query.where(Occurrence.kind.in_(SCHEDULED), Occurrence.state.in_(states))
    return db.execute(query).all()


def _fell_due(since: datetime) -> ColumnElement[bool]:
    return Occurrence.due_at.between(since, utc_now() + FUTURE)  # of a sound clock


def coming(
    db: Session, since: datetime, until: datetime, *resident_ids: int
) -> list[tuple[int, bool, datetime]]:
    """Return each coming check-in or carer's reminder: its resident, if it is a dose, and when."""
    query = select(Occurrence.resident_id, Item.dose != "", Occurrence.due_at).join(Item)
    query = query.where(Occurrence.state == "waiting", Occurrence.kind.in_(SCHEDULED))
    query = query.where(Occurrence.resident_id.in_(resident_ids))
    query = query.where(Occurrence.due_at.between(since, until)).order_by(Occurrence.due_at.desc())
    return [(whose, is_dose, at) for whose, is_dose, at in db.execute(query)]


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
    **of_item: object,
) -> list[Occurrence]:
    """Return a page of the reminders and messages that are open or recent, the latest first."""
    query = select(Occurrence.id)
    query = query.filter_by(resident_id=resident_id) if resident_id else query
    query = query.join(Item).filter_by(**of_item) if of_item else query
    order = Occurrence.due_at.desc(), Occurrence.id
    # One kind at a time, the index gives the latest with no sorting.
    latest = (query.where(is_shown(one)).order_by(*order) for one in kinds)
    ids = union_all(*(one.limit(page * PAGE).subquery().select() for one in latest))
    found = select(Occurrence).where(Occurrence.id.in_(ids)).order_by(*order)
    return list(db.scalars(_paged(found, page)))


def is_shown(kind: str = "message") -> ColumnElement[bool]:
    """Return the condition for a reminder or a message to be listed: it is open, or recent."""
    recent = Occurrence.on_screen | (Occurrence.due_at > utc_now() - SHOWN_FOR)
    wanted = (Occurrence.state != "paused") | Occurrence.try_at.is_not(None)
    return (Occurrence.kind == kind) & recent & wanted


def reminder(db: Session, number: int, or_over: bool = False) -> Occurrence:
    found = numbered(db, Occurrence, number)
    if found and found.kind not in SCHEDULED and (found.is_open or or_over):
        return found
    raise UserError(f"reminder {number} is not open; see `companion reminder list`")


def _paged(query: Select[Any], page: int) -> Select[Any]:
    return query.limit(PAGE).offset((page - 1) * PAGE)
