"""Units' traces. Each record is stored once, by its unit, boot and number.

Records stay packed in the runs that they arrived in, since a talking unit makes several a second.
"""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import bindparam, func, insert, select
from sqlalchemy.orm import Session

from companion.system.ticks import MASK
from companion.turn import tracing
from companion_tools.store.columns import execute, table_of, utc_now
from companion_tools.store.models import TraceRun, Unit

Record = dict[str, Any]

# The lock makes two gateways take turns, when a unit repeats a message to its new one.
_OWNER = select(Unit.resident_id).filter_by(id=bindparam("unit")).with_for_update(key_share=True)
_RUNS = select(TraceRun.first, TraceRun.next).filter_by(
    unit_id=bindparam("unit"), boot=bindparam("boot")
)
_BEFORE = _RUNS.where(TraceRun.first < bindparam("seq")).order_by(TraceRun.first.desc()).limit(1)
_WITHIN = _RUNS.where(TraceRun.first >= bindparam("seq"), TraceRun.first < bindparam("end"))
_WITHIN = _WITHIN.order_by(TraceRun.first)
_ADD = insert(table_of(TraceRun))


def append(
    db: Session,
    unit_id: str,
    boot: int,
    first: int,
    now: int,
    records: bytes,
    at: datetime | None = None,
) -> int:
    """Store what is new of a `trace` message that arrived `at`, and return the `next` to ack.

    Raises ValueError if the records cannot be read.
    """
    arrived_at = at or utc_now()
    times = [_time(record, arrived_at, now) for record in tracing.decode(records, first)]
    if not times:
        return first
    size, end = tracing.RECORD_BYTES, first + len(times)
    whose = {"unit_id": unit_id, "resident_id": execute(db, _OWNER, unit=unit_id).scalar()}
    for start, stop in _not_stored(db, unit_id, boot, first, end):
        new = times[start - first : stop - first]
        packed = records[(start - first) * size : (stop - first) * size]
        span = {"first": start, "next": stop, "first_at": min(new), "last_at": max(new)}
        arrival = {"arrived_at": arrived_at, "arrived_ticks": now}
        execute(db, _ADD, boot=boot, records=packed, **whose, **span, **arrival)
    return end


def _time(record: Record, arrived_at: datetime, now: int) -> datetime:
    return arrived_at - timedelta(milliseconds=(now - record["ts"]) & MASK)


def _not_stored(
    db: Session, unit_id: str, boot: int, first: int, end: int
) -> list[tuple[int, int]]:
    """Return the ranges of record numbers from `first` to `end` that no stored run covers."""
    first = max(first, _stored_until(db, unit_id, boot, first) or 0)
    within = execute(db, _WITHIN, unit=unit_id, boot=boot, seq=first, end=end)
    missing = []
    for start, stop in [*within, (end, end)]:
        if first < start:
            missing.append((first, start))
        first = stop
    return missing


def _stored_until(db: Session, unit_id: str, boot: int, seq: int) -> int | None:
    """Return the end of the last run that starts before `seq`."""
    before = execute(db, _BEFORE, unit=unit_id, boot=boot, seq=seq).first()
    return before.next if before else None


def read(db: Session, unit_id: str, start: datetime, end: datetime) -> list[Record]:
    """Return the decoded records from `start` to `end`, in order, with `boot` and `at` added.

    Records that never arrived show as one of kind `gap`, with the first `seq` and a count of the
    `missing`.
    """
    latest = end + timedelta(milliseconds=MASK)
    in_view = select(TraceRun.boot, TraceRun.first).filter_by(unit_id=unit_id)
    in_view = in_view.where(TraceRun.last_at.between(start, latest), TraceRun.first_at <= end)
    firsts: dict[int, list[int]] = {}
    for boot, first in db.execute(in_view.order_by(TraceRun.last_at)):
        firsts.setdefault(boot, []).append(first)
    found: list[Record] = []
    for boot, numbers in firsts.items():
        # A message that was held up is dated late. Its neighbours still know where it belongs.
        between = TraceRun.first.between(min(numbers), max(numbers))
        runs = select(TraceRun).filter_by(unit_id=unit_id, boot=boot).where(between)
        records = _with_gaps(db, list(db.scalars(runs.order_by(TraceRun.first))))
        inside = [index for index, record in enumerate(records) if start <= record["at"] <= end]
        found += records[inside[0] : inside[-1] + 1] if inside else []
    return found


def read_around(db: Session, unit_id: str, start: datetime, end: datetime) -> list[Record]:
    """Return `read` with an hour more on each side, and as far as the nearest run beyond."""
    start, end = start - timedelta(hours=1), end + timedelta(hours=1)
    theirs = TraceRun.unit_id == unit_id
    before = db.scalar(select(func.max(TraceRun.last_at)).where(theirs, TraceRun.last_at < start))
    after = db.scalar(select(func.min(TraceRun.last_at)).where(theirs, TraceRun.last_at > end))
    return read(db, unit_id, before - timedelta(minutes=1) if before else start, after or end)


def _with_gaps(db: Session, runs: list[TraceRun]) -> list[Record]:
    records: list[Record] = []
    expected = _stored_until(db, runs[0].unit_id, runs[0].boot, runs[0].first) or 0
    for run in runs:
        new = unpack(run)
        if missing := run.first - expected:
            where = {name: new[0][name] for name in ("boot", "ts", "at")}
            records.append({"kind": "gap", "seq": expected, "missing": missing, **where})
        records += new
        expected = run.next
    return records


def unpack(run: TraceRun) -> list[Record]:
    return [
        {**record, "boot": run.boot, "at": _time(record, run.arrived_at, run.arrived_ticks)}
        for record in tracing.decode(run.records, run.first)
    ]
