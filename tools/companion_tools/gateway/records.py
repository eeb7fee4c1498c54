"""The database writes that go through the journal.

A spool file names these functions and their fields, so both are fixed. Times are Unix times.
"""

from collections.abc import Callable
from datetime import date, time
from typing import Any

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from companion_tools.care.agenda import delivery, items, scheduling
from companion_tools.care.help import calls, worrying_answers
from companion_tools.care.notifications import outbox
from companion_tools.gateway import released_records
from companion_tools.store import conversations, memories, models, residents, units
from companion_tools.store.columns import execute, insert_once, instant
from companion_tools.store.journal import Operation
from companion_tools.store.models import Item, Memory, Message, Resident, TurnRow

_STORED_TURN = select(TurnRow.at, TurnRow.outcome).filter_by(id=bindparam("key"))


def presence(db: Session, at: float, status: dict[str, Any] | None, **fields: Any) -> None:
    units.record_presence(db, at=instant(at), reported=status, **fields)


def switched_off(db: Session, unit_id: str, at: float) -> None:
    units.record_switched_off(db, unit_id, instant(at))


def conversation(
    db: Session, conversation_id: str, unit_id: str, began_by: str, began_at: float, **fields: Any
) -> None:
    # `resident_id` is set too, since the unit may have moved to another home.
    fields["ended_at"] = fields["ended_at"] and instant(fields["ended_at"])
    if conversations.change(db, conversation_id, **fields):
        return
    if fields["resident_id"] and db.get(Resident, fields["resident_id"]) is None:
        return  # they were erased while this waited
    conversations.begin(db, conversation_id, unit_id, began_by, at=instant(began_at))
    conversations.change(db, conversation_id, **fields)


def turn(db: Session, conversation_id: str, turn_id: str, at: float, **fields: Any) -> None:
    """Store a turn, unless a later record of it is stored or it has been erased."""
    row = execute(db, _STORED_TURN, key=turn_id).first()
    erased = row and row.outcome == conversations.FORGOTTEN
    if not row or row.at < instant(at) or (row.at == instant(at) and not erased):
        conversations.save_turn(db, conversation_id, turn_id, at=instant(at), **fields)


def settings(db: Session, resident_id: int, **changes: Any) -> None:
    residents.change(db, resident_id, **changes)


def memory(db: Session, resident_id: int, conversation_id: str, text: str) -> None:
    memories.add(db, resident_id, text, conversation_id)


def memory_erased(db: Session, resident_id: int, digest: str) -> None:
    hers = (one for one in memories.listed(db, resident_id) if one.conversation_id)
    memories.erase(db, resident_id, {one.id for one in hers if memories.digest(one.text) == digest})


def forget(db: Session, resident_id: int, at: float) -> None:
    """Erase the memories from the resident's last talk."""
    talk = conversations.stored_last_talk(db, instant(at), resident_id=resident_id)
    from_it = Memory.conversation_id.in_({one["conversation_id"] for one in talk})
    memories.erase(db, resident_id, set(db.scalars(select(Memory.id).where(from_it))))


def erase_turns(db: Session, resident_id: int | None, unit_id: str, at: float) -> None:
    """Erase the words of the resident's last talk, or of the unit's if it has no resident."""
    unit = {} if resident_id else {"unit_id": unit_id}
    for one in conversations.stored_last_talk(db, instant(at), resident_id=resident_id, **unit):
        row = db.execute(select(TurnRow.__table__).filter_by(id=one["id"])).mappings().one()
        conversations.save_turn(db, row["conversation_id"], row["id"], **conversations.erasure(row))


def call_event(db: Session, at: float, happened_at: float, **fields: Any) -> None:
    calls.record(db, at=instant(at), happened_at=instant(happened_at), **fields)


def message(db: Session, at: float, **fields: Any) -> None:
    insert_once(db, Message, posted_at=instant(at), **fields)


# In these three, `resident_id` is there so that erasing her finds them in a spool.


def attempt(db: Session, key: str, resident_id: int | None, at: float, **fields: Any) -> None:
    if db.get(Message, key):
        insert_once(db, models.Attempt, message_key=key, sent_at=instant(at), **fields)


def attempt_ended(
    db: Session, key: str, resident_id: int | None, at: float, token_hash: str, outcome: str
) -> None:
    calls.record_outcome(db, token_hash, outcome, instant(at))


def message_done(db: Session, key: str, resident_id: int | None) -> None:
    db.execute(update(Message).filter_by(key=key).values(done=True))


def lease_ended(db: Session, holder: str) -> None:
    outbox.let_go(db, holder)


def tried(db: Session, at: float, **fields: Any) -> None:
    delivery.record(db, at=instant(at), **fields)


def acknowledged(db: Session, at: float, **fields: Any) -> None:
    delivery.acknowledge(db, at=instant(at), **fields)


def dose_taken(db: Session, occurrence_id: int, at: float) -> None:
    db.execute(update(models.Occurrence).filter_by(id=occurrence_id).values(taken_at=instant(at)))


def late_answer(db: Session, at: float, **fields: Any) -> None:
    delivery.record_late_answer(db, at=instant(at), **fields)


def answer(db: Session, at: float, **fields: Any) -> None:
    worrying_answers.record(db, at=instant(at), **fields)


def _timing(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of a resident's reminder, with its times as the agenda has them."""
    readers: dict[str, Callable[[Any], object]] = {"due_at": instant, "paused_at": instant}
    readers |= {"at": time.fromisoformat, "last_day": date.fromisoformat}
    given = readers.keys() & fields
    return fields | {name: readers[name](fields[name]) if fields[name] else None for name in given}


def reminder(db: Session, series: str, **fields: Any) -> None:
    items.add_own(db, key=series, **_timing(fields))


def reminder_changed(db: Session, resident_id: int, series: str, turn: str, **fields: Any) -> None:
    hers = select(Item).filter_by(resident_id=resident_id, key=series, removed_at=None)
    if (item := db.scalar(hers)) and item.changed_in != turn:
        items.edit_own(db, item, changed_in=turn, **_timing(fields))


def snoozed(db: Session, occurrence_id: int, at: float, until: float) -> None:
    delivery.snooze(db, occurrence_id, instant(at), instant(until))


def reminder_cancelled(db: Session, series: str) -> None:
    if item := db.scalar(select(Item).filter_by(key=series)):
        scheduling.remove(db, item)


_WRITTEN: list[Operation] = [
    *(presence, switched_off, conversation, turn, settings, dose_taken),
    *(memory, memory_erased, forget, erase_turns),
    *(call_event, message, attempt, attempt_ended, message_done, lease_ended),
    *(tried, acknowledged, late_answer, answer, reminder, reminder_cancelled),
    *(reminder_changed, snoozed),
]
OPERATIONS = released_records.OPERATIONS | {one.__name__: one for one in _WRITTEN}
