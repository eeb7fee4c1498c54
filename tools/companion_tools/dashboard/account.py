"""The page on which anybody with a login changes their own password."""

from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from companion_tools.dashboard import access
from companion_tools.dashboard.forms import Fields, TheVisit
from companion_tools.errors import UserError
from companion_tools.store import operators
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Operator

router = APIRouter()


@router.get("/account")
def page(visit: TheVisit) -> Response:
    return visit.render("account.html")


@router.post("/account")
def change_password(visit: TheVisit) -> Response:
    me, form, request = visit.me, visit.form, visit.request
    with visit.store.write() as db:
        allowed = operators.may_try(db, me.name, access.client_address(request), utc_now())
    is_right = allowed and operators.is_password_of(me, form["current"])

    def change(db: Session) -> tuple[None, str]:
        if not is_right:
            raise UserError("your present password is wrong" if allowed else access.LOCKED_OUT)
        mine = db.get_one(Operator, me.id)
        operators.set_password(db, mine, new_password_hash(form), keep=access.session(request))
        return None, "changed their own password"

    return visit.attempt("password", change).redirect("/account") or page(visit)


def new_password_hash(form: Fields) -> str:
    if form["password"] != form["again"]:
        raise UserError("the two passwords differ; type both again")
    return operators.hash_password(form["password"])
