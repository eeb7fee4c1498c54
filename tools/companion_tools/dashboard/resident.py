"""One resident's page."""

from fastapi import APIRouter, Request, Response

from companion_tools.care import scheduling
from companion_tools.dashboard import attention, contacts, edits, fortnight
from companion_tools.dashboard.forms import Outcome, Recalled
from companion_tools.dashboard.pages import Form, Me, Number, TheStore, render, see
from companion_tools.store import (
    conversations,
    help_requests,
    memories,
    operators,
    plans,
    residents,
    schedules,
    typed,
    units,
    zones,
)
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store

router = APIRouter()


@router.get("/residents/{resident_id}")
def page(request: Request, store: TheStore, resident_id: Number, outcome: Recalled) -> Response:
    return _render(request, store, resident_id, outcome)


@router.post("/residents/{resident_id}/{edit}")
def submit(
    request: Request, store: TheStore, me: Me, form: Form, resident_id: Number, edit: str
) -> Response:
    outcome = edits.apply(store, me, edits.EDITS, edit, resident_id, form)
    if outcome.errors:
        return _render(request, store, resident_id, outcome)
    return see(f"/residents/{resident_id}{outcome.query}")


def _render(request: Request, store: Store, resident_id: int, outcome: Outcome) -> Response:
    now = utc_now()
    with store.read() as db:
        resident = residents.get(db, resident_id)
        requests = help_requests.of_resident(db, resident_id, now - fortnight.LENGTH * 6)
        return render(
            request,
            "resident.html",
            outcome.status,
            outcome=outcome,
            resident=resident,
            zone=resident.zone,
            warnings=schedules.warnings(db, resident),
            concerns=attention.of_requests(requests),
            fortnight=fortnight.of(db, resident, now, answers=True),
            settings=residents.as_typed(resident),
            time_zones=zones.offered(resident.time_zone),
            day_names=typed.DAYS,
            stored_plans=[plan.name for plan in plans.listed(db)],
            plans=scheduling.plan_names(db),
            questions=scheduling.QUESTIONS,
            units=units.of_resident(db, resident_id),
            spare_units=[unit.id for unit in units.of_resident(db, None) if not unit.revoked],
            schedules=[
                (one, scheduling.label(db, one), typed.days_in_words(one.days))
                for one in schedules.listed(db, resident_id)
            ],
            contacts=contacts.listed(db, resident_id),
            help_control=any(
                c.tested_at for who in (resident_id, None) for c, _ in contacts.listed(db, who)
            ),
            relatives=operators.relatives(db, resident_id),
            memories=memories.listed(db, resident_id),
            conversations=conversations.of_resident(db, resident_id, 10),
        )
