"""The administrators' pages: staff contacts, logins, and the log of who did what."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from companion_tools.dashboard import contacts, edits, logins
from companion_tools.dashboard.forms import FormResult, Recalled
from companion_tools.dashboard.pages import Form, Me, TheStore, render, see, zone_of
from companion_tools.store import actions, operators, residents
from companion_tools.store.database import Store

ON_A_PAGE = 200

Id = Annotated[int | None, Query(gt=0, lt=1 << 31)]

router = APIRouter()


@router.get("/staff")
def page(request: Request, store: TheStore, outcome: Recalled) -> Response:
    return _render(request, store, outcome)


@router.post("/staff/{edit}")
def submit(request: Request, store: TheStore, me: Me, form: Form, edit: str) -> Response:
    outcome = edits.apply(store, me, EDITS, edit, None, form)
    return _render(request, store, outcome) if outcome.errors else see(f"/staff{outcome.query}")


@router.get("/log")
def log(request: Request, store: TheStore, resident: Id = None, before: Id = None) -> Response:
    with store.read() as db:
        found, zone = actions.listed(db, ON_A_PAGE, resident, before), zone_of(db)
    more = len(found) == ON_A_PAGE
    return render(request, "log.html", actions=found, resident=resident, more=more, zone=zone)


def _render(request: Request, store: Store, outcome: FormResult) -> Response:
    with store.read() as db:
        return render(
            request,
            "staff.html",
            outcome.status,
            outcome=outcome,
            contacts=contacts.listed(db, None),
            logins=operators.listed(db),
            roles=operators.ROLES,
            residents=residents.listed(db),
        )


EDITS: dict[str, edits.Edit[None]] = {
    "add-contact": contacts.add,
    "remove-contact": contacts.remove,
    "add-login": logins.add,
}
