"""One unit's page."""

from datetime import UTC, datetime, timedelta, tzinfo
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response

from companion_tools.dashboard import attention, drops, timeline
from companion_tools.dashboard.forms import TheVisit
from companion_tools.dashboard.pages import zone_of
from companion_tools.store import conversations, traces, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import ConversationRow

VIEWS = {10: "10 minutes", 60: "1 hour", 360: "6 hours", 1440: "24 hours"}
MAX_EPISODES = 50
SLACK = timedelta(seconds=5)  # between the unit's clock and the gateway's

Minutes = Annotated[int, Query(ge=1, le=max(VIEWS))]

router = APIRouter()


@router.get("/units/{unit_id}")
def page(
    visit: TheVisit, unit_id: str, at: str = "", minutes: Minutes = 60, days: drops.Days = 1
) -> Response:
    now, half = utc_now(), timedelta(minutes=minutes / 2)
    with visit.store.read() as db:
        unit = units.get(db, unit_id)
        zone = zone_of(db, unit.resident)
        if at:
            middle = _instant(at, zone)
        else:
            latest = conversations.of_unit(db, unit_id, now, 1)
            middle = latest[0].began_at + timedelta(minutes=1) if latest else now
            middle = min(middle, now - half)
        start, end = middle - half, middle + half
        records = traces.read_around(db, unit_id, start, end)
        recent = conversations.of_unit(db, unit_id, end, 2 * MAX_EPISODES)
        assessed, *earlier = sorted(attention.assess(db, [unit], now), key=lambda row: row.moved)
        chart = drops.chart(db, now, days, unit_id)
        stays = timeline.stays(records, start, unit.seen_at or start)
        episodes = [e for e in timeline.episodes(stays) if e.end >= start and e.start <= end]
        nearest = sorted(episodes, key=lambda episode: abs(episode.start - middle))[:MAX_EPISODES]
        shown = sorted(nearest, key=lambda episode: episode.start)
        return visit.render(
            "unit.html",
            unit=unit,
            zone=zone,
            assessed=assessed,
            earlier=earlier,
            chart=chart,
            views=dict(sorted(({minutes: f"{minutes} minutes"} | VIEWS).items())),
            minutes=minutes,
            start=start,
            middle=middle,
            end=end,
            stays=timeline.within(stays, start, end),
            at=at,
            episodes=[(episode, _held_in(episode, recent)) for episode in shown],
            left_out=len(episodes) - len(shown),
            conversations=recent[:15],
        )


def _instant(text: str, zone: tzinfo) -> datetime:
    """Parse a date and time. One with no offset is on the resident's clock."""
    try:
        at = datetime.fromisoformat(text)
    except ValueError:
        at = datetime.min
    if not 2000 <= at.year < 3000:
        raise HTTPException(400, "that is not a date and time; write it like 2026-03-02T10:00")
    return at.replace(tzinfo=at.tzinfo or zone).astimezone(UTC)


def _held_in(episode: timeline.Episode, recent: list[ConversationRow]) -> ConversationRow | None:
    during = [c for c in recent if episode.start - SLACK <= c.began_at <= episode.end]
    return min(during, key=lambda c: abs(c.began_at - episode.start), default=None)
