"""The home page: a row for each resident, worst first."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import lru_cache

from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from companion_tools.care.help import calls
from companion_tools.dashboard import attention
from companion_tools.dashboard.attention import URGENCY, Concern
from companion_tools.dashboard.call_history import JUST_CLOSED
from companion_tools.dashboard.forms import TheVisit
from companion_tools.dashboard.pages import Page, on_page, zone_of
from companion_tools.store import agenda, answers, contacts, residents, units
from companion_tools.store.agenda import Occasion
from companion_tools.store.answers import RecordedAnswer
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Resident, Unit

_NO_STAFF = "No member of staff is told of anything until an administrator adds a staff contact."
_NO_UNIT = Concern("offline", "No unit")
_LONGEST_DAY = timedelta(hours=25)

router = APIRouter()


@dataclass
class ResidentDay:
    resident: Resident
    today: tuple[datetime, datetime]  # from the resident's midnight to the next
    units: list[Unit]
    concerns: list[Concern]  # about the resident
    faults: list[Concern]  # of the unit
    # Today's that have fallen due, and the next. Each is by whether it is about a dose.
    occasions: dict[bool, list[Occasion]] = field(default_factory=lambda: {False: [], True: []})
    next_at: dict[bool, datetime] = field(default_factory=dict)
    answers: dict[str, list[RecordedAnswer]] = field(default_factory=dict)
    worrying: bool = False  # whether any of today's answers is
    answered: bool = False  # whether any of today's occasions was

    def order(self) -> tuple[int, bool, bool]:
        worst = min((one.urgency for one in self.concerns + self.faults), default=len(URGENCY))
        return worst, not self.worrying, self.answered


@router.get("/")
def page(visit: TheVisit, page: Page = 1) -> Response:
    now = utc_now()
    with visit.store.read() as db:
        open_calls: dict[int | None, list[Concern]] = defaultdict(list)
        for call in calls.still_open(db):
            open_calls[call.resident_id].append(attention.of_call(call))
        rows = _rows(db, open_calls, now)
        _add_details(db, {row.resident.id: row for row in on_page(rows, page)}, now)
        return visit.render(
            "today.html",
            rows=rows,
            page=page,
            unhoused=[concern for theirs in open_calls.values() for concern in theirs],
            just_closed=calls.closed_since(db, now - JUST_CLOSED),
            warnings=visit.request.app.state.warnings(),
            no_staff=_NO_STAFF * (not contacts.listed(db, None)),
            zone=zone_of(db),
        )


@lru_cache(maxsize=64)
def _day(zone: tzinfo, now: datetime) -> tuple[datetime, datetime]:
    midnight = datetime.combine(now.astimezone(zone).date(), time(), zone)
    return midnight.astimezone(UTC), (midnight + timedelta(days=1)).astimezone(UTC)


def _rows(
    db: Session, open_calls: dict[int | None, list[Concern]], now: datetime
) -> list[ResidentDay]:
    """Return a row for each resident, and remove their calls from `open_calls`."""
    housed, lapses = units.by_resident(db), attention.of_lapses(db, now)
    rows = {}
    for resident in residents.listed(db):
        theirs = [unit for unit in housed[resident.id] if not unit.revoked]
        faults = [fault for unit in theirs for fault in attention.of_unit(unit, now)]
        faults = faults if theirs else [_NO_UNIT]
        concerns = open_calls.pop(resident.id, []) + attention.of_doses(resident)
        concerns += lapses[resident.id] if theirs else []
        today = _day(resident.zone, now)
        rows[resident.id] = ResidentDay(resident, today, theirs, concerns, faults)
    for resident_id, at in agenda.ended(db, now - _LONGEST_DAY, "answered"):
        if _is_today(rows.get(resident_id), at):
            rows[resident_id].answered = True
    for resident_id, at in answers.worrying_since(db, now - _LONGEST_DAY):
        if _is_today(rows.get(resident_id), at):
            rows[resident_id].worrying = True
    return sorted(rows.values(), key=ResidentDay.order)


def _add_details(db: Session, rows: dict[int, ResidentDay], now: datetime) -> None:
    """Add today's occasions, answers and what is to come, which only the rows on the page need."""
    since, until = now - _LONGEST_DAY, now + _LONGEST_DAY
    for one in reversed(agenda.occasions(db, since, *rows)):
        if _is_today(rows.get(one.resident_id), one.due_at):
            rows[one.resident_id].occasions[bool(one.dose)].append(one)
    for answer in answers.since(db, since, *rows, topics=("mood", "tablets")):
        if _is_today(rows[answer.resident_id], answer.at):
            rows[answer.resident_id].answers.setdefault(answer.topic, []).append(answer)
    for resident_id, is_dose, next_at in agenda.coming(db, since, until, *rows):
        if _is_today(rows[resident_id], next_at):
            rows[resident_id].next_at[is_dose] = next_at


def _is_today(row: ResidentDay | None, at: datetime) -> bool:
    return row is not None and row.today[0] <= at < row.today[1]
