"""A relative's one page. Its resident comes from the login, never from an address or a form."""

from string import capwords

from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from companion_tools.care.agenda import scheduling, spoken_messages
from companion_tools.dashboard import fortnight
from companion_tools.dashboard.forms import TheVisit
from companion_tools.language.en import family_page
from companion_tools.store import agenda, residents
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Occurrence, Operator

router = APIRouter()


@router.get("/family")
def page(visit: TheVisit) -> Response:
    me = visit.me
    with visit.store.read() as db:
        resident = residents.get(db, me.resident_id or 0)
        return visit.render(
            "family.html",
            resident=resident,
            zone=resident.zone,
            fortnight=fortnight.of(db, resident, utc_now(), answers=me.consent_at is not None),
            sender=_sender(me),
            messages=_sent_by(db, me),
            most=spoken_messages.MAX_TEXT,
        )


@router.post("/family")
def send(visit: TheVisit) -> Response:
    me = visit.me

    def change(db: Session) -> tuple[int | None, str]:
        resident = residents.get(db, me.resident_id or 0)
        spoken_messages.send(db, resident, visit.form["text"], _sender(me), relative_id=me.id)
        return me.resident_id, family_page.SENT

    return visit.attempt("send", change).redirect("/family") or page(visit)


@router.post("/family/withdraw")
def withdraw(visit: TheVisit) -> Response:
    def change(db: Session) -> tuple[int | None, str]:
        waiting = [one.item for one in _sent_by(db, visit.me) if one.is_open]
        scheduling.remove(db, visit.chosen(waiting))
        return visit.me.resident_id, family_page.WITHDRAWN

    return visit.attempt("withdraw", change).redirect("/family") or page(visit)


def _sent_by(db: Session, me: Operator) -> list[Occurrence]:
    return agenda.reminders(db, me.resident_id, ("message",), relative_id=me.id)


def _sender(me: Operator) -> str:
    """Return the login's name. A chosen one would let a message claim to be the doctor's."""
    name = capwords(me.name) if me.name.islower() else me.name
    return name[: spoken_messages.MAX_SENDER].strip()
