"""One resident's page."""

from datetime import datetime

from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from companion_tools.care.agenda import check_in_plans, descriptions, policies
from companion_tools.care.help import calls
from companion_tools.care.records import retention
from companion_tools.dashboard import attention, edits, fortnight
from companion_tools.dashboard.forms import TheVisit
from companion_tools.dashboard.pages import Number
from companion_tools.language.en.dates import WEEKDAYS
from companion_tools.store import agenda, conversations, memories, plans, profiles, residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Item
from companion_tools.store.operators import relatives
from companion_tools.store.zones import offered

router = APIRouter()


@router.get("/residents/{resident_id}")
def page(visit: TheVisit, resident_id: Number) -> Response:
    now = utc_now()
    with visit.store.read() as db:
        resident = residents.get(db, resident_id)
        theirs = calls.of_resident(db, resident_id, now - fortnight.LENGTH * 6)
        return visit.render(
            "resident.html",
            resident=resident,
            zone=resident.zone,
            warnings=descriptions.warnings(db, resident),
            doses=attention.of_doses(resident),
            concerns=[attention.of_call(call) for call in theirs],
            max_way_in=residents.MAX_WAY_IN,
            fortnight=fortnight.of(db, resident, now, answers=True),
            settings=residents.as_typed(resident),
            time_zones=offered(resident.time_zone),
            day_names=WEEKDAYS,
            stored_plans=[one.name for one in plans.listed(db) if not plans.audience_of(one.text)],
            plans=check_in_plans.plan_names(db),
            questions=policies.QUESTIONS,
            units=units.of_resident(db, resident_id),
            spare_units=[unit.id for unit in units.of_resident(db, None) if not unit.revoked],
            schedules=[_listed(db, one) for one in agenda.schedules(db, resident_id)],
            kept_until=resident.moved_out_at and resident.moved_out_at + retention.HISTORY,
            contacts=edits.contact_rows(db, resident_id),
            help_control=profiles.of_resident(db, resident_id).help_control,
            relatives=relatives(db, resident_id),
            memories=memories.listed(db, resident_id),
            conversations=conversations.of_resident(db, resident_id, 10),
        )


@router.post("/residents/{resident_id}/{edit}")
def submit(visit: TheVisit, resident_id: Number, edit: str) -> Response:
    outcome = edits.apply(visit, edits.EDITS, edit, resident_id)
    return outcome.redirect(f"/residents/{resident_id}") or page(visit, resident_id)


def _listed(db: Session, item: Item) -> tuple[Item, str, list[str], datetime | None]:
    """Return an item with its days in words and by name, and when it will next be spoken."""
    next_at = None if descriptions.is_silenced(item) else descriptions.next_spoken(db, item)
    return item, descriptions.days_in_words(item), [WEEKDAYS[day] for day in item.days], next_at
