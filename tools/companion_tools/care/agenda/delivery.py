"""Delivering the agenda. Each try is offered to one unit, once, however many gateways there are.

state        meaning
waiting      its time has not come
paused       a timer has not run since `try_at`, or the resident has moved out
due          it waits for its unit, for its next try, or for a call for help to end
asked        a gateway has claimed this try
answered     the resident replied, or acknowledged it
delivered    it asked nothing, and was heard to its end
declined     somebody touched Stop or Mute
unanswered   it was spoken, and nobody replied
missed       it was never spoken
withheld     its dose fell in a call for help, or after a possible overdose
quiet, away  it was not to be spoken
unknown      its record was lost when a backup was restored
"""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, bindparam, delete, exists, select, update
from sqlalchemy.orm import Session

from companion_tools.care import outages
from companion_tools.care.agenda import check_in_plans, items, policies
from companion_tools.care.help import calls
from companion_tools.care.notifications import outbox
from companion_tools.language.en import contact_messages
from companion_tools.store import agenda, profiles, units
from companion_tools.store.agenda import LATE_ANSWER, LIVE, Entry
from companion_tools.store.models import Item, Occurrence, Resident
from companion_tools.store.profiles import ResidentProfile, is_quiet

GRACE = timedelta(minutes=30)  # within which what an outage held up is still given
FAIR_CHANCE = timedelta(minutes=10)  # with less since an outage, a try is not the unit's failure
CLAIM = timedelta(minutes=1)  # then a try that was not reported may be offered again
ABANDONED = timedelta(minutes=5)  # then its gateway will not report
CATCH_UP = timedelta(days=14)  # of a longer gap, only this much is recorded as missed
SAME_DOSE = timedelta(hours=1)  # two items for one medicine that are this close are one dose
# Before one that could not be spoken is offered again. It grows as the item gets later.
LEAST_PAUSE, LONGEST_PAUSE = timedelta(seconds=15), timedelta(minutes=4)
BATCH = 50  # that fall due in one transaction, which on SQLite holds up all other writes
# Nearly every poll finds nothing. Building its queries anew would take longer than running them.
_ANY_WORK = select(
    exists().where(Occurrence.state == "waiting", Occurrence.due_at <= bindparam("now"))
    | exists().where(Occurrence.state.in_(LIVE))
    | exists().where(Resident.doses_held_at.is_not(None))
)


class Claim(NamedTuple):
    """One try of an occurrence, which a gateway has taken to speak on one unit."""

    entry: Entry
    resident_id: int
    unit_id: str
    invites: bool  # this try, and no other, may invite its dose


def keep_time(db: Session, now: datetime) -> bool:
    """Open what has fallen due, end the tries that are late, and return whether there is more."""
    served_since = outages.note(db, now)
    if not db.scalar(_ANY_WORK, {"now": now}):
        return False
    come = Occurrence.state == "waiting", Occurrence.due_at <= now
    for one in _locked(db, *come, most=BATCH):
        _fall_due(db, one, now)
    _hold(db, now)
    late = (Occurrence.state == "due") | (Occurrence.try_at <= now - ABANDONED)
    for one in _locked(db, Occurrence.state.in_(LIVE), Occurrence.late_at <= now, late):
        assert one.late_at
        if one.late_at - served_since >= min(_window(one), FAIR_CHANCE):
            _end_try(db, one, now, one.late_at if one.item.welfare else None)
        elif now - one.due_at < max(GRACE, _window(one)):  # an outage uses up no try
            _begin_try(one, now)
        else:
            _give_up(one)
            one.untold = _is_reported(one)
    return bool(_locked(db, *come, most=1))


