"""One login's page, on which an administrator changes or removes it."""

from collections.abc import Callable

from fastapi import APIRouter, HTTPException, Request, Response
from sqlalchemy.orm import Session

from companion_tools.care.channels import notify
from companion_tools.care.records import leaving
from companion_tools.dashboard import forms
from companion_tools.dashboard.account import new_password_hash
from companion_tools.dashboard.forms import Fields, Recalled
from companion_tools.dashboard.pages import Form, Me, Number, TheStore, render
from companion_tools.errors import UserError
from companion_tools.store import operators, residents
from companion_tools.store.models import Operator

router = APIRouter()


@router.get("/logins/{number}")
def page(request: Request, store: TheStore, number: Number, outcome: Recalled) -> Response:
    with store.read() as db:
        login = _get(db, number)
        beside = leaving.contacts_beside(db, login).items()
        return render(
            request,
            "login_settings.html",
            outcome=outcome,
            login=login,
            contacts=[(one, notify.masked(one.url), is_alike) for one, is_alike in beside],
            roles=operators.ROLES,
            residents=residents.listed(db),
        )


@router.post("/logins/{number}/{edit}")
def submit(
    request: Request, store: TheStore, me: Me, form: Form, number: Number, edit: str
) -> Response:
    def change(db: Session) -> tuple[None, str]:
        if number == me.id:  # so there is always an administrator
            raise UserError("only another administrator can change or remove your login")
        return None, EDITS[edit](db, _get(db, number), form)

    if edit not in EDITS:
        raise HTTPException(404)
    outcome = forms.attempt(store, me, edit, form, change)
    return outcome.redirect("/staff") or page(request, store, number, outcome)


def _get(db: Session, number: int) -> Operator:
    if login := db.get(Operator, number):
        return login
    raise UserError("that login has been removed")


def add(db: Session, _: None, form: Fields, me: Operator) -> str:
    whose = _resident_id(db, form)
    added = operators.add(db, form["name"], new_password_hash(form), form["role"], whose)
    return f"gave {added.name} a login as {added.role}"


def _resident_id(db: Session, form: Fields) -> int | None:
    return residents.find(db, form["resident"], former=True).id if form["resident"] else None


def _save(db: Session, login: Operator, form: Fields) -> str:
    was, role = login.name, form["role"]
    operators.rename(db, login, form["name"])
    whose = _resident_id(db, form) if role == operators.RELATIVE else None
    operators.set_role(db, login, role, whose)
    return f"saved the login {was} as {login.role}" + f", named {login.name}" * (login.name != was)


def _set_password(db: Session, login: Operator, form: Fields) -> str:
    operators.set_password(db, login, new_password_hash(form))
    return f"gave {login.name} a new password"


def _remove(db: Session, login: Operator, form: Fields) -> str:
    ticked = form["contacts"].split(",")
    also = [one for one in leaving.contacts_beside(db, login) if str(one.id) in ticked]
    leaving.remove_login(db, login, also)
    return f"removed the login {login.name}" + "".join(f", and the contact {c.name}" for c in also)


EDITS: dict[str, Callable[[Session, Operator, Fields], str]] = {
    "save-login": _save,
    "password": _set_password,
    "remove-login": _remove,
}
