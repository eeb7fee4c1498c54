"""Sending a message to residents, and what became of each message and reminder."""

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from companion_tools.care.agenda import descriptions, scheduling, spoken_messages
from companion_tools.dashboard import forms
from companion_tools.dashboard.forms import Fields, Recalled
from companion_tools.dashboard.pages import Form, Me, Page, TheStore, render, zone_of
from companion_tools.errors import UserError
from companion_tools.store import agenda, residents, typed
from companion_tools.store.database import Store

EVERYBODY = "all"

router = APIRouter()


@router.get("/messages")
def page(
    request: Request,
    store: TheStore,
    outcome: Recalled,
    to: str = "",
    broadcast: str = "",
    page: Page = 1,
) -> Response:
    with store.read() as db:
        return render(
            request,
            "messages.html",
            outcome=outcome,
            to=to,
            residents=residents.listed(db),
            broadcasts=spoken_messages.broadcasts(db),
            broadcast=broadcast,
            messages=agenda.reminders(db, None, ("message",), page, broadcast=broadcast or None),
            reminders=[] if broadcast else agenda.reminders(db, None, agenda.OWN, page),
            page=page,
            days_in_words=typed.days_in_words,
            most=spoken_messages.MAX_TEXT,
            zone=zone_of(db),
        )


@router.post("/messages")
def send(request: Request, store: TheStore, me: Me, form: Form) -> Response:
    words = form["text"], form["sender"], form["at"], form["on"]

    def change(db: Session) -> tuple[int | None, str]:
        if not form["to"]:
            raise UserError("choose whom it is for")
        if form["to"] == EVERYBODY:
            spoken_messages.send(db, everybody := residents.listed(db), *words)
            when = descriptions.broadcast_outlook(everybody, form["at"], form["on"])
            return None, f"sent a message to {spoken_messages.counted(len(everybody))}. {when}"
        [sent] = spoken_messages.send(db, residents.find(db, form["to"]), *words)
        return (
            sent.resident_id,
            f"sent a message. {descriptions.message_outlook(db, sent, sent.due_at)}",
        )

    if form["to"] == EVERYBODY and not form["confirmed"]:
        return _ask_first(request, store, form)
    outcome = forms.attempt(store, me, "send", form, change)
    return outcome.redirect("/messages") or page(request, store, outcome)


def _ask_first(request: Request, store: Store, form: Fields) -> Response:
    with store.read() as db:
        everybody = residents.listed(db)
    try:
        spoken_messages.checked(everybody, form["text"], form["sender"])
        when = descriptions.broadcast_outlook(everybody, form["at"], form["on"])
    except UserError as error:
        return page(request, store, forms.refusal("send", form, error))
    fields = {name: form[name] for name in ("to", "text", "sender", "at", "on")}
    count = spoken_messages.counted(len(everybody))
    return render(request, "broadcast.html", fields=fields, count=count, when=when)


@router.post("/messages/withdraw")
def withdraw(request: Request, store: TheStore, me: Me, form: Form) -> Response:
    def change(db: Session) -> tuple[None, str]:
        return None, f"withdrew a message to everybody. {spoken_messages.withdraw(db, form['id'])}"

    outcome = forms.attempt(store, me, "cancel", form, change)
    return outcome.redirect("/messages") or page(request, store, outcome)


@router.post("/messages/cancel")
def cancel(request: Request, store: TheStore, me: Me, form: Form) -> Response:
    def change(db: Session) -> tuple[int, str]:
        try:
            one = agenda.reminder(db, int(form["id"]))
        except (ValueError, UserError):
            raise UserError("that has already been acknowledged or cancelled") from None
        scheduling.remove(db, one.item)
        return one.resident_id, f"cancelled a {one.kind}"

    outcome = forms.attempt(store, me, "cancel", form, change)
    return outcome.redirect("/messages") or page(request, store, outcome)
