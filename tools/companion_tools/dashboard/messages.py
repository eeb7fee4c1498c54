"""Sending a message to residents, and what became of each message and reminder."""

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from companion_tools.dashboard import forms
from companion_tools.dashboard.forms import Outcome, Recalled
from companion_tools.dashboard.pages import Form, Me, TheStore, render, see
from companion_tools.errors import UserError
from companion_tools.store import reminders, residents, typed
from companion_tools.store.database import Store

MOST_SHOWN = 500

router = APIRouter()


@router.get("/messages")
def page(request: Request, store: TheStore, outcome: Recalled, to: str = "") -> Response:
    return _render(request, store, outcome, to)


@router.post("/messages")
def send(request: Request, store: TheStore, me: Me, form: Form) -> Response:
    def change(db: Session) -> tuple[int | None, str]:
        if not form["to"]:
            raise UserError("choose whom it is for")
        everybody = form["to"] == "all"
        to = residents.listed(db) if everybody else [residents.find(db, form["to"])]
        reminders.send(db, to, form["text"], form["sender"], form["at"], form["on"])
        return (None, "sent everybody a message") if everybody else (to[0].id, "sent a message")

    return _after(request, store, forms.attempt(store, me, "send", form, change))


@router.post("/messages/cancel")
def cancel(request: Request, store: TheStore, me: Me, form: Form) -> Response:
    def change(db: Session) -> tuple[int, str]:
        one = forms.chosen([one for one in reminders.listed(db) if not one.ended], form)
        reminders.cancel(db, one.series)
        return one.resident_id, f"cancelled a {one.kind}"

    return _after(request, store, forms.attempt(store, me, "cancel", form, change))


def _after(request: Request, store: Store, outcome: Outcome) -> Response:
    return _render(request, store, outcome) if outcome.errors else see(f"/messages{outcome.query}")


def _render(request: Request, store: Store, outcome: Outcome, to: str = "") -> Response:
    with store.read() as db:
        everybody, found = residents.listed(db), reminders.listed(db)
    return render(
        request,
        "messages.html",
        outcome.status,
        outcome=outcome,
        to=to,
        residents=everybody,
        messages=[one for one in found if one.kind == "message"][:MOST_SHOWN],
        reminders=[one for one in found if one.kind != "message"][:MOST_SHOWN],
        days_in_words=typed.days_in_words,
        most=reminders.MAX_TEXT,
    )
