"""The administrators' pages: staff contacts, logins, the log, releases, export and erasure."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from sqlalchemy.orm import Session

from companion_tools.care.channels import notify
from companion_tools.care.records import leaving, personal_data
from companion_tools.dashboard import edits
from companion_tools.dashboard.account import new_password_hash
from companion_tools.dashboard.forms import Fields, TheVisit, Visit
from companion_tools.dashboard.pages import Number, see, zone_of
from companion_tools.device.releases import progress
from companion_tools.errors import UserError
from companion_tools.store import actions, operators, residents, units
from companion_tools.store.models import Operator

ON_A_PAGE = 200  # entries of the log, or units of a release
_DETAILED = 2  # a release, and the one before it. `companion release status` has the rest

Id = Annotated[int | None, Query(gt=0, lt=1 << 31)]

router = APIRouter()


@router.get("/staff")
def staff_page(visit: TheVisit) -> Response:
    with visit.store.read() as db:
        return visit.render(
            "staff.html",
            contacts=edits.contact_rows(db, None),
            logins=operators.listed(db),
            roles=operators.ROLES,
            residents=residents.listed(db),
        )


@router.post("/staff/{edit}")
def edit_staff(visit: TheVisit, edit: str) -> Response:
    return edits.apply(visit, STAFF_EDITS, edit, None).redirect("/staff") or staff_page(visit)


@router.get("/logins/{number}")
def login_page(visit: TheVisit, number: Number) -> Response:
    with visit.store.read() as db:
        login = _login(db, number)
        beside = leaving.contacts_beside(db, login).items()
        return visit.render(
            "login_settings.html",
            login=login,
            contacts=[(one, notify.masked(one.url), is_alike) for one, is_alike in beside],
            roles=operators.ROLES,
            residents=residents.listed(db),
        )


@router.post("/logins/{number}/{edit}")
def edit_login(visit: TheVisit, number: Number, edit: str) -> Response:
    def change(db: Session) -> tuple[None, str]:
        if number == visit.me.id:  # so there is always an administrator
            raise UserError("only another administrator can change or remove your login")
        return None, LOGIN_EDITS[edit](db, _login(db, number), visit.form)

    if edit not in LOGIN_EDITS:
        raise HTTPException(404)
    return visit.attempt(edit, change).redirect("/staff") or login_page(visit, number)


def _login(db: Session, number: int) -> Operator:
    if login := db.get(Operator, number):
        return login
    raise UserError("that login has been removed")


def _add_login(db: Session, _: None, visit: Visit) -> str:
    form = visit.form
    whose = _resident_id(db, form)
    added = operators.add(db, form["name"], new_password_hash(form), form["role"], whose)
    return f"gave {added.name} a login as {added.role}"


def _resident_id(db: Session, form: Fields) -> int | None:
    return residents.find(db, form["resident"], former=True).id if form["resident"] else None


def _save_login(db: Session, login: Operator, form: Fields) -> str:
    was, role = login.name, form["role"]
    operators.rename(db, login, form["name"])
    whose = _resident_id(db, form) if role == operators.RELATIVE else None
    operators.set_role(db, login, role, whose)
    return f"saved the login {was} as {login.role}" + f", named {login.name}" * (login.name != was)


def _set_password(db: Session, login: Operator, form: Fields) -> str:
    operators.set_password(db, login, new_password_hash(form))
    return f"gave {login.name} a new password"


def _remove_login(db: Session, login: Operator, form: Fields) -> str:
    ticked = form["contacts"].split(",")
    also = [one for one in leaving.contacts_beside(db, login) if str(one.id) in ticked]
    leaving.remove_login(db, login, also)
    return f"removed the login {login.name}" + "".join(f", and the contact {c.name}" for c in also)


STAFF_EDITS: dict[str, edits.Edit[None]] = {
    "add-contact": edits.add_contact,
    "edit-contact": edits.edit_contact,
    "remove-contact": edits.remove_contact,
    "add-login": _add_login,
}
LOGIN_EDITS: dict[str, Callable[[Session, Operator, Fields], str]] = {
    "save-login": _save_login,
    "password": _set_password,
    "remove-login": _remove_login,
}


@router.get("/log")
def log(visit: TheVisit, resident: Id = None, before: Id = None) -> Response:
    with visit.store.read() as db:
        found, zone = actions.listed(db, ON_A_PAGE, resident, before), zone_of(db)
    more = len(found) == ON_A_PAGE
    return visit.render("log.html", actions=found, resident=resident, more=more, zone=zone)


@router.get("/releases")
def releases(visit: TheVisit) -> Response:
    with visit.store.read() as db:
        roll_outs, changes = progress.roll_outs(db, _DETAILED), progress.settings_changes(db)
        lists = changes, *(one.orders for one in roll_outs)
        shown = {order.unit_id for orders in lists for order in orders[:ON_A_PAGE]}
        by_id, zone = {unit.id: unit for unit in units.listed(db, shown)}, zone_of(db)
    return visit.render(
        "releases.html",
        roll_outs=roll_outs,
        changes=changes,
        units=by_id,
        zone=zone,
        most=ON_A_PAGE,
    )


@router.post("/records/{resident_id}/export")
def export(visit: TheVisit, resident_id: Number) -> Response:
    with visit.store.read() as db:
        text = personal_data.as_json(db, resident_id)
    with visit.store.write() as db:  # it is not handed over unless that can be logged
        actions.note(db, visit.me, resident_id, "exported their record")
    saved_as = {"Content-Disposition": f'attachment; filename="resident-{resident_id}.json"'}
    return Response(text, media_type="application/json", headers=saved_as)


@router.post("/records/{resident_id}/erase")
def erase(visit: TheVisit, resident_id: Number) -> Response:
    with visit.store.read() as db:
        resident = residents.get(db, resident_id)
    if not resident.moved_out_at:
        raise HTTPException(409, f"{resident.name} must be moved out before they are erased")
    if residents.folded(visit.form["name"]) != residents.folded(resident.name):
        raise HTTPException(400, f"nothing was erased, since you did not type “{resident.name}”")
    personal_data.erase(visit.store, resident_id)
    visit.form.clear()  # so that the log keeps not even a hash of their name
    outcome = visit.attempt("erase", lambda _: (None, f"erased resident {resident_id} for good"))
    return outcome.redirect("/residents") or see("/residents")
