"""Stores plans as YAML, which the caller has checked."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.errors import UserError
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Item, PlanRow, Resident
from companion_tools.store.released_plans import keys, upgraded


def save(db: Session, name: str, text: str) -> None:
    """Add a plan, or replace the one of that name. No resident's plan may gain an audience."""
    hers = select(Resident.id).filter_by(plan=name)
    scheduled = select(Item.id).filter_by(plan=name, removed_at=None)
    if audience_of(text) and (db.scalar(hers.limit(1)) or db.scalar(scheduled.limit(1))):
        raise UserError(
            f"residents follow the plan {name}, so one with an audience needs another name"
        )
    db.merge(PlanRow(name=name, text=upgraded(text), saved_at=utc_now()))
    db.flush()


def audience_of(text: str) -> str:
    """Return who listens to a plan, or "" if that is a resident."""
    return str(keys(text).get("audience", ""))


def check_for_residents(name: str, text: str) -> None:
    if audience := audience_of(text):
        raise UserError(
            f"the plan {name} is for {audience.rstrip('.')}, and does not listen for trouble, so no"
            " resident may have it; `companion unit plan` gives it to a unit that is nobody's"
        )


def get(db: Session, name: str) -> PlanRow:
    if plan := db.get(PlanRow, name):
        return plan
    known = ", ".join(plan.name for plan in listed(db)) or "none yet"
    raise UserError(f"no plan is called {name!r} (added: {known}); `companion plan add` adds one")


def listed(db: Session) -> list[PlanRow]:
    return list(db.scalars(select(PlanRow).order_by(PlanRow.name)))
