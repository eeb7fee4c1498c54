"""A relative's one page. Whose it is comes from the login, and from no address or form."""

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from companion_tools.care import messages
from companion_tools.dashboard import forms, fortnight
from companion_tools.dashboard.forms import Outcome, Recalled
from companion_tools.dashboard.pages import Form, Me, TheStore, render, see
from companion_tools.errors import UserError
from companion_tools.store import residents
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store
from companion_tools.store.models import Operator

MOST_OPEN = 5

router = APIRouter()


@router.get("/family")
def page(request: Request, store: TheStore, me: Me, outcome: Recalled) -> Response:
    return _render(request, store, me, outcome)


@router.post("/family")
def send(request: Request, store: TheStore, me: Me, form: Form) -> Response:
    def change(db: Session) -> tuple[int | None, str]:
        resident = residents.get(db, me.resident_id or 0)
        if sum(one.is_open for one in messages.sent_by(db, resident.id, me.name)) >= MOST_OPEN:
            raise UserError(f"{MOST_OPEN} of your messages are still waiting to be acknowledged")
        messages.send(db, resident, form["text"], _sender(me), relative=me.name)
        return me.resident_id, "sent a message"

    outcome = forms.attempt(store, me, "send", form, change)
    return (
        _render(request, store, me, outcome) if outcome.errors else see(f"/family{outcome.query}")
    )


def _sender(me: Operator) -> str:
    """Not theirs to choose, or a message could claim to be from the doctor."""
    return me.name.title()[: messages.MAX_SENDER].strip()


def _render(request: Request, store: Store, me: Operator, outcome: Outcome) -> Response:
    with store.read() as db:
        resident = residents.get(db, me.resident_id or 0)
        return render(
            request,
            "family.html",
            outcome.status,
            outcome=outcome,
            resident=resident,
            zone=resident.zone,
            fortnight=fortnight.of(db, resident, utc_now(), answers=me.consent_at is not None),
            sender=_sender(me),
            messages=messages.sent_by(db, resident.id, me.name),
            most=messages.MAX_TEXT,
        )
