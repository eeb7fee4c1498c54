"""The plans that a check-in can follow: those that are stored, and those that are shipped."""

from sqlalchemy.orm import Session

from companion_tools.plans import files
from companion_tools.plans.format import Plan
from companion_tools.store import plans
from companion_tools.store.models import PlanRow
from companion_tools.typed_files import read_text

USUAL_PLAN = "morning"


def plan_names(db: Session) -> list[str]:
    """Return the names of those that are for residents. A form chooses the first at the start."""
    texts = {name: read_text(path) for name, path in files.shipped_plans().items()}
    texts |= {plan.name: plan.text for plan in plans.listed(db)}
    names = (name for name, text in texts.items() if not plans.audience_of(text))
    return sorted(names, key=lambda name: (name != USUAL_PLAN, name))


def row(db: Session, name: str) -> PlanRow:
    """Return a plan as it is stored. A shipped one is stored the first time that it is wanted."""
    if name in files.shipped_plans() and db.get(PlanRow, name) is None:
        plans.save(db, name, read_text(files.shipped_plans()[name]))
    return plans.get(db, name)


def plan(db: Session, name: str) -> Plan:
    """Return a plan for a resident, or raise UserError if it is for somebody else."""
    plans.check_for_residents(name, row(db, name).text)
    return stored(db, name)


def stored(db: Session, name: str) -> Plan:
    return files.stored_plan(plans.get(db, name).text, name)
