"""Erasing the last talk at "Forget that", from the database and from what waits for it."""

from companion_tools.gateway import records
from companion_tools.store import conversations, memories
from companion_tools.store.journal import Journal
from companion_tools.store.profiles import ResidentProfile


def forget(journal: Journal, profile: ResidentProfile, at: float) -> None:
    """Erase the last talk before `at`. The spool loses it too, even while the database is down."""
    hers = {
        one["conversation_id"]
        for one in journal.waiting(records.conversation).values()
        if one["resident_id"] == profile.resident_id
        and (profile.resident_id or one["unit_id"] == profile.unit_id)
    }
    waiting = journal.waiting(records.turn)
    earlier = [one for one in waiting.values() if one["conversation_id"] in hers and one["at"] < at]
    talk = conversations.last_talk(sorted(earlier, key=lambda one: one["at"]))
    for key, turn in waiting.items():
        if turn in talk:
            journal.write(records.turn, key, **turn | conversations.erasure(turn))
    for key, memory in journal.waiting(records.memory).items():
        if any(turn["conversation_id"] == memory["conversation_id"] for turn in talk):
            digest = memories.digest(memory["text"])  # she may have said it before, too
            journal.write(
                records.memory_erased, key, resident_id=profile.resident_id, digest=digest
            )
    if profile.resident_id:
        journal.write(records.forget, resident_id=profile.resident_id, at=at)
    journal.write(
        records.erase_turns, resident_id=profile.resident_id, unit_id=profile.unit_id, at=at
    )
