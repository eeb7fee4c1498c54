"""Conversations and their turns. The gateway picks the ids, so any write is safe to repeat."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from companion_tools.store import clock, units
from companion_tools.store.columns import execute, insert_once, table_of, upsert, utc_now
from companion_tools.store.models import Answer, ConversationRow, TurnRow, Unit

FORGOTTEN = "forgotten"  # the outcome of a turn whose words were erased at "Forget that"
# These intents tell nothing, so "that" is what came before them.
_COMMANDS = (
    *("again", "louder", "quieter", "volume", "slower", "faster", "speed"),
    *("mute", "forget", "goodbye", "name"),
)
_NEWEST_FIRST = select(ConversationRow).order_by(ConversationRow.began_at.desc())
_PRESENT = select(Unit.resident_id).filter_by(id=bindparam("unit")).scalar_subquery()
_LATEST = _NEWEST_FIRST.limit(1).where(
    ConversationRow.unit_id == bindparam("unit"),
    ConversationRow.resident_id.is_not_distinct_from(_PRESENT),
    ConversationRow.began_at.between(bindparam("since"), bindparam("until")),
    ConversationRow.plan.is_not(None),
)
_EXISTS = select(ConversationRow.id).filter_by(id=bindparam("key"))
_CHANGE = update(table_of(ConversationRow)).filter_by(id=bindparam("key"))
_RENUMBER_WORDS = (
    update(table_of(Answer))
    .filter_by(conversation_id=bindparam("key"), turn_id=bindparam("turn"), kind="words")
    .values(position=None)
)

Fields = Mapping[Any, Any]  # of a turn, whether it is stored or waits in the journal


def begin(
    db: Session,
    conversation_id: str,
    unit_id: str,
    began_by: str,
    plan: str | None = None,
    at: datetime | None = None,
) -> None:
    whose = {"unit_id": unit_id, "resident_id": units.get(db, unit_id).resident_id}
    began = {"began_at": at or utc_now(), "began_by": began_by, "plan": plan}
    insert_once(db, ConversationRow, id=conversation_id, **whose, **began)


def change(db: Session, conversation_id: str, **fields: Any) -> bool:
    """Change a conversation, and return whether it is stored."""
    return bool(execute(db, _CHANGE, key=conversation_id, **fields).rowcount)


def save_turn(db: Session, conversation_id: str, turn_id: str, **fields: Any) -> None:
    """Add a turn, or change the given fields of it, as when its verdict comes later."""
    if not execute(db, _EXISTS, key=conversation_id).first():
        return  # the resident was erased while they talked
    upsert(db, TurnRow, {"id": turn_id}, conversation_id=conversation_id, **fields)
    outside_a_plan = "step" in fields and fields["step"] is None
    if "heard" in fields and not outside_a_plan:  # own words may come after their answer, or go
        execute(db, _RENUMBER_WORDS, key=conversation_id, turn=turn_id)


def get(db: Session, conversation_id: str) -> ConversationRow | None:
    return db.get(ConversationRow, conversation_id)


def turns(db: Session, conversation_id: str) -> list[TurnRow]:
    query = select(TurnRow).where(TurnRow.conversation_id == conversation_id)
    return list(db.scalars(query.order_by(TurnRow.at, TurnRow.number)))


def latest(
    db: Session, unit_id: str, since: datetime, plan: str | None = None
) -> ConversationRow | None:
    """Return the newest conversation with a plan, or this plan, of the unit's present resident.

    If it has `progress`, it was cut off and can be resumed.
    """
    wanted = {"unit": unit_id, "since": since, "until": utc_now() + clock.FUTURE}
    return db.scalar(_LATEST.filter_by(plan=plan) if plan else _LATEST, wanted)


def of_unit(db: Session, unit_id: str, before: datetime, limit: int) -> list[ConversationRow]:
    query = _NEWEST_FIRST.filter_by(unit_id=unit_id).where(ConversationRow.began_at <= before)
    return list(db.scalars(query.limit(limit)))


def of_resident(db: Session, resident_id: int, limit: int) -> list[ConversationRow]:
    return list(db.scalars(_NEWEST_FIRST.filter_by(resident_id=resident_id).limit(limit)))


def last_talk(turns: Sequence[Fields]) -> Sequence[Fields]:
    """Return the turns that "Forget that" erases, oldest first.

    They run from the start of the last conversation in which the resident told something. An erased
    turn still counts, so that erasing again goes no further back.
    """
    for turn in reversed(turns):
        if _told_something(turn):
            return turns[[one["conversation_id"] for one in turns].index(turn["conversation_id"]) :]
    return turns


def _told_something(turn: Fields) -> bool:
    meant = turn.get("understanding") or {}
    return bool(meant.get("told", turn["heard"] and meant.get("intent") not in _COMMANDS))


def stored_last_talk(db: Session, before: datetime, **whose: object) -> Sequence[Fields]:
    """Return `last_talk` of the stored conversations that match `whose`."""
    columns = TurnRow.conversation_id, TurnRow.heard, TurnRow.understanding
    theirs = TurnRow.conversation_id.in_(select(ConversationRow.id).filter_by(**whose))
    query = select(TurnRow.id, *columns).where(theirs, TurnRow.at < before)
    return last_talk(db.execute(query.order_by(TurnRow.at, TurnRow.number)).mappings().all())


def erasure(turn: Fields) -> dict[str, Any]:
    """Return the changes that erase a turn's words. Any prompt may quote an earlier turn."""
    meant = turn.get("understanding") or {}
    is_concern = meant.get("concern", "none") != "none" or meant.get("about_trouble")
    # Such as a reminder, which no voice began and no LLM worded.
    is_announcement = not (turn["heard"] or turn["prompt"] or "asr" in turn["timings"])
    if is_concern or is_announcement:
        return {"prompt": []}
    kept = {"intent": meant.get("intent"), "told": _told_something(turn)}
    return {"heard": "", "said": "", "prompt": [], "understanding": kept, "outcome": FORGOTTEN}
