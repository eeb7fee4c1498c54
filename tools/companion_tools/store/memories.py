"""The short facts about a resident that the companion keeps between conversations."""

import hashlib
from collections.abc import Collection

from sqlalchemy import bindparam, delete, select
from sqlalchemy.orm import Session

from companion_tools.errors import UserError
from companion_tools.store import residents
from companion_tools.store.columns import added
from companion_tools.store.models import Memory
from companion_tools.store.typed import line

MAX_MEMORIES = 50  # for one resident; beyond it the oldest of their own goes, and never a carer's
MAX_LENGTH = 300
_THEIRS = select(Memory).filter_by(resident_id=bindparam("resident")).order_by(Memory.id)


def add(
    db: Session, resident_id: int, text: str, conversation_id: str | None = None
) -> Memory | None:
    """Remember something, if there is room. What is already remembered is not added again."""
    residents.get(db, resident_id)
    text = line(text, "a memory", MAX_LENGTH)
    known = listed(db, resident_id)
    for memory in known:
        if memory.text.casefold() == text.casefold():
            if memory.conversation_id and conversation_id:  # "Forget that" looks for it there
                memory.conversation_id = conversation_id
            return memory
    if len(known) >= MAX_MEMORIES:
        oldest = next((memory for memory in known if memory.conversation_id), None)
        if oldest is None and conversation_id:
            return None
        if oldest is None:
            raise UserError(f"carers have typed {MAX_MEMORIES} memories already; erase one first")
        db.delete(oldest)
    return added(db, Memory(resident_id=resident_id, text=text, conversation_id=conversation_id))


def digest(text: str) -> str:
    """Return a hash that identifies a memory without holding its words."""
    return hashlib.sha256(" ".join(text.casefold().split()).encode()).hexdigest()


def listed(db: Session, resident_id: int) -> list[Memory]:
    """Return a resident's memories, oldest first."""
    return list(db.scalars(_THEIRS, {"resident": resident_id}))


def erase(db: Session, resident_id: int, ids: Collection[int] | None = None) -> int:
    """Erase these memories of the resident, or all of them, and return how many there were."""
    found = [memory.id for memory in listed(db, resident_id) if ids is None or memory.id in ids]
    db.execute(delete(Memory).where(Memory.id.in_(found)))
    return len(found)
