"""Replaying the writes that only spools of formats 1 to 6 hold, into today's tables.

Migration 0008 gave a reminder's occurrence the reminder's id, and a check-in's the negated id.
"""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.care.agenda import delivery
from companion_tools.care.help import calls, escalation
from companion_tools.care.notifications import outbox
from companion_tools.store import clock, feeds, units
from companion_tools.store.agenda import LIVE, add_next, repeats
from companion_tools.store.columns import instant, utc_now
from companion_tools.store.journal import Operation
from companion_tools.store.models import Attempt, Call, CallEvent, Message, Occurrence


def help_request(
    db: Session, unit_id: str, key: str, at: float, spoken: bool, told: list[str]
) -> None:
    """Record an alert of the first release, which was over once anybody had been told."""
    now, resident_id = utc_now(), units.resident_at(db, unit_id, instant(at))
    help_state(db, unit_id, key, "alert", at, now.timestamp(), None, resident_id, spoken)
    if told and (found := _request(db, unit_id, key)):
        for message in escalation.messages(*found):
            message.done = True
            if message.name in told and not message.attempts:
                _add_attempt(message, f"no link/{message.key}", now, "taken")  # for staff


def help_state(
    db: Session,
    unit_id: str,
    key: str,
    kind: str,
    asked_at: float,
    received_at: float,
    cleared_at: float | None,
    resident_id: int | None,
    spoken: bool,
    holder: str | None = None,
) -> None:
    """Record a request for help, or a later change to it, as an event of a call."""
    found = _request(db, unit_id, key)
    if not found or (kind != "asking" and found[1].row not in (kind, "alert")):
        calls.record(
            db,
            resident_id,
            unit_id,
            escalation.TRANSITIONS[kind].input,
            f"{unit_id}/{key}" + f"/{kind}" * bool(found),
            instant(received_at),
            row=kind,
            holder=holder or "",
            happened_at=instant(asked_at),
            touched=not spoken,
        )
    if cleared_at and kind == "alert" and (found := _request(db, unit_id, key)):
        call, event = found
        if call.state in escalation.URGENT and not escalation.taken_back_by(call, event):
            cleared = f"{event.key}/cleared"
            calls.record(db, call.resident_id, unit_id, "all_right", cleared, instant(cleared_at))


def help_message(
    db: Session,
    unit_id: str,
    key: str,
    resident_id: int | None,
    sent_at: float,
    token_hash: str,
    contact_id: int,
    address: int,
    name: str,
    follow_up: bool,
) -> None:
    """Record one attempt to tell a contact of a request, or of its withdrawal."""
    if db.get(Attempt, token_hash) or not (found := _request(db, unit_id, key)):
        return
    call, request = found
    if not (event := escalation.taken_back_by(call, request) if follow_up else request):
        return
    at, message_key = instant(sent_at), f"{event.key}/{contact_id}/{address}"
    if not (message := db.get(Message, message_key)):
        message = Message(key=message_key, topic=event.key, resident_id=resident_id, posted_at=at)
        message.contact_id, message.address, message.name = contact_id, address, name
        message.urgent = event.row in escalation.ALARMS
        call.messages.append(message)
    _add_attempt(message, token_hash, at)


def help_outcome(db: Session, token_hash: str, outcome: str) -> None:
    calls.record_outcome(db, token_hash, outcome, utc_now())


def help_answer(db: Session, token_hash: str, answer: str, at: float) -> None:
    if (found := calls.linked(db, token_hash)) and found[0].call.state in escalation.OPEN:
        (call, _), to = found
        key = f"{to.key}/{answer}/{at}"
        who: dict[str, Any] = {"contact_id": to.contact_id, "address": to.address, "name": to.name}
        calls.record(db, call.resident_id, call.unit_id, answer, key, instant(at), **who)


def help_redated(db: Session, unit_id: str, key: str, received_at: float, by_s: float) -> None:
    """Shift a request's times after a clock jump, once. `received_at` is the time before."""
    found, by = _request(db, unit_id, key), timedelta(seconds=by_s)
    if found and abs(found[1].at - instant(received_at)) < abs(by) / 2:
        call, event = found
        if event.at - event.happened_at <= clock.STEP:  # or else a unit's own clock gave it
            event.happened_at += by
        if call.trouble_at == event.at:
            call.trouble_at += by
        event.at += by
        feeds.mark_changed(call)
        for message in escalation.messages(call, event):
            message.posted_at += by
            for attempt in message.attempts:
                attempt.sent_at += by


def help_let_go(db: Session, holder: str) -> None:
    outbox.let_go(db, holder)


def check_in(db: Session, check_in_id: int, conversation_id: str, answered: bool) -> None:
    outcome = "answered" if answered else "unanswered"
    check_in_tried(db, check_in_id, outcome, conversation_id, utc_now().timestamp())


def check_in_tried(
    db: Session,
    check_in_id: int,
    outcome: str,
    conversation_id: str,
    at: float,
    tries_left: int | None = None,
) -> None:
    one = db.get(Occurrence, -check_in_id)
    if one and (outcome == "answered" or tries_left in (None, one.tries_left)):
        delivery.record(db, one.id, outcome, instant(at), one.times_spoken, conversation_id)


def check_in_released(
    db: Session, check_in_id: int, failed_at: float = 0, by_a_stage: bool = False
) -> None:
    at = instant(failed_at) if failed_at else utc_now()
    delivery.record(db, -check_in_id, "failed" if by_a_stage else "refused", at)


def reminder_spoken(db: Session, reminder_id: int, times: int, at: float) -> None:
    one = db.get(Occurrence, reminder_id)
    if one and one.state in LIVE and times > one.times_spoken:
        one.state, one.invited = "asked", bool(one.item.dose)
        delivery.record(db, one.id, "unanswered", instant(at))


def reminder_acknowledged(db: Session, reminder_id: int, at: float) -> None:
    if (one := db.get(Occurrence, reminder_id)) and one.is_open:
        if one.state == "waiting" and repeats(one.item):  # OK was touched before the first try
            add_next(db, one.item, one.due_at)
        delivery.record(db, one.id, "answered", instant(at))


def _request(db: Session, unit_id: str, key: str) -> tuple[Call, CallEvent] | None:
    """Return the latest event that a request has become, with its call."""
    keys = [f"{unit_id}/{key}{kind}" for kind in ("", "/alert", "/unresolved", "/declined")]
    if key.startswith("check-in-"):
        keys = [f"silence/-{key.removeprefix('check-in-')}"]
    query = select(CallEvent).where(CallEvent.key.in_(keys)).order_by(CallEvent.id.desc())
    event = db.scalar(query)
    return (db.get_one(Call, event.call_id), event) if event else None


def _add_attempt(to: Message, token_hash: str, at: datetime, outcome: str | None = None) -> None:
    number = len(to.attempts)
    to.attempts.append(Attempt(token_hash=token_hash, number=number, sent_at=at, outcome=outcome))


_REPLAYED: list[Operation] = [
    *(help_request, help_state, help_message, help_outcome, help_answer, help_redated, help_let_go),
    *(check_in, check_in_tried, check_in_released, reminder_spoken, reminder_acknowledged),
]
OPERATIONS = {operation.__name__: operation for operation in _REPLAYED}
