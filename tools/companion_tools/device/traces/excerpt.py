"""Reads a stretch of a unit's stored trace, widened so that it replays."""

from datetime import UTC, datetime, timedelta

from sqlalchemy.orm import Session

from companion.turn.fsm import IDLE
from companion_tools.device.traces.file import Record
from companion_tools.device.traces.replay import can_begin_at
from companion_tools.store import traces

# A unit may have been idle for weeks, but a search that far is seldom needed.
_REACHES = [timedelta(hours=hours) for hours in (1, 24, 24 * 7, 24 * 90)]
_CONVERSATION = timedelta(hours=1)


def read(db: Session, unit_id: str, start: datetime, end: datetime) -> list[Record]:
    """Return the records from `start` to `end`, with the whole of each conversation among them."""
    start, end = start.astimezone(UTC), end.astimezone(UTC)
    for reach in _REACHES:
        records = traces.read(db, unit_id, start - reach, end + _CONVERSATION)
        inside = [index for index, record in enumerate(records) if start <= record["at"] <= end]
        if not inside:
            return []
        first = _last_beginning(records, inside[0])
        if first is not None:
            break
    last = inside[-1]
    while last + 1 < len(records) and not _can_end(records[last], records[last + 1]):
        last += 1
    excerpt = records[inside[0] if first is None else first : last + 1]
    if last + 1 == len(records) and not can_begin_at(records[last], None):
        # An input may have arrived without the transition that it caused.
        excerpt.append({"kind": "gap", **{key: records[last][key] for key in ("ts", "boot", "at")}})
    return excerpt


def _last_beginning(records: list[Record], until: int) -> int | None:
    """Return the last index at which a replay can begin, or that of a later gap or restart."""
    for index in range(until, -1, -1):
        record = records[index]
        if record["kind"] == "gap" or record["seq"] == 0:
            return index
        if index and can_begin_at(record, records[index - 1]):
            return index
    return None


def _can_end(record: Record, following: Record) -> bool:
    return record.get("state") == IDLE and record["ts"] != following["ts"]
