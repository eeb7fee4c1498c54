"""The log of what operators read and changed in the dashboard."""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.store.columns import added
from companion_tools.store.models import Action, Operator


def note(
    db: Session,
    by: Operator | None,
    resident_id: int | None,
    what: str,
    form_hash: str | None = None,
) -> Action:
    """Log an action, in the transaction that makes the change, so that both are stored or none.

    With no operator, it was done by a command.
    """
    who = {"operator": by.name, "operator_id": by.id} if by else {"operator": "command line"}
    return added(db, Action(resident_id=resident_id, what=what, form_hash=form_hash, **who))


def is_noted(
    db: Session, by: Operator, resident_id: int | None, what: str, since: datetime
) -> bool:
    query = select(Action.id).filter_by(operator_id=by.id, resident_id=resident_id, what=what)
    return db.scalar(query.where(Action.at > since).limit(1)) is not None


def listed(
    db: Session, limit: int, resident_id: int | None = None, before: int | None = None
) -> list[Action]:
    """Return a page of the log, newest first. `before` is the last id on the previous page."""
    query = select(Action).order_by(Action.id.desc()).limit(limit)
    query = query.filter_by(resident_id=resident_id) if resident_id else query
    return list(db.scalars(query.where(Action.id < before) if before else query))
