"""The page of response times: how soon calls were answered and attended, also as CSV."""

from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from fastapi import APIRouter, HTTPException, Response
from sqlalchemy.orm import Session

from companion_tools.care.help import response_times
from companion_tools.care.help.response_times import THRESHOLDS_MIN, Wait
from companion_tools.care.records import answer_export
from companion_tools.dashboard.forms import TheVisit
from companion_tools.dashboard.pages import zone_of
from companion_tools.errors import UserError
from companion_tools.store import actions, typed
from companion_tools.store.columns import utc_now

USUAL_DAYS = 30
LISTED = 200  # on the page. The summary and the CSV have all
_YEARS = range(2000, 3000)
_HEADINGS = (
    *("call", "resident", "flat", "unit", "kind", "asked_at", "answer_s", "answered_by"),
    *("arrival_s", "attended_by", "outcome"),
)

router = APIRouter()


class Period(NamedTuple):
    since: date
    until: date  # its last day
    zone: tzinfo
    waits: list[Wait]


@router.get("/calls")
def page(visit: TheVisit, since: str = "", until: str = "") -> Response:
    with visit.store.read() as db:
        period = _period(db, since, until)
        summaries = {stage: response_times.summary(period.waits, stage) for stage in THRESHOLDS_MIN}
        return visit.render("calls.html", summaries=summaries, listed=LISTED, **period._asdict())


@router.get("/calls.csv")
def download(visit: TheVisit, since: str = "", until: str = "") -> Response:
    with visit.store.read() as db:
        first, last, zone, waits = _period(db, since, until)
        table = answer_export.table([_HEADINGS, *(_row(wait, zone) for wait in waits)])
    with visit.store.write() as db:  # it is not handed over unless that can be logged
        actions.note(db, visit.me, None, f"exported the response times from {first} to {last}")
    headers = {"Content-Disposition": f'attachment; filename="calls-{first}-to-{last}.csv"'}
    return Response(table, media_type="text/csv", headers=headers)


def _period(db: Session, since: str, until: str) -> Period:
    zone = zone_of(db)
    last = _day(until) if until else utc_now().astimezone(zone).date()
    first = _day(since) if since else last - timedelta(USUAL_DAYS - 1)
    if first > last:
        raise HTTPException(400, "the period ends before it begins")
    ends = (datetime.combine(day, time(), zone) for day in (first, last + timedelta(1)))
    return Period(first, last, zone, response_times.between(db, *ends))


def _day(text: str) -> date:
    try:
        day = typed.calendar_day(text)
    except UserError as error:
        raise HTTPException(400, str(error)) from None
    if day.year not in _YEARS:
        raise HTTPException(400, f"the year must be from {_YEARS[0]} to {_YEARS[-1]}")
    return day


def _row(wait: Wait, zone: tzinfo) -> list[object]:
    resident, alarm = wait.call.resident, wait.alarm
    row: list[object] = [wait.call.id]
    row += [resident.full_name or resident.name, resident.flat] if resident else [None, None]
    row += [alarm.unit_id, alarm.row, alarm.happened_at.astimezone(zone).replace(microsecond=0)]
    for stage in THRESHOLDS_MIN:
        taken = wait.until(stage)
        event = getattr(wait, stage)
        row += [None, None] if taken is None else [round(taken.total_seconds()), event.name]
    return [*row, wait.ended or "waiting"]
