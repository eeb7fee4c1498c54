"""What the journal writes. A spool file names these functions and their fields, so both are fixed.

Times are Unix times.
"""

from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.care import answers, check_ins
from companion_tools.care import reminders as delivering
from companion_tools.store import (
    conversations,
    help_requests,
    memories,
    reminders,
    residents,
    units,
)
from companion_tools.store.columns import insert_once, utc_now
from companion_tools.store.journal import Operation
from companion_tools.store.models import (
    ConversationRow,
    HelpMessage,
    HelpRequest,
    Memory,
    Reminder,
    Resident,
    TurnRow,
)


def instant(at: float) -> datetime:
    return datetime.fromtimestamp(at, UTC)


def presence(
    db: Session,
    unit_id: str,
    connection: str,
    version: str,
    online: bool,
    status: dict[str, Any] | None,
    at: float,
) -> None:
    units.record_presence(
        db, unit_id, connection, version, instant(at), online=online, reported=status
    )


def conversation(
    db: Session,
    conversation_id: str,
    unit_id: str,
    resident_id: int | None,
    began_by: str,
    began_at: float,
    ended_at: float | None,
    **fields: Any,
) -> None:
    if conversations.get(db, conversation_id) is None:
        if resident_id and db.get(Resident, resident_id) is None:
            return  # they were erased while this waited
        conversations.begin(db, conversation_id, unit_id, began_by, at=instant(began_at))
    # The unit may have moved to another home since.
    fields |= {"resident_id": resident_id, "ended_at": ended_at and instant(ended_at)}
    conversations.change(db, conversation_id, **fields)


def turn(db: Session, conversation_id: str, turn_id: str, at: float, **fields: Any) -> None:
    """A turn that was heard again, perhaps at another gateway, keeps its later record."""
    if (db.scalar(select(TurnRow.at).filter_by(id=turn_id)) or instant(at)) <= instant(at):
        conversations.save_turn(db, conversation_id, turn_id, at=instant(at), **fields)


def settings(db: Session, resident_id: int, **changes: Any) -> None:
    residents.change(db, resident_id, **changes)


def memory(db: Session, resident_id: int, conversation_id: str, text: str) -> None:
    memories.add(db, resident_id, text, conversation_id)


def forget(db: Session, resident_id: int, at: float) -> None:
    """Erase what was kept of the conversation in which the resident last told us something."""
    query = (
        select(TurnRow.conversation_id, TurnRow.understanding)
        .join(ConversationRow)
        .where(ConversationRow.resident_id == resident_id)
        .where(TurnRow.at < instant(at), TurnRow.heard != "")
        .order_by(TurnRow.at.desc())
        .limit(50)
    )
    turns = db.execute(query).all()
    told = (key for key, meant in turns if not meant or meant["intent"] in (None, "help", "dose"))
    last = next(told, "")
    kept = db.scalars(select(Memory.id).where(Memory.conversation_id == last))
    memories.erase(db, resident_id, set(kept))


def help_request(
    db: Session, unit_id: str, key: str, at: float, spoken: bool, told: list[str]
) -> None:
    """Only spools of formats 1 and 2 hold this."""
    now, resident_id = utc_now(), units.get(db, unit_id).resident_id
    first = {"resident_id": resident_id, "spoken": spoken, "asked_at": instant(at)}
    request = help_requests.record(db, unit_id, key, received_at=now, **first)
    if told and not request.told:
        request.told, request.delivered_at = told, now


def help_state(
    db: Session,
    unit_id: str,
    key: str,
    kind: str,
    asked_at: float,
    received_at: float,
    cleared_at: float | None,
    **first: Any,
) -> None:
    first |= {"asked_at": instant(asked_at), "received_at": instant(received_at)}
    request = help_requests.record(db, unit_id, key, kind=kind, **first)
    if request.kind != "alert":  # which another gateway may have made of it
        request.kind = kind
    if cleared_at:
        request.cleared_at = instant(cleared_at)


def help_message(
    db: Session, unit_id: str, key: str, resident_id: int | None, sent_at: float, **fields: Any
) -> None:
    """`resident_id` is there so that erasing them finds this in a spool."""
    if request := help_requests.find(db, unit_id, key):
        insert_once(db, HelpMessage, request_id=request.id, sent_at=instant(sent_at), **fields)


def help_outcome(db: Session, token_hash: str, outcome: str) -> None:
    if message := db.get(HelpMessage, token_hash):
        help_requests.note_outcome(db.get_one(HelpRequest, message.request_id), message, outcome)


def help_answer(db: Session, token_hash: str, answer: str, at: float) -> None:
    if message := db.get(HelpMessage, token_hash):
        message.answer, message.answered_at = answer, instant(at)


def help_redated(db: Session, unit_id: str, key: str, received_at: float, by_s: float) -> None:
    """`received_at` is as it was before, so that a write that is repeated moves it only once."""
    request = help_requests.find(db, unit_id, key)
    if request and abs(request.received_at.timestamp() - received_at) < abs(by_s) / 2:
        help_requests.redate(request, timedelta(seconds=by_s))


def help_let_go(db: Session, holder: str) -> None:
    help_requests.let_go(db, holder)


def check_in(db: Session, check_in_id: int, conversation_id: str, answered: bool) -> None:
    """Only spools of formats 1 to 4 hold this."""
    outcome = "answered" if answered else "unanswered"
    check_ins.record(db, check_in_id, outcome, conversation_id, utc_now())


def check_in_tried(db: Session, at: float, **fields: Any) -> None:
    check_ins.record(db, at=instant(at), **fields)


def check_in_released(
    db: Session, check_in_id: int, failed_at: float = 0, by_a_stage: bool = False
) -> None:
    check_ins.release(db, check_in_id, instant(failed_at) if failed_at else None, by_a_stage)


def late_answer(db: Session, at: float, **fields: Any) -> None:
    check_ins.record_late_answer(db, at=instant(at), **fields)


def answer(db: Session, at: float, **fields: Any) -> None:
    answers.record(db, at=instant(at), **fields)


def reminder(db: Session, due_at: float, **fields: Any) -> None:
    """A turn that is heard again, after a lost link or with more words, replaces its reminder."""
    due, series = instant(due_at), fields["series"]
    same = db.scalar(select(Reminder).filter_by(series=series, due_at=due))
    if not (same and (same.ended or same.times_spoken)):
        reminders.cancel(db, series)
        reminders.add(db, due_at=due, **fields)


def reminder_cancelled(db: Session, series: str) -> None:
    reminders.cancel(db, series)


def reminder_spoken(db: Session, reminder_id: int, times: int, at: float) -> None:
    delivering.record_spoken(db, reminder_id, times, instant(at))


def reminder_acknowledged(db: Session, reminder_id: int, at: float) -> None:
    delivering.acknowledge(db, reminder_id, instant(at))


OPERATIONS: dict[str, Operation] = {
    "presence": presence,
    "conversation": conversation,
    "turn": turn,
    "settings": settings,
    "memory": memory,
    "forget": forget,
    "help_request": help_request,
    "help_state": help_state,
    "help_message": help_message,
    "help_outcome": help_outcome,
    "help_answer": help_answer,
    "help_redated": help_redated,
    "help_let_go": help_let_go,
    "check_in": check_in,
    "check_in_tried": check_in_tried,
    "check_in_released": check_in_released,
    "late_answer": late_answer,
    "answer": answer,
    "reminder": reminder,
    "reminder_cancelled": reminder_cancelled,
    "reminder_spoken": reminder_spoken,
    "reminder_acknowledged": reminder_acknowledged,
}
