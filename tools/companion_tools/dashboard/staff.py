"""The administrators' pages: staff contacts, logins, and the log of who did what."""

from datetime import UTC
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy.orm import Session

from companion_tools.dashboard import contacts, edits
from companion_tools.dashboard.forms import Fields, Outcome, Recalled
from companion_tools.dashboard.pages import Form, Me, TheStore, render, see
from companion_tools.errors import UserError
from companion_tools.store import actions, operators, residents
from companion_tools.store.database import Store
from companion_tools.store.models import Operator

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
        found = actions.listed(db, ON_A_PAGE, resident, before)
    more = len(found) == ON_A_PAGE
    return render(request, "log.html", actions=found, resident=resident, more=more, utc=UTC)


def _render(request: Request, store: Store, outcome: Outcome) -> Response:
    with store.read() as db:
        return render(
            request,
            "staff.html",
            outcome.status,
            outcome=outcome,
            contacts=contacts.listed(db, None),
            logins=operators.listed(db),
            roles=operators.ROLES,
            residents={resident.id: resident for resident in residents.listed(db)},
        )


def _add_login(db: Session, _: None, form: Fields, me: Operator) -> str:
    whose = residents.find(db, form["resident"]).id if form["resident"] else None
    password_hash = operators.hash_password(form["password"])
    added = operators.add(db, form["name"], password_hash, form["role"], whose)
    return f"gave {added.name} a login as {added.role}" + f" of resident {whose}" * bool(whose)


def _set_password(db: Session, _: None, form: Fields, me: Operator) -> str:
    operators.set_password(db, form["name"], operators.hash_password(form["password"]))
    return f"gave {operators.get(db, form['name']).name} a new password"


def _remove_login(db: Session, _: None, form: Fields, me: Operator) -> str:
    name = operators.get(db, form["id"]).name
    if name == me.name:
        raise UserError("you cannot remove your own login; another administrator can")
    operators.remove(db, name)
    return f"removed the login {name}"


EDITS: dict[str, edits.Edit[None]] = {
    "add-contact": contacts.add,
    "remove-contact": contacts.remove,
    "add-login": _add_login,
    "password": _set_password,
    "remove-login": _remove_login,
}
