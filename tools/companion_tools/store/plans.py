"""Plans, kept as the YAML that their writers typed. The caller has checked it."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.errors import UserError
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Plan


def save(db: Session, name: str, text: str) -> None:
    """Add a plan, or replace the one of that name."""
    db.merge(Plan(name=name, text=text, saved_at=utc_now()))
    db.flush()


def get(db: Session, name: str) -> Plan:
    if plan := db.get(Plan, name):
        return plan
    known = ", ".join(plan.name for plan in listed(db)) or "none yet"
    raise UserError(f"no plan is called {name!r} (added: {known}); `companion plan add` adds one")


def listed(db: Session) -> list[Plan]:
    return list(db.scalars(select(Plan).order_by(Plan.name)))
