"""The fleet page."""

from collections import Counter

from fastapi import APIRouter, Response

from companion_tools.care.help import calls
from companion_tools.dashboard import attention, drops
from companion_tools.dashboard.call_history import JUST_CLOSED
from companion_tools.dashboard.forms import TheVisit
from companion_tools.dashboard.pages import Page, zone_of
from companion_tools.store import units
from companion_tools.store.columns import utc_now

router = APIRouter()


@router.get("/fleet")
def page(visit: TheVisit, days: drops.Days = 1, page: Page = 1) -> Response:
    now = utc_now()
    with visit.store.read() as db:
        assessed = attention.assess(db, units.listed(db), now)
        fleet = [row for row in assessed if not row.moved]
        enrolled = [row.unit for row in fleet if not row.unit.revoked]
        return visit.render(
            "fleet.html",
            fleet=fleet,
            page=page,
            troubled=[row for row in assessed if row.concerns],
            just_closed=calls.closed_since(db, now - JUST_CLOSED),
            warnings=visit.request.app.state.warnings(),
            enrolled=len(enrolled),
            online=sum(unit.online(now) for unit in enrolled),
            versions=Counter(unit.version for unit in enrolled if unit.version).most_common(),
            chart=drops.chart(db, now, days),
            zone=zone_of(db),
        )
