"""Exporting and erasing all that is stored about one resident."""

import json
from datetime import date, time
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.care.help import escalation
from companion_tools.care.help.calls import TROUBLE
from companion_tools.language.en import contact_messages
from companion_tools.store import conversations, models, removals, residents, traces, units
from companion_tools.store.agenda import AHEAD, SCHEDULED
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store
from companion_tools.store.models import Base, Call, CallEvent, Message, Occurrence, Resident

FORMAT = 7
SCRUB_S = 3  # for a page of the dashboard to be read; a backup may take far longer
_INTERNAL = {"resident_id", "message_key", "holder", "asked_by", "position"}
_INTERNAL |= {"token_hash", "password_hash", "form_hash"}
_REQUESTS = (*TROUBLE, "no")
_ENDED = {"answered": "acknowledged", "withheld": "withheld", "unknown": "unknown"}


def as_json(db: Session, resident_id: int) -> str:
    return json.dumps(export(db, resident_id), default=iso, ensure_ascii=False, indent=1)


def export(db: Session, resident_id: int) -> dict[str, Any]:
    """Return all that is stored of a resident, ready for JSON once `iso` converts its times."""
    from companion_tools.care.channels.notify import masked  # slow to import

    def theirs(*order: Any) -> list[Any]:
        """Return the resident's rows of the table that these columns put in order."""
        query = select(order[0].class_).filter_by(resident_id=resident_id)
        return list(db.scalars(query.order_by(*order)))

    times, calls = theirs(Occurrence.due_at, Occurrence.id), theirs(Call.id)
    return {
        "format": FORMAT,
        "exported_at": utc_now(),
        "resident": _fields(residents.get(db, resident_id)),
        "units": [unit.id for unit in units.of_resident(db, resident_id)],
        "memories": [_fields(row) for row in theirs(models.Memory.id)],
        "contacts": [_fields(row) | {"url": masked(row.url)} for row in theirs(models.Contact.id)],
        "assignments": [_fields(row) for row in theirs(models.Assignment.until)],
        "agenda": [_fields(row) for row in theirs(models.Item.id)],
        "occurrences": [_fields(row) for row in times],
        "calls": [_fields(row) | {"events": list(map(_event, row.events))} for row in calls],
        "outbox": [
            _fields(row) | {"attempts": list(map(_fields, row.attempts))}
            for row in theirs(Message.posted_at, Message.key)
        ],
        "answers": [_fields(row) for row in theirs(models.Answer.at)],
        "operators": [_fields(row) for row in theirs(models.Operator.name)],
        "actions": [_fields(row) for row in theirs(models.Action.id)],
        "conversations": [
            _fields(row) | {"turns": [_fields(turn) for turn in conversations.turns(db, row.id)]}
            for row in theirs(models.ConversationRow.began_at)
        ],
        "trace_runs": [
            {"unit_id": run.unit_id, "records": traces.unpack(run)}
            for run in theirs(models.TraceRun.first_at)
        ],
    } | _views(times, calls)


def _views(times: list[Occurrence], calls: list[Call]) -> dict[str, Any]:
    """Return the agenda and the calls again, under the keys that every export has had."""
    scheduled = [one for one in times if one.kind in SCHEDULED]
    coming = sorted((one for one in scheduled if one.state in AHEAD), key=lambda o: o.item.at)
    return {
        "schedules": [
            _fields(one.item, "id", "plan", "text", "at", "days", "tries")
            | {"next_day": one.day, "next_at": one.due_at}
            for one in coming
        ],
        "check_ins": [
            _fields(one)
            | _fields(one.item, "plan", "text", "welfare")
            | {"schedule_id": one.item_id, "outcome": one.state}
            for one in scheduled
            if one.state not in AHEAD
        ],
        "reminders": [
            _fields(one, "id", "kind", "due_at", "times_spoken")
            | _fields(one.item, "text", "sender", "at", "days")
            | {"ended": _ENDED.get(one.state), "ended_at": one.answered_at}
            for one in times
            if one.kind not in SCHEDULED
        ],
        "plans": [],
        "help_requests": [
            _request(call, event)
            for call in calls
            for event in call.events
            if escalation.TRANSITIONS[event.row].input in _REQUESTS
        ],
    }


def _request(call: Call, event: CallEvent) -> dict[str, Any]:
    cleared, messages = escalation.taken_back_by(call, event), escalation.messages(call, event)
    follow_ups = escalation.messages(call, cleared) if cleared else []
    sent = [
        _fields(message, "contact_id", "address", "name")
        | _fields(attempt, "sent_at", "outcome")
        | {"follow_up": message in follow_ups}
        for message in messages + follow_ups
        for attempt in message.attempts
    ]
    return _fields(event, "call_id", "unit_id", "detail") | {
        "kind": event.row.removeprefix("more_"),
        "spoken": not (event.touched or event.detail),
        "asked_at": event.happened_at,
        "received_at": event.at,
        "told": list(dict.fromkeys(message.name for message in messages if message.taken)),
        "cleared_at": cleared and cleared.at,
        "closed_at": call.changed_at if call.state == escalation.CLOSED else None,
        "messages": sorted(sent, key=lambda one: one["sent_at"]),
    }


def _event(event: CallEvent) -> dict[str, Any]:
    """Return an event's fields, without the hash of a cookie that a contact's claim holds."""
    return _fields(event) | ({"about": None} if event.row == "saw_details" else {})


def _fields(row: Base, *only: str) -> dict[str, Any]:
    names = only or [one.name for one in row.__table__.columns if one.name not in _INTERNAL]
    return {name: getattr(row, name) for name in names}


def iso(value: date | time) -> str:
    return value.isoformat()


def erase(store: Store, resident_id: int) -> bool:
    """Erase a resident, whose units stay enrolled. Return False if SQLite is not yet scrubbed."""
    from companion_tools.store import spool  # slow to import

    def delete_rows(db: Session) -> None:
        units.lock(db, [unit.id for unit in units.of_resident(db, resident_id)])
        theirs = select(models.ConversationRow.id).filter_by(resident_id=resident_id)
        # A gateway that was stopped in an outage has left their words on this disk.
        spool.erase(spool.folder_of(store), resident_id, db.scalars(theirs).all())
        erase_rows(db, residents.get(db, resident_id))

    store.transact(delete_rows)
    store.delete_copy()
    return store.scrub(SCRUB_S)


def erase_rows(db: Session, resident: Resident) -> None:
    """Delete a resident's rows, and their name from the messages about outages."""
    for unit in units.of_resident(db, resident.id):
        units.assign(db, unit.id, None)
    removals.remove(db, resident)
    name = resident.full_name or resident.name
    for message in db.scalars(select(Message).where(Message.topic.startswith("outage/"))):
        without = contact_messages.outage_without(name, message.body)
        message.body = "" if message.done else without  # an old one may have an earlier name
