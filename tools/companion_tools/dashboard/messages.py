"""Sending a message to residents, and what became of each message and reminder."""

from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from companion_tools.care.agenda import descriptions, scheduling, spoken_messages
from companion_tools.dashboard.forms import TheVisit, Visit
from companion_tools.dashboard.pages import Page, zone_of
from companion_tools.errors import UserError
from companion_tools.store import agenda, residents, typed

EVERYBODY = "all"

router = APIRouter()


@router.get("/messages")
def page(visit: TheVisit, to: str = "", broadcast: str = "", page: Page = 1) -> Response:
    with visit.store.read() as db:
        return visit.render(
            "messages.html",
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
def send(visit: TheVisit) -> Response:
    form = visit.form
    words = form["text"], form["sender"], form["at"], form["on"]

    def change(db: Session) -> tuple[int | None, str]:
        if not form["to"]:
            raise UserError("choose whom it is for")
        if form["to"] == EVERYBODY:
            spoken_messages.send(db, everybody := residents.listed(db), *words)
            when = descriptions.broadcast_outlook(everybody, form["at"], form["on"])
            return None, f"sent a message to {spoken_messages.counted(len(everybody))}. {when}"
        [sent] = spoken_messages.send(db, residents.find(db, form["to"]), *words)
        outlook = descriptions.message_outlook(db, sent, sent.due_at)
        return sent.resident_id, f"sent a message. {outlook}"

    if form["to"] == EVERYBODY and not form["confirmed"]:
        return _ask_first(visit)
    return visit.attempt("send", change).redirect("/messages") or page(visit)


def _ask_first(visit: Visit) -> Response:
    form = visit.form
    with visit.store.read() as db:
        everybody = residents.listed(db)
    try:
        spoken_messages.checked(everybody, form["text"], form["sender"])
        when = descriptions.broadcast_outlook(everybody, form["at"], form["on"])
    except UserError as error:
        return page(visit.refuse("send", error))
    fields = {name: form[name] for name in ("to", "text", "sender", "at", "on")}
    count = spoken_messages.counted(len(everybody))
    return visit.render("broadcast.html", fields=fields, count=count, when=when)


@router.post("/messages/withdraw")
def withdraw(visit: TheVisit) -> Response:
    def change(db: Session) -> tuple[None, str]:
        reached = spoken_messages.withdraw(db, visit.form["id"])
        return None, f"withdrew a message to everybody. {reached}"

    return visit.attempt("cancel", change).redirect("/messages") or page(visit)


@router.post("/messages/cancel")
def cancel(visit: TheVisit) -> Response:
    def change(db: Session) -> tuple[int, str]:
        try:
            one = agenda.reminder(db, int(visit.form["id"]))
        except (ValueError, UserError):
            raise UserError("that has already been acknowledged or cancelled") from None
        scheduling.remove(db, one.item)
        return one.resident_id, f"cancelled a {one.kind}"

    return visit.attempt("cancel", change).redirect("/messages") or page(visit)
