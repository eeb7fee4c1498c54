"""The administrators' pages: staff contacts, logins, and the log of who did what."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from companion_tools.dashboard import contacts, edits, logins
from companion_tools.dashboard.forms import Recalled
from companion_tools.dashboard.pages import Form, Me, TheStore, render, zone_of
from companion_tools.store import actions, operators, residents

ON_A_PAGE = 200

Id = Annotated[int | None, Query(gt=0, lt=1 << 31)]

router = APIRouter()


@router.get("/staff")
def page(request: Request, store: TheStore, outcome: Recalled) -> Response:
    with store.read() as db:
        return render(
            request,
            "staff.html",
            outcome=outcome,
            contacts=contacts.listed(db, None),
            logins=operators.listed(db),
            roles=operators.ROLES,
            residents=residents.listed(db),
        )


@router.post("/staff/{edit}")
def submit(request: Request, store: TheStore, me: Me, form: Form, edit: str) -> Response:
    outcome = edits.apply(store, me, EDITS, edit, None, form)
    return outcome.redirect("/staff") or page(request, store, outcome)


@router.get("/log")
def log(request: Request, store: TheStore, resident: Id = None, before: Id = None) -> Response:
    with store.read() as db:
        found, zone = actions.listed(db, ON_A_PAGE, resident, before), zone_of(db)
    more = len(found) == ON_A_PAGE
    return render(request, "log.html", actions=found, resident=resident, more=more, zone=zone)


EDITS: dict[str, edits.Edit[None]] = {
    "add-contact": contacts.add,
    "remove-contact": contacts.remove,
    "add-login": logins.add,
}
