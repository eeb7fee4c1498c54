"""Sending a message to residents, and what became of each message and reminder."""

from fastapi import APIRouter, Request, Response

from companion_tools.dashboard.pages import Form, TheStore, render, see
from companion_tools.errors import UserError
from companion_tools.store import reminders, residents, typed
from companion_tools.store.database import Store

MOST_SHOWN = 500
_DONE = {"sent": "Sent. The list shows when it is acknowledged.", "cancelled": "Cancelled."}

router = APIRouter()


@router.get("/messages")
def page(request: Request, store: TheStore, done: str = "", to: str = "") -> Response:
    return _render(
        request, store, 200, ("done", _DONE[done]) if done in _DONE else None, {"to": to}
    )


@router.post("/messages")
def send(request: Request, store: TheStore, form: Form) -> Response:
    try:
        if not form["to"]:
            raise UserError("choose whom it is for")
        with store.write() as db:
            to = residents.listed(db) if form["to"] == "all" else [residents.find(db, form["to"])]
            reminders.send(db, to, form["text"], form["sender"], form["at"], form["on"])
    except UserError as error:
        return _render(request, store, 400, ("error", str(error)), form)
    return see("/messages?done=sent")


@router.post("/messages/cancel")
def cancel(request: Request, store: TheStore, form: Form) -> Response:
    with store.write() as db:
        still_open = {str(one.id): one for one in reminders.listed(db) if not one.ended}
        if one := still_open.get(form["id"]):
            reminders.cancel(db, one.series)
    if not one:
        return _render(request, store, 400, ("error", "that is no longer open"), {})
    return see("/messages?done=cancelled")


def _render(
    request: Request, store: Store, status: int, note: tuple[str, str] | None, form: dict[str, str]
) -> Response:
    with store.read() as db:
        everybody, found = residents.listed(db), reminders.listed(db)
    return render(
        request,
        "messages.html",
        status,
        residents=everybody,
        messages=[one for one in found if one.kind == "message"][:MOST_SHOWN],
        reminders=[one for one in found if one.kind != "message"][:MOST_SHOWN],
        days_in_words=typed.days_in_words,
        most=reminders.MAX_TEXT,
        note=note,
        typed=form,
    )
