"""Storing calls for help, and posting their messages. `escalation` has the rules."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, bindparam, delete, select
from sqlalchemy.orm import Session

from companion_tools.care.help import escalation, recipients
from companion_tools.care.help.escalation import ACTIVE, ALARMS, CLOSED, HOLD, OPEN, URGENT
from companion_tools.care.notifications import outbox
from companion_tools.errors import UserError
from companion_tools.store import feeds, profiles, residents, units
from companion_tools.store.models import Attempt, Call, CallEvent, Lease, Message, Resident
from companion_tools.store.profiles import ResidentProfile

LONGEST_QUESTION = timedelta(minutes=10)  # its own gateway settles it far sooner
# The inputs that may begin a call, and that staff must have seen before they close it
TROUBLE = (
    *(*ALARMS, "worry", "despair", "need", "tell_staff", "unclear"),
    *("overdose", "withheld", "answer", "silence"),
)

_LIVE = Call.state.in_(URGENT) | Call.asked_by.is_not(None)
# Every poll runs the last three, and building one takes longer than running it.
_OPEN = select(Call).where(Call.state.in_(OPEN)).order_by(Call.id).with_for_update(key_share=True)
_URGENT = _OPEN.where(Call.state.in_(URGENT))
_FORGOTTEN = _OPEN.where(
    Call.asked_by.is_not(None),
    outbox.is_free(Call.asked_by) | (Call.changed_at < bindparam("before")),
)
_UNDER_WAY = _OPEN.where(
    _LIVE
    | (Call.state == escalation.ATTENDED)
    | Call.id.in_(select(Message.call_id).filter_by(done=False))
    | (Call.changed_at > bindparam("since"))
)


class Case(NamedTuple):
    """A call, with the profile of its resident and contacts."""

    call: Call
    profile: ResidentProfile


def new_event(key: str, at: datetime, unit_id: str | None, **fields: Any) -> CallEvent:
    usual = {"happened_at": at, "dangers": [], "detail": "", "name": "", "address": 0}
    return CallEvent(key=key, at=at, unit_id=unit_id or None, **usual | fields)


def record(
    db: Session,
    resident_id: int | None,
    unit_id: str | None,
    input: str,
    key: str,
    at: datetime,
    detail: str = "",
    row: str = "",
    holder: str = "",
    **fields: Any,
) -> None:
    """Give an input to the resident's open call, or to a new one, and post its messages.

    A key counts once. `row` and `holder` are for a gateway that has acted on the input already, and
    is sending its messages.
    """
    call = _lock_open_call(db, resident_id, unit_id)
    resident = db.get(Resident, resident_id) if resident_id else None
    if (resident_id and not resident) or is_recorded(db, key):
        return  # the resident was erased while this waited, or it is a repeat
    profile = profiles.of_resident(db, resident_id)._replace(unit_id=unit_id or "")
    call = call or escalation.begin(profile, at)
    event = new_event(key, at, unit_id, detail=detail, **fields)
    if (call.id or input in TROUBLE) and escalation.fire(call, input, event, row, holder):
        address(Case(call, profile), at, holder or None)
        feeds.mark_changed(call)
        db.add(call)
        if resident and input == "overdose":
            resident.doses_held_at = at
        db.flush()


def address(case: Case, now: datetime, holder: str | None = None) -> list[Message]:
    """Add to a call the messages that it lacks, and return them."""
    call, profile = case
    known, added = {message.key for message in call.messages}, []
    for event, people in recipients.audiences(call, profile, now):
        fields = {"resident_id": call.resident_id, "holder": holder}
        wanted = outbox.address(event.key, people, now, event.row in ALARMS, **fields)
        added += [message for message in wanted if message.key not in known]
    call.messages.extend(added)
    return added


def is_recorded(db: Session, key: str) -> bool:
    return db.scalar(select(CallEvent.id).filter_by(key=key)) is not None


def record_outcome(db: Session, token_hash: str, outcome: str, now: datetime) -> None:
    """Record the outcome of an attempt. Its recipient may now need an all-clear."""
    if attempt := db.get(Attempt, token_hash):
        attempt.outcome, message = outcome, db.get_one(Message, attempt.message_key)
        outbox.note_outcome(db, message, now)
        if outcome == "taken" and message.call_id:
            for case in _cases(db, _open(db, Call.id == message.call_id)):
                address(case, now)


def keep_time(db: Session, now: datetime) -> None:
    """Settle each question whose gateway has died, and lapse calls that are a day old."""
    for call in db.scalars(_FORGOTTEN, {"before": now - LONGEST_QUESTION}).all():
        for asked in escalation.open_questions(call):
            input = escalation.UNLESS_REFUSED[asked.row]
            _record_in(db, call, input, now, unit_id=asked.unit_id, dangers=asked.dangers)
    for case in _cases(db, db.scalars(_URGENT).all()):
        if escalation.is_a_day_old(case.call, new_event("", now, None)):
            _record_in(db, case.call, "time", now)
        address(case, now)  # a contact may have been added


def under_way(db: Session, now: datetime) -> list[Case]:
    """Return the calls that a gateway may have to speak of, or send a message about."""
    return _cases(db, db.scalars(_UNDER_WAY, {"since": now - escalation.SAME_TROUBLE}).all())


def holding(db: Session, now: datetime) -> set[int | None]:
    """Return the residents whose agenda must wait for a call."""
    query = select(Call.resident_id).where(Call.state.in_(ACTIVE), Call.resident_id.is_not(None))
    return set(db.scalars(query.where(Call.trouble_at > now - HOLD, Call.trouble_at < now + HOLD)))


def linked(db: Session, token_hash: str) -> tuple[Case, Message] | None:
    """Return the call and the message that a link was sent with."""
    message = db.scalar(select(Message).join(Attempt).where(Attempt.token_hash == token_hash))
    if not (message and message.call_id):
        return None
    return _cases(db, [db.get_one(Call, message.call_id)])[0], message


def numbered(db: Session, call_id: int) -> Case | None:
    """Return the call with this id, if it is open."""
    call = db.get(Call, call_id)
    return _cases(db, [call])[0] if call and call.state != CLOSED else None


def still_open(db: Session) -> list[Call]:
    return list(db.scalars(select(Call).where(Call.state.in_(OPEN)).order_by(Call.id.desc())))


def of_resident(db: Session, resident_id: int, since: datetime) -> list[Call]:
    """Return a resident's calls that are open or recent, newest first."""
    shown = Call.state.in_(OPEN) | (Call.changed_at >= since)
    query = select(Call).filter_by(resident_id=resident_id).where(shown)
    return list(db.scalars(query.order_by(Call.id.desc())))


