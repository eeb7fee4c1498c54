"""Scheduled check-ins. Each try is offered to one unit, once, however many gateways there are.

outcome      meaning
due          it waits for its unit, or for its next try
asked        a gateway has claimed this try
answered     the resident replied
delivered    it asked nothing, and was heard to its end
declined     somebody touched Stop or Mute
unanswered   it was spoken, and nobody replied
missed       it was never spoken
withheld     it is about a medicine, after a possible overdose
quiet, away  it was not to be made
unknown      its record was lost when a backup was restored
"""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from companion_tools.care import doses, outages, scheduling
from companion_tools.store import help_requests, units
from companion_tools.store.columns import insert_once, utc_now
from companion_tools.store.models import CheckIn, HelpRequest, Resident, Schedule
from companion_tools.store.schedules import is_quiet

BETWEEN_TRIES = timedelta(minutes=10)  # of one that is about welfare
GRACE = timedelta(minutes=30)  # for the one try of any other, and for any after an outage
ABANDONED = timedelta(minutes=5)  # past its time, the gateway that claimed it will not report back
CATCH_UP = timedelta(days=14)  # of a longer gap, only this much is recorded as missed
LATE_ANSWER = timedelta(hours=3)
# Before one that could not be spoken is offered again. It grows as the check-in gets later.
LEAST_PAUSE, LONGEST_PAUSE = timedelta(seconds=15), timedelta(minutes=4)
OPEN = ("due", "asked")
_SILENCES = {
    "unanswered": "has not answered the {at} check-in",
    "missed": "could not be asked at the {at} check-in, as the unit was offline, muted or busy",
}


def keep_time(db: Session, now: datetime) -> None:
    """Open the check-ins whose time has come, and end the tries whose time has gone."""
    served_since = outages.note(db, now)
    _open_those(db, Schedule.next_at <= now, now)
    _withhold_doses(db)
    late = select(CheckIn).where(
        ((CheckIn.outcome == "due") & (CheckIn.late_at <= now))
        | ((CheckIn.outcome == "asked") & (CheckIn.late_at <= now - ABANDONED))
    )
    for check_in in db.scalars(late.with_for_update(skip_locked=True)).all():
        assert check_in.late_at
        began = check_in.late_at - _window(check_in.welfare)
        if began >= served_since:
            _end_try(db, check_in, now)
        elif now - check_in.due_at < GRACE:  # an outage uses up no try
            _begin_try(check_in, now)
        else:
            check_in.outcome, check_in.untold = _silence(check_in), check_in.welfare


def _withhold_doses(db: Session) -> None:
    if not (overdoses := doses.overdoses(db)):
        return
    waiting = select(CheckIn).where(CheckIn.outcome == "due", CheckIn.resident_id.in_(overdoses))
    for one in db.scalars(waiting.with_for_update(skip_locked=True)).all():
        if scheduling.stored(db, one.plan).invites_a_dose:
            one.outcome = "withheld"
            doses.report_withheld(db, overdoses[one.resident_id], _key(one), one.due_at)


def rewind(db: Session, start: datetime) -> None:
    """The clock has gone back to `start`. A day whose check-in was spoken gets no other."""
    for schedule in db.scalars(select(Schedule)):
        schedule.move_past(start)


def write_off(db: Session, since: datetime, now: datetime) -> int:
    """Nobody knows what came of those that fell due in this time. Returns how many they are."""
    _open_those(db, Schedule.next_at.between(since, now), now)
    lost = update(CheckIn).where(CheckIn.outcome.in_(OPEN), CheckIn.due_at.between(since, now))
    return len(db.scalars(lost.values(outcome="unknown", untold=False).returning(CheckIn.id)).all())


def _open_those(db: Session, due: ColumnElement[bool], now: datetime) -> None:
    come = select(Schedule).where(due).with_for_update(of=Schedule, skip_locked=True)
    for schedule in db.scalars(come).all():
        if schedule.next_at < now - CATCH_UP:
            schedule.move_past(now - CATCH_UP)
        while schedule.next_at <= now:
            _open(db, schedule, now)
            schedule.move_past(schedule.next_at)


def _open(db: Session, schedule: Schedule, now: datetime) -> None:
    resident, at = schedule.resident, schedule.next_at
    if now - at < GRACE:  # a clock that was ahead may have passed over it
        before = delete(CheckIn).filter_by(schedule_id=schedule.id, due_at=at, conversation_id=None)
        db.execute(before.where(CheckIn.outcome.in_(("due", "missed", "quiet", "away"))))
    welfare = scheduling.stored(db, schedule.plan).is_about_welfare
    insert_once(
        db,
        CheckIn,
        resident_id=resident.id,
        schedule_id=schedule.id,
        day=schedule.next_day,
        due_at=at,
        plan=schedule.plan,
        outcome="away" if resident.is_away(at) else "quiet" if _is_quiet(resident, at) else "due",
        welfare=welfare,
        tries_left=schedule.tries - 1 if welfare else 0,
        try_at=at,
        late_at=at + _window(welfare),
    )


def _window(welfare: bool) -> timedelta:
    return BETWEEN_TRIES if welfare else GRACE


def _begin_try(check_in: CheckIn, at: datetime) -> None:
    check_in.outcome = "due"
    check_in.try_at, check_in.late_at = at, at + _window(check_in.welfare)


