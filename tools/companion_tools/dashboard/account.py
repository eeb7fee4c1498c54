"""The page on which anybody with a login changes their own password."""

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from companion_tools.dashboard import access, forms
from companion_tools.dashboard.forms import Fields, Recalled
from companion_tools.dashboard.pages import Form, Me, TheStore, render
from companion_tools.errors import UserError
from companion_tools.store import operators
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Operator

router = APIRouter()


@router.get("/account")
def page(request: Request, outcome: Recalled) -> Response:
    return render(request, "account.html", outcome=outcome)


@router.post("/account")
def change_password(request: Request, store: TheStore, me: Me, form: Form) -> Response:
    with store.write() as db:
        allowed = operators.may_try(db, me.name, access.client_address(request), utc_now())
    is_right = allowed and operators.is_password_of(me, form["current"])

    def change(db: Session) -> tuple[None, str]:
        if not is_right:
            raise UserError("your present password is wrong" if allowed else access.LOCKED_OUT)
        mine = db.get_one(Operator, me.id)
        operators.set_password(db, mine, new_password_hash(form), keep=access.session(request))
        return None, "changed their own password"

    outcome = forms.attempt(store, me, "password", form, change)
    return outcome.redirect("/account") or page(request, outcome)


def new_password_hash(form: Fields) -> str:
    if form["password"] != form["again"]:
        raise UserError("the two passwords differ; type both again")
    return operators.hash_password(form["password"])