def claim(
    db: Session, idle: Mapping[int, ResidentProfile], now: datetime, most: int = 1 << 30
) -> list[Claim]:
    """Claim what these residents' idle units should say now: one each, up to `most` check-ins."""
    ready = Occurrence.state.in_(LIVE), Occurrence.try_at <= now, Occurrence.late_at > now
    waiting = set(db.scalars(select(Occurrence.resident_id).where(*ready))) & idle.keys()
    if not waiting:
        return []
    held, claimed = calls.holding(db, now), dict[int, Claim]()
    found = _locked(db, *ready, Occurrence.resident_id.in_(waiting))
    # Units that have ignored an offer go last, or a few could keep all the others waiting.
    for one in sorted(found, key=lambda one: (one.unit_id is not None, not one.item.dose)):
        item, profile = one.item, idle[one.resident_id]
        silenced = item.quiet != "sound" and _is_quiet(item.resident, now)
        blocked = one.resident_id in held and item.in_call != "sound"
        if one.resident_id in claimed or silenced or blocked or _is_overdose(item):
            continue
        if item.plan and (most := most - 1) < 0:
            _extend(one, now)  # waiting for its turn is not missing it
            continue
        invites = _may_invite(db, one, now)
        if item.kind == "message" and item.dose and not (invites or one.invited):
            _withhold(db, one, "repeat", now)  # a question is not its words
            continue
        one.state, one.unit_id, one.try_at = "asked", profile.unit_id, now + CLAIM
        one.invited |= invites  # before it is spoken, in case this gateway never reports
        one.on_screen = item.asks != "nothing"
        entry = Entry._make(db.execute(agenda.ENTRIES.where(Occurrence.id == one.id)).one())
        claimed[one.resident_id] = Claim(entry, one.resident_id, profile.unit_id, invites)
    return list(claimed.values())


def record(
    db: Session,
    occurrence_id: int,
    outcome: str,
    at: datetime,
    times_spoken: int | None = None,
    conversation_id: str | None = None,
    uninvited: bool = False,
) -> None:
    """Record the outcome of the try that followed `times_spoken` others. An answer is final.

    A try that was not heard is `refused` by its unit, `cut_off`, or `failed` by a stage. One that
    could have invited its dose, and did not get that far, leaves it `uninvited`.
    """
    one = next(iter(_locked(db, Occurrence.id == occurrence_id, wait=True)), None)
    if not one or one.state == "answered":
        return
    if outcome == "answered":
        one.times_spoken += times_spoken == one.times_spoken
        _answer(db, one, conversation_id, at)
    elif one.state == "asked" and times_spoken in (None, one.times_spoken):
        one.invited &= not uninvited
        if outcome in ("refused", "cut_off", "failed"):
            pause = min(max(at - one.due_at, LEAST_PAUSE), LONGEST_PAUSE)
            one.state, one.try_at = "due", at + pause * (outcome == "failed")
            one.untold |= outcome == "failed" and _is_reported(one)
            return
        one.times_spoken += 1
        one.untold, one.conversation_id = False, conversation_id
        if outcome == "unanswered":
            _end_try(db, one, at, at + timedelta(seconds=one.item.gap_s))
        else:
            one.state = outcome


def acknowledge(db: Session, occurrence_id: int, resident_id: int, at: datetime) -> None:
    """Record a touch of OK. That does not answer a carer's question, which is then asked."""
    for one in _locked(db, Occurrence.on_screen & (Occurrence.id == occurrence_id), wait=True):
        if one.resident_id == resident_id and one.item.asks == "ok":
            _answer(db, one, None, at)
        elif one.resident_id == resident_id and one.state != "asked":
            items.snooze(db, one, timedelta(0), at)


def snooze(db: Session, occurrence_id: int, at: datetime, until: datetime) -> None:
    """Record a request to hear a reminder again later. A dose is then only asked about."""
    for one in _locked(db, Occurrence.id == occurrence_id, wait=True):
        if not (one.item.removed_at or (one.answered_at and one.answered_at > at)):
            one.answered_at, one.invited = None, bool(one.item.dose)
            items.snooze(db, one, until - at, at)


def record_late_answer(
    db: Session, resident_id: int, plan: str, conversation_id: str, at: datetime
) -> None:
    """Record that the resident has come to the unit since, and taken up a check-in's question."""
    its = Occurrence.item_id.in_(select(Item.id).filter_by(resident_id=resident_id, plan=plan))
    found = _locked(db, its, Occurrence.due_at.between(at - LATE_ANSWER, at), wait=True)
    if found and found[-1].state in (*LIVE, "unanswered", "missed", "declined"):
        _answer(db, found[-1], conversation_id, at)


def rewind(db: Session, start: datetime) -> None:
    """Schedule again what a wrong clock passed over, unless it was spoken."""
    passed = Occurrence.due_at > start, ~agenda.SPENT, Occurrence.state != "paused"
    for item in {one.item for one in _locked(db, *passed, wait=True) if not one.item.removed_at}:
        unspoken = Occurrence.item_id == item.id, *passed
        if agenda.repeats(item):
            db.execute(delete(Occurrence).where(*unspoken))
            agenda.add_next(db, item, start)
        else:
            afresh = {"state": "waiting", "on_screen": False, "untold": False}
            db.execute(update(Occurrence).where(*unspoken).values(afresh))


def write_off(db: Session, since: datetime, now: datetime) -> Counter[str]:
    """Mark what fell due in this time as unknown, after a restore. Return the count by kind."""
    lost = Occurrence.state.in_(("waiting", *LIVE)), Occurrence.due_at.between(since, now)
    counts = Counter[str]()
    while found := _locked(db, *lost):
        for one in found:
            if one.state == "waiting" and agenda.repeats(one.item):
                agenda.add_next(db, one.item, max(one.due_at, now - CATCH_UP))
            one.state, one.untold, one.on_screen = "unknown", False, False
            counts[one.kind] += 1
    return counts


def _locked(
    db: Session, *where: ColumnElement[bool], most: int | None = None, wait: bool = False
) -> list[Occurrence]:
    query = select(Occurrence).where(*where).order_by(Occurrence.due_at, Occurrence.id).limit(most)
    return list(db.scalars(query.with_for_update(of=Occurrence, skip_locked=not wait)))


def _fall_due(db: Session, one: Occurrence, now: datetime) -> None:
    item, resident, at = one.item, one.item.resident, one.due_at
    if item.plan:  # which may have been replaced since
        items.set_policy(item, policies.of_plan(check_in_plans.stored(db, item.plan), item.tries))
    if agenda.repeats(item):
        earlier = update(Occurrence).filter_by(item_id=item.id, on_screen=True)
        db.execute(earlier.values(on_screen=False))
        agenda.add_next(db, item, max(at, now - CATCH_UP))
    quiet = item.quiet != "sound" and _is_quiet(resident, at)
    if item.away == "skip" and resident.is_away(at):
        one.state = "away"
    elif quiet and item.quiet == "skip":
        one.state = "quiet"
    else:
        one.tries_left = item.tries - 1 if item.welfare or item.asks == "ok" else 0
        one.on_screen = item.asks != "nothing" and not quiet
        _begin_try(one, at)


def _hold(db: Session, now: datetime) -> None:
    """Withhold doses during a call for help or after an overdose, and delay all else."""
    calling = calls.holding(db, now)
    overdosed = set(db.scalars(select(Resident.id).where(Resident.doses_held_at.is_not(None))))
    if not (calling or overdosed):
        return
    theirs = Occurrence.resident_id.in_(calling | overdosed)
    for one in _locked(db, theirs, (Occurrence.state == "due") | Occurrence.on_screen):
        item = one.item
        if _is_overdose(item):
            one.on_screen = False
        if one.state != "due":
            continue
        if _is_overdose(item) and one.invited:
            one.state = "unanswered"
        elif _is_overdose(item):
            _withhold(db, one, "overdose", now)
        elif one.resident_id in calling and item.in_call == "withhold" and not one.invited:
            _withhold(db, one, "call", now)
        elif one.resident_id in calling:
            _extend(one, now)


