"""Deleting what is older than its retention period."""

import os
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, delete, select, tuple_

from companion_tools.care.notifications import outbox
from companion_tools.care.records import personal_data
from companion_tools.errors import UserError
from companion_tools.store import models
from companion_tools.store.agenda import OWN
from companion_tools.store.database import Store
from companion_tools.store.models import Base, Item, Message, Occurrence, Resident, TraceRun, Unit

DEFAULT_DAYS = 30
MAX_DAYS = 3650
HISTORY = timedelta(days=400)  # of what holds none of a resident's words
COPY = timedelta(days=7)  # of a SQLite file, from before its migration
BATCH = 200  # rows in one transaction, so that turns being saved never wait long
_HISTORY_TIMES: tuple[Any, ...] = (
    *(models.Count.hour, Message.posted_at, models.CallEvent.at, models.Call.changed_at),
    *(models.Assignment.until, models.Answer.at, models.Action.at),
)


class Periods(NamedTuple):
    transcripts: timedelta
    traces: timedelta


def periods() -> Periods:
    return Periods(_days("COMPANION_TRANSCRIPT_DAYS"), _days("COMPANION_TRACE_DAYS"))


def _days(variable: str) -> timedelta:
    text = os.environ.get(variable, "").strip() or str(DEFAULT_DAYS)
    if not (text.isdecimal() and 1 <= int(text) <= MAX_DAYS):
        raise UserError(f"{variable} must be a number of days from 1 to {MAX_DAYS}, not {text!r}")
    return timedelta(days=int(text))


def expire(store: Store, now: datetime, keep: Periods) -> None:
    _delete(store, models.ConversationRow, models.ConversationRow.began_at < now - keep.transcripts)
    own_words = Message.topic.startswith(outbox.HER_WORDS)
    _delete(store, Message, own_words & (Message.posted_at < now - keep.transcripts))
    _expire_agenda(store, now, keep)
    # Naming the units lets the index on unit and time serve.
    of_any_unit = TraceRun.unit_id.in_(select(Unit.id))
    _delete(store, TraceRun, of_any_unit & (TraceRun.last_at < now - keep.traces))
    for moment in _HISTORY_TIMES:
        _delete(store, moment.class_, moment < now - HISTORY)
    with store.read() as db:
        gone = db.scalars(select(Resident.id).where(Resident.moved_out_at < now - HISTORY)).all()
    for resident_id in gone:
        personal_data.erase(store, resident_id)
    store.delete_copy(made_before=now - COPY)


def _expire_agenda(store: Store, now: datetime, keep: Periods) -> None:
    """Delete old occurrences, and with its last one an item, which holds the words."""
    over = Occurrence.state != "waiting"
    has_words = Occurrence.kind.in_((*OWN, "message"))
    _delete(store, Occurrence, over & has_words & (Occurrence.due_at < now - keep.transcripts))
    _delete(store, Occurrence, over & (Occurrence.due_at < now - HISTORY))
    _delete(store, Item, ~select(Occurrence.id).where(Occurrence.item_id == Item.id).exists())


def _delete(store: Store, model: type[Base], expired: ColumnElement[bool]) -> None:
    key = list(model.__table__.primary_key)
    batch = tuple_(*key).in_(select(*key).where(expired).limit(BATCH).correlate(None))
    statement = delete(model).where(batch).returning(key[0])
    while True:
        with store.write() as db:
            if len(db.connection().execute(statement).all()) < BATCH:
                return
