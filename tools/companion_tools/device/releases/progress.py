"""How far each release and change has come, for the command line and the dashboard."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.device.releases import orders
from companion_tools.device.releases.orders import OrderProgress
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Release, Unit

# As they are listed
STATES = ("failed", "unknown", "trying", "downloading", "waiting", "withdrawn", "revoked", "done")
TRIAL_LAPSES = timedelta(minutes=10)  # twice a trial, which reports again after each restart


@dataclass(frozen=True)
class RollOut:
    release: Release
    running: int  # units, by their last hello
    enrolled: int
    orders: list[OrderProgress]
    versions: dict[str, str]  # that each unit runs now

    def state(self, order: OrderProgress) -> str:
        """Return an order's state, which is "replaced" once its unit runs another release."""
        moved_on = self.versions.get(order.unit_id, order.version) != order.version
        return "replaced" if order.state == "done" and moved_on else order.state

    @property
    def counts(self) -> dict[str, int]:
        return Counter(map(self.state, self.orders))


def roll_outs(db: Session, detailed: int | None = None) -> list[RollOut]:
    """Return the roll-outs, newest first. With `detailed`, only so many have their orders."""
    enrolled = select(Unit.id, Unit.version).where(Unit.token_hash.is_not(None))
    versions = dict(db.execute(enrolled).all())
    running = Counter(versions.values())
    releases = db.scalars(select(Release).order_by(Release.added_at.desc())).all()
    listed = {one.version: _listed(db, one.version) for one in releases[:detailed]}
    return [
        RollOut(one, running[one.version], len(versions), listed.get(one.version, []), versions)
        for one in releases
    ]


def settings_changes(db: Session) -> list[OrderProgress]:
    return _listed(db, None)


def _listed(db: Session, version: str | None) -> list[OrderProgress]:
    revoked, now = set(db.scalars(select(Unit.id).where(Unit.token_hash.is_(None)))), utc_now()
    found = [_progress(one, one.unit_id in revoked, now) for one in orders.latest(db, version)]
    return sorted(found, key=lambda one: STATES.index(one.state))


def _progress(order: OrderProgress, revoked: bool, now: datetime) -> OrderProgress:
    if revoked and order.state in orders.OPEN:
        return order._replace(state="revoked", detail="")
    if order.state == "trying" and now - order.changed_at > TRIAL_LAPSES:
        return order._replace(state="unknown", detail="the unit has not said how its trial ended")
    return order
