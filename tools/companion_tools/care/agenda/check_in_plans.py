"""The plans that a check-in can follow: those that are stored, and those that are shipped."""

from sqlalchemy.orm import Session

from companion_tools.plans import format
from companion_tools.store import plans
from companion_tools.store.models import PlanRow
from companion_tools.typed_files import read_text


def plan_names(db: Session) -> list[str]:
    return sorted({plan.name for plan in plans.listed(db)} | format.shipped_plans().keys())


def plan(db: Session, name: str) -> format.Plan:
    """Return a plan. A shipped one is stored the first time that it is wanted."""
    if name in format.shipped_plans() and db.get(PlanRow, name) is None:
        plans.save(db, name, read_text(format.shipped_plans()[name]))
    return stored(db, name)


def stored(db: Session, name: str) -> format.Plan:
    return format.stored_plan(plans.get(db, name).text, name)
