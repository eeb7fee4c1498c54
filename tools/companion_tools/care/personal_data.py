"""All that is stored about one resident: exporting it, and erasing it."""

from datetime import date, time
from typing import Any, TypeVar

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from companion_tools.care.notify import masked
from companion_tools.store import conversations, plans, residents, spool, traces, units
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store
from companion_tools.store.models import (
    Action,
    Answer,
    Base,
    CheckIn,
    Contact,
    ConversationRow,
    HelpRequest,
    Memory,
    Operator,
    Plan,
    Reminder,
    Schedule,
    TraceRun,
)

FORMAT = 6
SCRUB_S = 3  # for a page of the dashboard to be read; a backup may take far longer
_INTERNAL = ("resident_id", "request_id", "token_hash", "holder", "owner_id", "password_hash")

Row = TypeVar("Row", bound=Base)


def export(db: Session, resident_id: int) -> dict[str, Any]:
    """Ready for JSON, but for its dates and times, which `iso` converts."""

    def theirs(model: type[Row], *order: Any) -> list[Row]:
        return list(db.scalars(select(model).filter_by(resident_id=resident_id).order_by(*order)))

    return {
        "format": FORMAT,
        "exported_at": utc_now(),
        "resident": _fields(residents.get(db, resident_id)),
        "units": [unit.id for unit in units.of_resident(db, resident_id)],
        "memories": [_fields(row) for row in theirs(Memory, Memory.id)],
        "contacts": [
            _fields(row) | {"url": masked(row.url)} for row in theirs(Contact, Contact.id)
        ],
        "schedules": [_fields(row) for row in theirs(Schedule, Schedule.at)],
        "reminders": [_fields(row) for row in theirs(Reminder, Reminder.due_at)],
        "check_ins": [_fields(row) for row in theirs(CheckIn, CheckIn.due_at)],
        "answers": [_fields(row) for row in theirs(Answer, Answer.at)],
        "plans": [_fields(row) for row in plans.listed(db, resident_id)],
        "operators": [_fields(row) for row in theirs(Operator, Operator.name)],
        "actions": [_fields(row) for row in theirs(Action, Action.id)],
        "help_requests": [
            _fields(row) | {"messages": [_fields(message) for message in row.messages]}
            for row in theirs(HelpRequest, HelpRequest.asked_at)
        ],
        "conversations": [
            _fields(row) | {"turns": [_fields(turn) for turn in conversations.turns(db, row.id)]}
            for row in theirs(ConversationRow, ConversationRow.began_at)
        ],
        "trace_runs": [
            {"unit_id": run.unit_id, "records": traces.unpack(run)}
            for run in theirs(TraceRun, TraceRun.first_at)
        ],
    }


def _fields(row: Base) -> dict[str, Any]:
    names = [column.name for column in row.__table__.columns if column.name not in _INTERNAL]
    return {name: getattr(row, name) for name in names}


def iso(value: date | time) -> str:
    return value.isoformat()


def erase(store: Store, resident_id: int) -> bool:
    """Their units stay enrolled, with no resident. False if SQLite has yet to be scrubbed."""

    def delete_rows(db: Session) -> None:
        units.lock(db, [unit.id for unit in units.of_resident(db, resident_id)])
        theirs = select(ConversationRow.id).filter_by(resident_id=resident_id)
        # A gateway that was stopped in an outage has left their words on this disk.
        spool.erase(spool.folder_of(store), resident_id, db.scalars(theirs).all())
        db.delete(residents.get(db, resident_id))
        db.flush()
        db.execute(delete(Plan).filter_by(owner_id=resident_id))

    store.transact(delete_rows)
    store.delete_copy()
    return store.scrub(SCRUB_S)
