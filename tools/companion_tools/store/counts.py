"""Hourly counts of each unit's drops, guard refusals, cut-offs and microphone restarts."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from companion_tools.store.columns import upsert
from companion_tools.store.models import Count
from companion_tools.store.status import Counter


def hour_of(at: datetime) -> datetime:
    return at.astimezone(UTC).replace(minute=0, second=0, microsecond=0)


def add(db: Session, unit_id: str, rises: dict[Counter, int], at: datetime) -> None:
    for (counter, kind, state), count in rises.items():
        key = {"unit_id": unit_id, "counter": counter, "kind": kind, "state": state}
        upsert(db, Count, {"hour": hour_of(at), **key}, adding=True, count=count)


def _totals(since: datetime, *by: Any) -> Select[*tuple[Any, ...]]:
    return select(*by, func.sum(Count.count)).where(Count.hour >= hour_of(since)).group_by(*by)


def drops(
    db: Session, since: datetime, unit_id: str | None = None
) -> dict[tuple[str, str], dict[datetime, int]]:
    """Return wrong-state drops by kind and state, then by hour, for one unit or for them all."""
    query = _totals(since, Count.hour, Count.kind, Count.state).filter_by(counter="dropped")
    query = query.filter_by(unit_id=unit_id) if unit_id else query
    found: dict[tuple[str, str], dict[datetime, int]] = {}
    for hour, kind, state, count in db.execute(query):
        found.setdefault((kind, state), {})[hour] = int(count)
    return found


def by_unit(db: Session, since: datetime) -> dict[str, dict[str, int]]:
    """Return each unit's total for each counter."""
    found: dict[str, dict[str, int]] = {}
    for unit_id, counter, count in db.execute(_totals(since, Count.unit_id, Count.counter)):
        found.setdefault(unit_id, {})[counter] = int(count)
    return found
