"""The list of residents, and adding to it by hand or from a spreadsheet."""

import base64
import hashlib
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from sqlalchemy.orm import Session
from starlette.datastructures import UploadFile

from companion_tools.care.roster import importing, sheet
from companion_tools.dashboard.forms import FormResult, TheVisit
from companion_tools.dashboard.pages import see, submitted
from companion_tools.errors import UserError
from companion_tools.store import actions, residents, units, zones
from companion_tools.store.operators import ADMINISTRATOR

IMPORT = "/residents/import"
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

router = APIRouter()


async def _file(request: Request) -> bytes:
    """Return the uploaded spreadsheet, as it was chosen or as its preview sends it back."""
    match (await submitted(request)).get("file", ""):
        case UploadFile() as chosen:
            return await chosen.read()
        case text:
            with suppress(ValueError):
                return base64.urlsafe_b64decode(str(text))
    raise HTTPException(400, "the file was damaged on its way; choose it again")


@router.get("/residents")
def page(visit: TheVisit) -> Response:
    with visit.store.read() as db:
        housed, zone = units.by_resident(db), residents.usual_zone(db)
        return visit.render(
            "residents.html",
            residents=[(resident, housed[resident.id]) for resident in residents.listed(db)],
            moved_out=residents.listed(db, moved_out=True),
            usual_zone=zone,
            time_zones=zones.offered(zone),
        )


@router.post("/residents")
def add(visit: TheVisit) -> Response:
    def change(db: Session) -> tuple[int, str]:
        typed = {name: visit.form[name] for name in ("name", "full_name", "flat", "phone")}
        settings = residents.from_typed(db, time_zone=visit.form["time_zone"] or None, **typed)
        if any(other.flat == settings["flat"] for other in residents.called(db, settings["name"])):
            raise UserError(f"{settings['name']} is already here; a namesake needs another flat")
        return residents.add(db, **settings).id, "added the resident"

    outcome = visit.attempt("add-resident", change)
    return outcome.redirect(f"/residents/{outcome.resident_id}") or page(visit)


@router.get("/residents/template.xlsx")
def template() -> Response:
    saved_as = {"Content-Disposition": 'attachment; filename="residents.xlsx"'}
    return Response(sheet.template(), media_type=_XLSX, headers=saved_as)


@router.get(IMPORT)
def left_by_a_preview() -> Response:
    return see("/residents")


@router.post(IMPORT)
def import_all(visit: TheVisit, data: Annotated[bytes, Depends(_file)]) -> Response:
    """Preview a spreadsheet's changes, or make them if exactly those have been confirmed."""
    me, form = visit.me, visit.form
    try:
        rows = sheet.read(data)
        with visit.store.write() as db:
            report = importing.apply(db, rows, form["time_zone"], urls=me.role == ADMINISTRATOR)
            entries = report.entries
            shown = hashlib.sha256(ascii(entries).encode()).hexdigest()
            if report.mistakes:
                raise UserError("\n".join(["nothing was imported", *report.mistakes]))
            if form["confirmed"] and form["shown"] in ("", shown):
                for resident in filter(report.changes.get, report.changes):
                    actions.note(db, me, resident.id, "added or changed them from a spreadsheet")
                done = f"imported a spreadsheet; residents added or changed: {len(entries)}"
                outcome = FormResult("import", action_id=actions.note(db, me, None, done).id)
                return outcome.redirect("/residents") or page(visit)
            db.rollback()
    except UserError as error:
        return page(visit.refuse("import", error))
    file, outdated = base64.urlsafe_b64encode(data).decode(), bool(form["confirmed"])
    again = {"file": file, "time_zone": form["time_zone"], "shown": shown}
    return visit.render(
        "preview.html", entries=entries, remarks=report.remarks, outdated=outdated, again=again
    )