def close(
    db: Session, call_id: int, by: str, now: datetime, seen: int | None = None
) -> Call | None:
    """Close an open call and return it, unless trouble has come after its first `seen` events."""
    if not (found := _open(db, Call.id == call_id)):
        return None
    unseen = found[0].events[seen:] if seen is not None else []
    if any(escalation.TRANSITIONS[event.row].input in TROUBLE for event in unseen):
        raise UserError("something new has happened in that call, so it is still open; look again")
    _record_in(db, found[0], "close", now, name=by)
    for message in found[0].messages:
        message.done = True
    return found[0]


def closed_since(db: Session, since: datetime) -> list[Call]:
    query = select(Call).filter_by(state=CLOSED).where(Call.changed_at > since)
    return list(db.scalars(query.order_by(Call.changed_at.desc())))


def reopen(db: Session, call_id: int, by: str, now: datetime) -> Call | None:
    """Undo the closing of a call, so that its messages go on. None if it is not closed."""
    if not (call := db.get(Call, call_id)):
        return None
    newer = _lock_open_call(db, call.resident_id, call.unit_id)
    db.refresh(call)
    if call.state != CLOSED:
        return None
    if newer:
        raise UserError("they have a newer call, which is open; deal with both in that one")
    if call.resident_id:  # or a former resident's family would be asked to go again
        residents.present(db, call.resident_id)
    _record_in(db, call, "reopen", now, name=by)
    if call.state == CLOSED:
        raise UserError("a call can be reopened only within a day")
    for message in call.messages:
        message.done = False
    return call


def restored(db: Session, now: datetime) -> int:
    """Hand the calls that were under way in a backup to staff, and return how many they are."""
    db.execute(delete(Lease))
    found = _open(db, _LIVE)
    for call in found:
        for message in call.messages:
            message.done = True
        _record_in(db, call, "restore", now)
    return len(found)


def _record_in(db: Session, call: Call, input: str, now: datetime, **fields: Any) -> None:
    fields = {"unit_id": call.unit_id, **fields}
    event = new_event(f"{input}/{call.id}/{len(call.events)}", now, **fields)
    if escalation.fire(call, input, event):
        feeds.mark_changed(call)
        address(_cases(db, [call])[0], now)
        db.flush()


def _lock_open_call(db: Session, resident_id: int | None, unit_id: str | None) -> Call | None:
    """Lock the resident, or a spare unit, so that no second call opens, and return any open one."""
    if resident_id:
        db.get(Resident, resident_id, with_for_update={"key_share": True})
    units.lock(db, [unit_id] if unit_id and not resident_id else [])
    whose = (Call.resident_id == resident_id,) + (Call.unit_id == unit_id,) * (not resident_id)
    return next(iter(_open(db, *whose)), None)


def _open(db: Session, *where: ColumnElement[bool]) -> list[Call]:
    return list(db.scalars(_OPEN.where(*where)))


def _cases(db: Session, calls: Collection[Call]) -> list[Case]:
    found = profiles.of_residents(db, [call.resident_id for call in calls]) if calls else {}
    return [Case(c, found[c.resident_id]._replace(unit_id=c.unit_id or "")) for c in calls]
