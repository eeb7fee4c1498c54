"""The home page: a row for each resident, worst first."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import lru_cache

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from companion_tools.care import calls
from companion_tools.dashboard import attention, drops, fleet
from companion_tools.dashboard.attention import CHECK_INS_WITHIN, URGENCY, Concern
from companion_tools.dashboard.pages import TheStore, render
from companion_tools.store import agenda, answers, contacts, residents, units
from companion_tools.store.agenda import Occasion
from companion_tools.store.answers import Given
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Resident, Unit

_NO_STAFF = "No member of staff is a contact yet, so none is told of anything. See Staff."
_NO_UNIT = Concern("offline", "No unit")
_LONGEST_DAY = timedelta(hours=25)

router = APIRouter()


@dataclass
class Row:
    resident: Resident
    units: list[Unit]
    concerns: list[Concern]  # about the resident
    faults: list[Concern]  # of the unit
    check_ins: list[Occasion] = field(default_factory=list)
    answers: dict[str, list[Given]] = field(default_factory=dict)
    next_at: datetime | None = None

    def order(self) -> tuple[int, bool, bool]:
        worst = min((one.urgency for one in self.concerns + self.faults), default=len(URGENCY))
        worrying = any(answer.worrying for each in self.answers.values() for answer in each)
        return worst, not worrying, self.answered

    @property
    def answered(self) -> bool:
        return any(check_in.state == "answered" for check_in in self.check_ins)


@router.get("/")
def page(request: Request, store: TheStore, days: drops.Days = 1) -> Response:
    if "days" in request.query_params:  # the fleet's charts have always had this address
        return fleet.page(request, store, days)
    now = utc_now()
    with store.read() as db:
        open_calls: dict[int | None, list[Concern]] = defaultdict(list)
        for call in calls.still_open(db):
            open_calls[call.resident_id].append(attention.of_call(call))
        rows = _rows(db, open_calls, now)
        warnings = request.app.state.warnings() + [_NO_STAFF] * (not contacts.listed(db, None))
    return render(
        request, "today.html", rows=rows, unhoused=open_calls[None], warnings=warnings, utc=UTC
    )


@lru_cache(maxsize=64)
def _day(zone: tzinfo, now: datetime) -> tuple[datetime, datetime]:
    midnight = datetime.combine(now.astimezone(zone).date(), time(), zone)
    return midnight.astimezone(UTC), (midnight + timedelta(days=1)).astimezone(UTC)


def _rows(db: Session, open_calls: dict[int | None, list[Concern]], now: datetime) -> list[Row]:
    housed, recent = units.by_resident(db), agenda.occasions(db, now - CHECK_INS_WITHIN)
    lapses = attention.of_lapses(db, recent, now)
    rows = {}
    for resident in residents.listed(db):
        theirs = [unit for unit in housed[resident.id] if not unit.revoked]
        faults = [fault for unit in theirs for fault in attention.of_unit(unit, now)]
        concerns = open_calls[resident.id] + attention.of_doses(resident)
        concerns += lapses[resident.id] if theirs else []
        rows[resident.id] = Row(resident, theirs, concerns, faults if theirs else [_NO_UNIT])
    days = {number: _day(row.resident.zone, now) for number, row in rows.items()}

    def is_today(resident_id: int, at: datetime) -> bool:
        return resident_id in days and days[resident_id][0] <= at < days[resident_id][1]

    for check_in in reversed(recent):
        if is_today(check_in.resident_id, check_in.due_at):
            rows[check_in.resident_id].check_ins.append(check_in)
    for answer in answers.since(db, now - _LONGEST_DAY, topics=("mood", "tablets")):
        if is_today(answer.resident_id, answer.at):
            rows[answer.resident_id].answers.setdefault(answer.topic, []).append(answer)
    for resident_id, next_at in agenda.coming(db, now - _LONGEST_DAY, now + _LONGEST_DAY):
        if is_today(resident_id, next_at):
            rows[resident_id].next_at = next_at
    return sorted(rows.values(), key=Row.order)
