"""Learning a resident's patience, which grows when they are cut off and slowly returns."""

from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.store.models import Resident

GROWTH_MS = 400
MOST_MS = 4000  # a television cuts in too, and must not make every reply very late
EASING_MS, EASES_AFTER = 100, timedelta(days=1)


def learn(resident: Resident, cut_offs: int, units_own_ms: int, at: datetime) -> None:
    if resident.patience_ms is None and units_own_ms < MOST_MS:
        resident.first_patience_ms = resident.first_patience_ms or units_own_ms
        before = resident.learnt_patience_ms or units_own_ms
        resident.learnt_patience_ms = min(before + GROWTH_MS * cut_offs, MOST_MS)
        resident.learnt_at = at


def ease(db: Session, now: datetime) -> None:
    """Shorten each learnt patience daily, and forget it a day after it is back to the first."""
    for one in db.scalars(select(Resident).where(Resident.learnt_at <= now - EASES_AFTER)):
        learnt, first = one.learnt_patience_ms or 0, one.first_patience_ms or 0
        if learnt > first:
            one.learnt_patience_ms, one.learnt_at = max(learnt - EASING_MS, first), now
        else:
            forget(one)


def forget(resident: Resident) -> None:
    resident.learnt_patience_ms = resident.first_patience_ms = resident.learnt_at = None


def described(resident: Resident) -> str:
    if resident.patience_ms:
        return f"{resident.patience_ms} ms"
    learnt = resident.learnt_patience_ms
    return f"{learnt} ms, learnt" if learnt else "the unit's own"
