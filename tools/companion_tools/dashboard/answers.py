"""Downloading recorded answers as CSV."""

from datetime import date

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from companion_tools.care.records import answer_export
from companion_tools.dashboard.forms import TheVisit, Visit
from companion_tools.dashboard.pages import Number
from companion_tools.store import actions, residents

router = APIRouter()


@router.get("/answers.csv")
def of_everybody(visit: TheVisit, since: date | None = None) -> Response:
    return _download(visit, None, since)


@router.get("/residents/{resident_id}/answers.csv")
def of_resident(visit: TheVisit, resident_id: Number, since: date | None = None) -> Response:
    return _download(visit, resident_id, since)


def _download(visit: Visit, resident_id: int | None, since: date | None) -> Response:
    what = "exported their answers" if resident_id else "exported everybody's answers"
    with visit.store.write() as db:  # they are not handed over unless that can be logged
        if resident_id:
            residents.get(db, resident_id)
        actions.note(db, visit.me, resident_id, f"{what} since {since}" if since else what)
    name = f"answers-{resident_id or 'all'}.csv"
    return StreamingResponse(
        answer_export.as_csv(visit.store, resident_id, since),
        media_type="text/csv",
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )
