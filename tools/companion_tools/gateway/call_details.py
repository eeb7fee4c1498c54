"""Reading what only privileged responders see: the resident's words in a call, and how to get in.

Both come from the database each time that they are shown, and are kept nowhere else.
"""

import asyncio
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from companion_tools.care.help import call_words, escalation
from companion_tools.care.help.call_words import Utterance
from companion_tools.gateway.calls import Calls
from companion_tools.gateway.responders import Responder
from companion_tools.store import actions, operators
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store
from companion_tools.store.models import Call, CallEvent

NOTE_S = 3  # for the Log to be written


class Details(NamedTuple):
    words: list[Utterance]
    way_in: str


class _Stored(NamedTuple):
    call: Call
    turns: list[Utterance]
    way_in: str
    unlogged: str  # what the Log lacks, if the reader is logged in


async def read(store: Store, calls: Calls, responder: Responder) -> Details | None:
    """Return a privileged responder's details, or None if the database cannot give them now."""
    operator, message = responder.operator, responder.message
    with suppress(TimeoutError, SQLAlchemyError):
        if not (stored := await calls.look_up(_stored, responder)):
            return None
        call, turns, way_in, unlogged = stored
        if operator:
            if unlogged:  # as with a conversation, it is not shown unless that can be logged
                noting = store.change(actions.note, operator, call.resident_id, unlogged)
                await asyncio.wait_for(noting, NOTE_S)
            return Details(call_words.for_staff(call, turns), way_in)
        if message:
            words = await asyncio.to_thread(call_words.for_contact, call, turns, message.contact_id)
            return Details(words, way_in)
    return None


def _stored(db: Session, responder: Responder) -> _Stored | None:
    """Return the stored call if it is open. The one in memory may have no id yet, or be older."""
    known, profile = responder.case
    call = db.scalar(select(Call).join(CallEvent).where(CallEvent.key == known.events[0].key))
    if call is None or call.state == escalation.CLOSED:
        return None
    began = call.events[0].happened_at.astimezone(profile.zone)
    what = f"read the words and how to get in, in the call of {began:%d %b %Y, %H:%M}"  # for staff
    operator, since = responder.operator, utc_now() - operators.SESSION
    is_new = operator and not actions.is_noted(db, operator, call.resident_id, what, since)
    way_in = call.resident.way_in if call.resident else ""
    return _Stored(call, call_words.stored(db, call), way_in, what if is_new else "")
