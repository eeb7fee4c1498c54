"""The chart of wrong-state drops: a row of bars for each kind and state."""

from datetime import datetime, timedelta
from typing import Annotated, NamedTuple

from fastapi import Query
from sqlalchemy.orm import Session

from companion_tools.store import counts

MAX_BARS = 60
MAX_ROWS = 30

Days = Annotated[int, Query(ge=1, le=30)]


class DropSeries(NamedTuple):
    kind: str
    state: str
    bars: list[int]


class Chart(NamedTuple):
    days: int
    hours: int  # in one bar
    starts: list[datetime]
    rows: list[DropSeries]  # the largest first


def chart(db: Session, now: datetime, days: int, unit_id: str | None = None) -> Chart:
    hours = next(hours for hours in (1, 3, 6, 12) if days * 24 <= hours * MAX_BARS)
    bar = timedelta(hours=hours)
    since = counts.hour_of(now) + timedelta(hours=1 - days * 24)
    starts = [since + index * bar for index in range(days * 24 // hours)]
    rows = []
    for (kind, state), by_hour in counts.drops(db, since, unit_id).items():
        bars = [0] * len(starts)
        for hour, count in by_hour.items():
            # Another gateway's clock may be ahead of ours.
            bars[min((hour - since) // bar, len(bars) - 1)] += count
        rows.append(DropSeries(kind, state, bars))
    return Chart(days, hours, starts, sorted(rows, key=lambda row: -sum(row.bars))[:MAX_ROWS])
