"""A relative's one page. Its resident comes from the login, never from an address or a form."""

from string import capwords

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from companion_tools.care.agenda import scheduling, spoken_messages
from companion_tools.dashboard import forms, fortnight
from companion_tools.dashboard.forms import Recalled
from companion_tools.dashboard.pages import Form, Me, TheStore, render
from companion_tools.language.en import family_page
from companion_tools.store import agenda, residents
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Occurrence, Operator

router = APIRouter()


@router.get("/family")
def page(request: Request, store: TheStore, me: Me, outcome: Recalled) -> Response:
    with store.read() as db:
        resident = residents.get(db, me.resident_id or 0)
        return render(
            request,
            "family.html",
            outcome=outcome,
            resident=resident,
            zone=resident.zone,
            fortnight=fortnight.of(db, resident, utc_now(), answers=me.consent_at is not None),
            sender=_sender(me),
            messages=_sent_by(db, me),
            most=spoken_messages.MAX_TEXT,
        )


@router.post("/family")
def send(request: Request, store: TheStore, me: Me, form: Form) -> Response:
    def change(db: Session) -> tuple[int | None, str]:
        resident = residents.get(db, me.resident_id or 0)
        spoken_messages.send(db, resident, form["text"], _sender(me), relative_id=me.id)
        return me.resident_id, family_page.SENT

    outcome = forms.attempt(store, me, "send", form, change)
    return outcome.redirect("/family") or page(request, store, me, outcome)


@router.post("/family/withdraw")
def withdraw(request: Request, store: TheStore, me: Me, form: Form) -> Response:
    def change(db: Session) -> tuple[int | None, str]:
        waiting = [one.item for one in _sent_by(db, me) if one.is_open]
        scheduling.remove(db, forms.chosen(waiting, form))
        return me.resident_id, family_page.WITHDRAWN

    outcome = forms.attempt(store, me, "withdraw", form, change)
    return outcome.redirect("/family") or page(request, store, me, outcome)


def _sent_by(db: Session, me: Operator) -> list[Occurrence]:
    return agenda.reminders(db, me.resident_id, ("message",), relative_id=me.id)


def _sender(me: Operator) -> str:
    """Return the login's name. A chosen one would let a message claim to be the doctor's."""
    name = capwords(me.name) if me.name.islower() else me.name
    return name[: spoken_messages.MAX_SENDER].strip()
