"""Sending a message to residents, and what became of each message and reminder."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy.orm import Session

from companion_tools.care import messages, scheduling
from companion_tools.dashboard import forms
from companion_tools.dashboard.forms import Outcome, Recalled
from companion_tools.dashboard.pages import Form, Me, TheStore, render, see
from companion_tools.errors import UserError
from companion_tools.store import agenda, residents, typed
from companion_tools.store.database import Store

Page = Annotated[int, Query(ge=1, le=agenda.MAX_PAGE)]

router = APIRouter()


@router.get("/messages")
def page(
    request: Request, store: TheStore, outcome: Recalled, to: str = "", page: Page = 1
) -> Response:
    return _render(request, store, outcome, to, page)


@router.post("/messages")
def send(request: Request, store: TheStore, me: Me, form: Form) -> Response:
    def change(db: Session) -> tuple[int | None, str]:
        if not form["to"]:
            raise UserError("choose whom it is for")
        words = form["text"], form["sender"], form["at"], form["on"]
        if form["to"] == "all":
            messages.send(db, residents.listed(db), *words)
            return None, "sent everybody a message"
        [sent] = messages.send(db, residents.find(db, form["to"]), *words)
        return sent.resident_id, f"sent a message. {messages.outlook(db, sent, sent.due_at)}"

    return _after(request, store, forms.attempt(store, me, "send", form, change))


@router.post("/messages/cancel")
def cancel(request: Request, store: TheStore, me: Me, form: Form) -> Response:
    def change(db: Session) -> tuple[int, str]:
        try:
            one = agenda.reminder(db, int(form["id"]))
        except (ValueError, UserError):
            raise UserError("that has already been acknowledged or cancelled") from None
        scheduling.remove(db, one.item)
        return one.resident_id, f"cancelled a {one.kind}"

    return _after(request, store, forms.attempt(store, me, "cancel", form, change))


def _after(request: Request, store: Store, outcome: Outcome) -> Response:
    return _render(request, store, outcome) if outcome.errors else see(f"/messages{outcome.query}")


def _render(
    request: Request, store: Store, outcome: Outcome, to: str = "", page: int = 1
) -> Response:
    with store.read() as db:
        everybody = residents.listed(db)
        sent, own = (
            agenda.reminders(db, None, kinds, page) for kinds in (("message",), agenda.OWN)
        )
    return render(
        request,
        "messages.html",
        outcome.status,
        outcome=outcome,
        to=to,
        residents=everybody,
        messages=sent,
        reminders=own,
        page=page,
        page_size=agenda.PAGE,
        days_in_words=typed.days_in_words,
        most=messages.MAX_TEXT,
    )
