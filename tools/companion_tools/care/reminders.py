"""Delivering reminders and carers' messages. Each try is one gateway's, however many there are.

A resident's own are spoken up to three times, even in quiet hours. A message is spoken once, and
never in them. All stay on the screen until they are acknowledged.
"""

from collections.abc import Mapping
from datetime import datetime, timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from companion_tools.care import alerts, doses
from companion_tools.care.check_ins import CATCH_UP
from companion_tools.language.english.medicines import to_be_taken
from companion_tools.store import reminders, schedules
from companion_tools.store.agenda import Entry
from companion_tools.store.database import Store
from companion_tools.store.homes import Home
from companion_tools.store.models import Reminder

TIMES = {"reminder": 3, "timer": 3, "message": 1}
AGAIN_AFTER = {"reminder": timedelta(minutes=5), "timer": timedelta(minutes=1)}
# For a unit that is offline, muted or busy. After it, they are not spoken but only shown.
GRACE = {
    "reminder": timedelta(minutes=30),
    "timer": timedelta(minutes=30),
    "message": timedelta(days=1),
}
ONE_TRY = timedelta(seconds=30)  # until one that came to nothing may be tried again
REPORTED_FOR = timedelta(days=2)


def keep_time(db: Session, now: datetime) -> list[Reminder]:
    """Add the next of each series that has come due, and return those that are to be tried."""
    query = select(Reminder).where(Reminder.try_at <= now).order_by(Reminder.try_at)
    due = db.scalars(query.with_for_update(of=Reminder, skip_locked=True)).all()
    overdoses = doses.overdoses(db) if due else {}
    for one in due:
        if one.days:
            _continue_series(db, one, now)
        if one.resident_id in overdoses and to_be_taken(one.text):
            one.ended, one.ended_at, one.try_at = "withheld", now, None
            doses.report_withheld(db, overdoses[one.resident_id], f"reminder-{one.id}", one.due_at)
        elif now - one.due_at > GRACE[one.kind]:
            one.try_at = None
    return [one for one in due if one.try_at]


def _continue_series(db: Session, one: Reminder, now: datetime) -> None:
    """The coming row of a series carries its days, and takes the last one's place on the screen."""
    earlier = update(Reminder).filter_by(series=one.series, ended=None)
    db.execute(earlier.where(Reminder.due_at < one.due_at).values(ended="replaced", try_at=None))
    due_at = _next_time(db, one, max(now, one.due_at))
    reminders.add(db, one.resident_id, one.series, one.kind, one.text, due_at, one.days, at=one.at)
    one.days = []


def _next_time(db: Session, one: Reminder, after: datetime) -> datetime:
    """Of its series. One that has a row already was given before the clock went back."""
    others = select(Reminder.due_at).filter_by(series=one.series).where(Reminder.id != one.id)
    given = set(db.scalars(others.where(Reminder.due_at > after)))
    while (after := one.resident.next_time(one.at, one.days, after)[1]) in given:
        pass
    return after


def rewind(db: Session, start: datetime) -> None:
    """The clock has gone back to `start`. What was spoken or acknowledged stays done."""
    still_owed = Reminder.ended.is_(None) | (Reminder.ended == "replaced")
    unheard = Reminder.due_at > start, Reminder.times_spoken == 0, still_owed
    again = update(Reminder).filter_by(ended=None).where(*unheard)
    db.execute(again.values(try_at=Reminder.due_at, reported=False))
    for coming in [one for one in db.scalars(select(Reminder).where(*unheard)) if one.days]:
        passed_over = delete(Reminder).filter_by(series=coming.series).where(*unheard)
        db.execute(passed_over.where(Reminder.id != coming.id))
        coming.due_at = coming.try_at = _next_time(db, coming, start)


def write_off(db: Session, since: datetime, now: datetime) -> int:
    """Nobody knows what came of those that fell due in this time. Returns how many they are."""
    lost = select(Reminder).where(Reminder.try_at.is_not(None), Reminder.due_at.between(since, now))
    count = 0
    while found := db.scalars(lost).all():
        for one in found:
            one.ended, one.try_at = "unknown", None
            if one.days:
                _continue_series(db, one, now - CATCH_UP)
        count += len(found)
    return count


def claim_due(db: Session, idle: Mapping[int, Home], now: datetime) -> dict[str, Entry]:
    """For residents whose units are connected and at rest: the one reminder that each is to say."""
    claimed: dict[str, Entry] = {}
    for one in keep_time(db, now):
        home = idle.get(one.resident_id)
        if home and home.unit_id not in claimed:
            quiet = schedules.is_quiet(home, now.astimezone(home.zone).time())
            if not (quiet and one.kind == "message"):
                claimed[home.unit_id] = Entry(*(getattr(one, name) for name in Entry._fields))
                one.try_at = now + ONE_TRY
    return claimed


def record_spoken(db: Session, reminder_id: int, times: int, at: datetime) -> None:
    if (one := db.get(Reminder, reminder_id)) and times > one.times_spoken:
        again = times < TIMES[one.kind] and not one.ended
        one.times_spoken, one.try_at = times, at + AGAIN_AFTER[one.kind] if again else None


def acknowledge(db: Session, reminder_id: int, at: datetime) -> None:
    """OK may be touched before the first try."""
    if (one := db.get(Reminder, reminder_id)) and not one.ended:
        if one.days:
            _continue_series(db, one, at)
        one.ended, one.ended_at, one.try_at = "acknowledged", at, None


def report(store: Store, now: datetime) -> None:
    """Tell those who take alerts of what was never spoken. Its words are not theirs to read."""
    with store.write() as db:
        keep_time(db, now)
        untold = [one for one in reminders.undelivered(db, now - REPORTED_FOR) if not one.reported]
    for one in untold:
        if _mark(store, one, True):
            resident, due = one.resident, one.due_at.astimezone(one.resident.zone)
            title = f"{resident.name}'s companion could not give a {one.kind}"
            body = f"{title}, due at {due:%H:%M %Z on %A %d %B}. It was offline, muted or busy."
            if not alerts.tell_of(store, resident.id, title, body):
                _mark(store, one, False)


def _mark(store: Store, one: Reminder, reported: bool) -> bool:
    change = update(Reminder).filter_by(id=one.id, reported=not reported).values(reported=reported)
    with store.write() as db:
        return db.scalar(change.returning(Reminder.id)) is not None