def _silence(check_in: CheckIn) -> str:
    return "unanswered" if check_in.conversation_id or check_in.outcome == "asked" else "missed"


def _end_try(db: Session, check_in: CheckIn, now: datetime) -> None:
    resident = db.get_one(Resident, check_in.resident_id)
    if resident.is_away(now):
        check_in.outcome = "away"
    elif check_in.tries_left:
        check_in.tries_left -= 1
        _begin_try(check_in, check_in.late_at or now)
    else:
        check_in.outcome = _silence(check_in)
        check_in.untold &= check_in.outcome == "missed"  # for want of a provider, as every flat's
        if check_in.welfare and not check_in.untold:
            _raise_concern(db, check_in, resident, now)


def _raise_concern(db: Session, check_in: CheckIn, resident: Resident, now: datetime) -> None:
    """Somebody whose unit is yet to come was not expected to answer."""
    if theirs := [unit.id for unit in units.of_resident(db, resident.id) if not unit.revoked]:
        at = f"{check_in.due_at.astimezone(resident.zone):%H:%M}"
        unit_id = check_in.unit_id if check_in.unit_id in theirs else theirs[0]
        detail = _SILENCES[check_in.outcome].format(at=at)
        help_requests.concern(db, unit_id, resident.id, _key(check_in), "silence", detail, now)
        check_in.raised = True


def _key(check_in: CheckIn) -> str:
    return f"check-in-{check_in.id}"


def _is_quiet(resident: Resident, at: datetime) -> bool:
    return is_quiet(resident, at.astimezone(resident.zone).time())


def claim_due(
    db: Session,
    unit_ids: Collection[str],
    now: datetime | None = None,
    held: Collection[str] = (),
    most: int = 1 << 30,
) -> list[CheckIn]:
    """Claim what these connected, idle units should begin now: one each, and `most` in all.

    Those that are `held`, as their residents wait for help, take only reminders.
    """
    now = now or utc_now()
    keep_time(db, now)
    query = select(CheckIn).where(CheckIn.outcome == "due", CheckIn.try_at <= now)
    # Units that have ignored an offer go last, or a few could keep all the others waiting.
    query = query.order_by(CheckIn.unit_id.is_not(None), CheckIn.due_at)
    if not (due := db.scalars(query.with_for_update(skip_locked=True)).all()):
        return []
    free = {
        unit.resident.id: unit.id
        for unit in units.listed(db, unit_ids)
        if unit.resident and not _is_quiet(unit.resident, now)
    }
    claimed: list[CheckIn] = []
    for check_in in due:
        unit_id = free.get(check_in.resident_id)
        if not unit_id or (
            unit_id in held and not scheduling.stored(db, check_in.plan).is_reminder
        ):
            continue
        if len(claimed) < most:
            del free[check_in.resident_id]
            check_in.outcome, check_in.unit_id = "asked", unit_id
            claimed.append(check_in)
        elif check_in.late_at and check_in.late_at - now < BETWEEN_TRIES / 2:
            _begin_try(check_in, now)  # waiting for its turn is not missing it
    return claimed


def release(
    db: Session, check_in_id: int, failed_at: datetime | None = None, by_a_stage: bool = False
) -> None:
    """Nothing was said, as the unit did not accept or a stage failed. It is still this try."""
    check_in = db.get(CheckIn, check_in_id, with_for_update=True)
    if check_in and check_in.outcome == "asked":
        check_in.outcome = "due"
        check_in.untold |= by_a_stage and check_in.welfare
        if failed_at:
            pause = min(max(failed_at - check_in.due_at, LEAST_PAUSE), LONGEST_PAUSE)
            check_in.try_at = failed_at + pause


def record(
    db: Session,
    check_in_id: int,
    outcome: str,
    conversation_id: str,
    at: datetime,
    tries_left: int | None = None,
) -> None:
    """What came of the try that had `tries_left`, and was spoken. Once answered, it stays so."""
    check_in = db.get(CheckIn, check_in_id, with_for_update=True)
    if not check_in or check_in.outcome == "answered":
        return
    if outcome == "answered":
        _answer(db, check_in, conversation_id, at)
    elif check_in.outcome == "asked" and tries_left in (None, check_in.tries_left):
        check_in.untold = False
        check_in.conversation_id, check_in.late_at = conversation_id, at + BETWEEN_TRIES
        if outcome == "unanswered":
            _end_try(db, check_in, at)
        else:
            check_in.outcome = outcome


def record_late_answer(
    db: Session, resident_id: int, plan: str, conversation_id: str, at: datetime
) -> None:
    """The resident has come to the unit since, and taken up the question on its screen."""
    query = select(CheckIn).filter_by(resident_id=resident_id, plan=plan)
    query = query.where(CheckIn.due_at.between(at - LATE_ANSWER, at))
    latest = db.scalar(query.order_by(CheckIn.due_at.desc()).limit(1).with_for_update())
    if latest and latest.outcome in (*OPEN, *_SILENCES, "declined"):
        _answer(db, latest, conversation_id, at)


def _answer(db: Session, check_in: CheckIn, conversation_id: str, at: datetime) -> None:
    check_in.outcome, check_in.answered_at, check_in.untold = "answered", at, False
    check_in.conversation_id = conversation_id
    raised = update(HelpRequest).filter_by(resident_id=check_in.resident_id, key=_key(check_in))
    db.execute(raised.values(cleared_at=at))
