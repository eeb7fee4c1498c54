"""What the journal writes. A spool file names these functions and their fields, so both are fixed.

Times are Unix times.
"""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.care import check_ins
from companion_tools.language.english.intents import COMMANDS
from companion_tools.store import conversations, help_requests, memories, residents, units
from companion_tools.store.journal import Operation
from companion_tools.store.models import ConversationRow, Memory, Resident, TurnRow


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
    told = (key for key, meant in turns if not meant or meant["intent"] not in COMMANDS)
    last = next(told, "")
    kept = db.scalars(select(Memory.id).where(Memory.conversation_id == last))
    memories.erase(db, resident_id, set(kept))


def help_request(
    db: Session, unit_id: str, key: str, at: float, spoken: bool, told: list[str]
) -> None:
    help_requests.record(db, unit_id, key, instant(at), spoken)
    help_requests.delivered(db, unit_id, key, told)


def check_in(db: Session, check_in_id: int, conversation_id: str, answered: bool) -> None:
    check_ins.record(db, check_in_id, answered, conversation_id)


def check_in_released(db: Session, check_in_id: int) -> None:
    check_ins.release(db, check_in_id)


OPERATIONS: dict[str, Operation] = {
    "presence": presence,
    "conversation": conversation,
    "turn": turn,
    "settings": settings,
    "memory": memory,
    "forget": forget,
    "help_request": help_request,
    "check_in": check_in,
    "check_in_released": check_in_released,
}
