"""What is ahead for residents, and what they have yet to acknowledge. It is polled."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from sqlalchemy import bindparam, select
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


# Built once, since building them takes longer than running them.
_RECENT = (Reminder.kind == "message") & (Reminder.due_at > bindparam("since"))
_REMINDERS = (
    select(Reminder.resident_id, *(getattr(Reminder, name) for name in Entry._fields))
    .where(Reminder.ended.is_(None) | _RECENT, Reminder.resident_id.in_(bindparam("ids")))
    .order_by(Reminder.id)
)
_SCHEDULES = select(Schedule.resident_id, Schedule.next_at, Schedule.at, Schedule.days).where(
    Schedule.resident_id.in_(bindparam("ids"))
)


def of_residents(db: Session, ids: Collection[int]) -> dict[int, tuple[Entry, ...]]:
    """The earliest first."""
    found: dict[int, list[Entry]] = defaultdict(list)
    wanted = {"ids": list(ids), "since": utc_now() - timedelta(days=1)}
    for resident_id, kind, due_at, at, days, *rest in db.execute(_REMINDERS, wanted):
        found[resident_id].append(Entry(kind, due_at, at, tuple(days), *rest))
    for resident_id, due_at, at, days in db.execute(_SCHEDULES, wanted):
        found[resident_id].append(Entry("check_in", due_at, at, tuple(days)))
    return {key: tuple(sorted(each, key=lambda entry: entry.due_at)) for key, each in found.items()}