def _withhold(db: Session, one: Occurrence, cause: str, now: datetime) -> None:
    one.state, one.on_screen = "withheld", False
    detail = contact_messages.withheld(cause, _local_time(one))
    calls.record(db, one.resident_id, one.unit_id, "withheld", f"withheld/{one.id}", now, detail)


def _is_overdose(item: Item) -> bool:
    return bool(item.dose and item.resident.doses_held_at)


def _may_invite(db: Session, one: Occurrence, now: datetime) -> bool:
    if not one.item.dose or (now - one.due_at).total_seconds() > policies.DOSE_WINDOW_S:
        return False
    near = Occurrence.due_at > one.due_at - SAME_DOSE, Occurrence.due_at < one.due_at + SAME_DOSE
    invited = select(Occurrence).filter_by(resident_id=one.resident_id, invited=True).where(*near)
    return not any(items.is_same_dose(one.item, other.item) for other in db.scalars(invited))


def _window(one: Occurrence) -> timedelta:
    return timedelta(seconds=one.item.window_s)


def _begin_try(one: Occurrence, at: datetime) -> None:
    one.state, one.try_at, one.late_at = "due", at, at + _window(one)


def _extend(one: Occurrence, now: datetime) -> None:
    if one.late_at and one.late_at - now < FAIR_CHANCE / 2:
        one.late_at = now + FAIR_CHANCE


def _end_try(db: Session, one: Occurrence, now: datetime, next_at: datetime | None) -> None:
    item, away = one.item, one.item.resident.is_away(now)
    if away and item.away == "skip":
        one.state, one.on_screen = "away", False
    elif one.tries_left and next_at:
        one.tries_left -= 1
        _begin_try(one, next_at)
    else:
        _give_up(one)
        one.untold &= one.state == "missed"  # a provider failed, which is an outage
        if _is_reported(one) and not (one.untold or away):
            _report(db, one, now)


def _give_up(one: Occurrence) -> None:
    one.state = "unanswered" if one.times_spoken else "missed"
    one.on_screen |= one.item.quiet == "wait"  # which kept it off the screen


def _is_reported(one: Occurrence) -> bool:
    """Return whether contacts are told if this occurrence ends now, unanswered or unspoken."""
    mere_chat = one.item.plan and not one.item.dose
    return one.item.welfare or not (one.times_spoken or mere_chat)


def _report(db: Session, one: Occurrence, now: datetime) -> None:
    """Tell contacts that an occurrence was missed or unanswered, unless there is no unit yet."""
    resident, what = one.item.resident, contact_messages.kind_name(one.kind)
    theirs = [unit.id for unit in units.of_resident(db, resident.id) if not unit.revoked]
    if not theirs:
        return
    if one.item.welfare:
        unit_id = one.unit_id if one.unit_id in theirs else theirs[0]
        detail = contact_messages.silence(one.state, one.kind, _local_time(one))
        calls.record(db, resident.id, unit_id, "silence", f"silence/{one.id}", now, detail)
        one.raised = True
        return
    text = contact_messages.missed(resident.name, one.kind, _local_time(one))
    # Each dose has its own message. The rest share one a day, and the dashboard lists them.
    topic = f"missed/{one.id}" if one.item.dose else f"missed/{resident.id}/{what}/{one.day}"
    to = profiles.of_resident(db, resident.id).takers_of_alerts
    outbox.post(db, topic, to, *text, now, resident.id)


def _answer(db: Session, one: Occurrence, conversation_id: str | None, at: datetime) -> None:
    one.state, one.answered_at, one.untold, one.on_screen = "answered", at, False, False
    one.conversation_id = conversation_id or one.conversation_id
    if one.raised:
        key, silence = f"answered/{one.id}", f"silence/{one.id}"
        calls.record(db, one.resident_id, one.unit_id, "answered_late", key, at, about=silence)


def _local_time(one: Occurrence) -> datetime:
    return one.due_at.astimezone(one.item.resident.zone)


def _is_quiet(resident: Resident, at: datetime) -> bool:
    return is_quiet(resident, at.astimezone(resident.zone).time())
