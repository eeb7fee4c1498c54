"""What is ahead for residents, and what they have yet to acknowledge. It is polled."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.store.columns import utc_now
from companion_tools.store.models import Reminder, Schedule


class Entry(NamedTuple):
    kind: str  # reminder, timer, message or check_in
    due_at: datetime  # the next time, if it repeats
    at: time | None = None
    days: tuple[int, ...] = ()
    text: str = ""
    sender: str = ""
    id: int = 0
    series: str = ""
    times_spoken: int = 0
    ended: str | None = None  # only a recent message is here after it has ended

    def on(self, day: date, zone: tzinfo) -> datetime | None:
        due = self.due_at.astimezone(zone)
        if self.at and day > due.date() and day.weekday() in self.days:
            return datetime.combine(day, self.at, zone)
        return due if due.date() == day else None


def of_residents(db: Session, ids: Collection[int]) -> dict[int, tuple[Entry, ...]]:
    """The earliest first."""
    found: dict[int, list[Entry]] = defaultdict(list)
    recent = (Reminder.kind == "message") & (Reminder.due_at > utc_now() - timedelta(days=1))
    columns = (getattr(Reminder, name) for name in Entry._fields)
    query = select(Reminder.resident_id, *columns).where(Reminder.ended.is_(None) | recent)
    for resident_id, kind, due_at, at, days, *rest in db.execute(
        query.where(Reminder.resident_id.in_(ids)).order_by(Reminder.id)
    ):
        found[resident_id].append(Entry(kind, due_at, at, tuple(days), *rest))
    schedules = select(Schedule.resident_id, Schedule.next_at, Schedule.at, Schedule.days)
    for resident_id, due_at, at, days in db.execute(schedules.where(Schedule.resident_id.in_(ids))):
        found[resident_id].append(Entry("check_in", due_at, at, tuple(days)))
    return {key: tuple(sorted(each, key=lambda entry: entry.due_at)) for key, each in found.items()}
