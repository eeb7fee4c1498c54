"""The releases page."""

from fastapi import APIRouter, Request, Response

from companion_tools.dashboard.pages import TheStore, render, zone_of
from companion_tools.releases import progress
from companion_tools.store import units

_DETAILED = 2  # a release, and the one before it. `companion release status` has the rest

router = APIRouter()


@router.get("/releases")
def page(request: Request, store: TheStore) -> Response:
    with store.read() as db:
        roll_outs, changes = progress.roll_outs(db, _DETAILED), progress.settings_changes(db)
        by_id, zone = {unit.id: unit for unit in units.listed(db)}, zone_of(db)
    return render(
        request, "releases.html", roll_outs=roll_outs, changes=changes, units=by_id, zone=zone
    )
