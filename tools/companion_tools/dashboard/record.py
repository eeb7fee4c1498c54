"""Exporting and erasing a resident's record, which only an administrator may do."""

from fastapi import APIRouter, HTTPException, Response

from companion_tools.care.records import personal_data
from companion_tools.dashboard import forms
from companion_tools.dashboard.pages import Form, Me, Number, TheStore, see
from companion_tools.store import actions, residents

router = APIRouter()


@router.post("/records/{resident_id}/export")
def export(store: TheStore, me: Me, resident_id: Number) -> Response:
    with store.read() as db:
        text = personal_data.as_json(db, resident_id)
    with store.write() as db:  # it is not handed over unless that can be logged
        actions.note(db, me, resident_id, "exported their record")
    saved_as = {"Content-Disposition": f'attachment; filename="resident-{resident_id}.json"'}
    return Response(text, media_type="application/json", headers=saved_as)


@router.post("/records/{resident_id}/erase")
def erase(store: TheStore, me: Me, form: Form, resident_id: Number) -> Response:
    with store.read() as db:
        resident = residents.get(db, resident_id)
    if not resident.moved_out_at:
        raise HTTPException(409, f"{resident.name} must be moved out before they are erased")
    if residents.folded(form["name"]) != residents.folded(resident.name):
        raise HTTPException(400, f"nothing was erased, since you did not type “{resident.name}”")
    personal_data.erase(store, resident_id)
    done = None, f"erased resident {resident_id} for good"
    outcome = forms.attempt(store, me, "erase", {}, lambda _: done)
    return outcome.redirect("/residents") or see("/residents")
