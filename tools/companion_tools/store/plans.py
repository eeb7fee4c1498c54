"""Stores plans as YAML, which the caller has checked."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.errors import UserError
from companion_tools.store.columns import utc_now
from companion_tools.store.models import PlanRow
from companion_tools.store.released_plans import upgraded


def save(db: Session, name: str, text: str) -> None:
    """Add a plan, or replace the one of that name."""
    db.merge(PlanRow(name=name, text=upgraded(text), saved_at=utc_now()))
    db.flush()


def get(db: Session, name: str) -> PlanRow:
    if plan := db.get(PlanRow, name):
        return plan
    known = ", ".join(plan.name for plan in listed(db)) or "none yet"
    raise UserError(f"no plan is called {name!r} (added: {known}); `companion plan add` adds one")


def listed(db: Session) -> list[PlanRow]:
    return list(db.scalars(select(PlanRow).order_by(PlanRow.name)))
