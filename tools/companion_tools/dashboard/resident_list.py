"""The list of residents, and adding to it by hand or from a spreadsheet."""

import base64
import hashlib
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from sqlalchemy.orm import Session
from starlette.datastructures import UploadFile

from companion_tools.care.roster import importing, sheet
from companion_tools.dashboard import forms
from companion_tools.dashboard.forms import FormResult, Recalled
from companion_tools.dashboard.pages import Form, Me, TheStore, render, see, submitted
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
def page(request: Request, store: TheStore, outcome: Recalled) -> Response:
    with store.read() as db:
        housed, zone = units.by_resident(db), residents.usual_zone(db)
        return render(
            request,
            "residents.html",
            outcome=outcome,
            residents=[(resident, housed[resident.id]) for resident in residents.listed(db)],
            moved_out=residents.listed(db, moved_out=True),
            usual_zone=zone,
            time_zones=zones.offered(zone),
        )


@router.post("/residents")
def add(request: Request, store: TheStore, me: Me, form: Form) -> Response:
    def change(db: Session) -> tuple[int, str]:
        typed = {name: form[name] for name in ("name", "full_name", "flat", "phone")}
        settings = residents.from_typed(db, time_zone=form["time_zone"] or None, **typed)
        if any(other.flat == settings["flat"] for other in residents.called(db, settings["name"])):
            raise UserError(f"{settings['name']} is already here; a namesake needs another flat")
        return residents.add(db, **settings).id, "added the resident"

    outcome = forms.attempt(store, me, "add-resident", form, change)
    return outcome.redirect(f"/residents/{outcome.resident_id}") or page(request, store, outcome)


@router.get("/residents/template.xlsx")
def template() -> Response:
    saved_as = {"Content-Disposition": 'attachment; filename="residents.xlsx"'}
    return Response(sheet.template(), media_type=_XLSX, headers=saved_as)


@router.get(IMPORT)
def left_by_a_preview() -> Response:
    return see("/residents")


@router.post(IMPORT)
def import_all(
    request: Request, store: TheStore, me: Me, form: Form, data: Annotated[bytes, Depends(_file)]
) -> Response:
    """Preview a spreadsheet's changes, or make them if exactly those have been confirmed."""
    try:
        rows = sheet.read(data)
        with store.write() as db:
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
                return outcome.redirect("/residents") or page(request, store, outcome)
            db.rollback()
    except UserError as error:
        return page(request, store, forms.refusal("import", form, error))
    return render(
        request,
        "preview.html",
        entries=entries,
        remarks=report.remarks,
        outdated=bool(form["confirmed"]),
        again={
            "file": base64.urlsafe_b64encode(data).decode(),
            "time_zone": form["time_zone"],
            "shown": shown,
        },
    )
