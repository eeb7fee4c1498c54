"""How far each release and change has come, for the command line and the dashboard."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.releases import orders
from companion_tools.store.models import Order, Release

STATES = ("failed", "trying", "downloading", "waiting", "withdrawn", "done")  # as they are listed


@dataclass(frozen=True)
class RollOut:
    release: Release
    running: int  # units, by their last hello
    enrolled: int
    orders: list[Order]
    versions: dict[str, str]  # that each unit runs now

    def state(self, order: Order) -> str:
        """A unit is done with only the one release that it runs."""
        moved_on = self.versions.get(order.unit_id, order.version) != order.version
        return "replaced" if order.state == "done" and moved_on else order.state

    @property
    def counts(self) -> dict[str, int]:
        return Counter(map(self.state, self.orders))


def roll_outs(db: Session) -> list[RollOut]:
    """The newest first."""
    versions = {unit.id: unit.version for unit in orders.enrolled(db)}
    running = Counter(versions.values())
    return [
        RollOut(
            release, running[release.version], len(versions), _listed(db, release.version), versions
        )
        for release in db.scalars(select(Release).order_by(Release.added_at.desc()))
    ]


def settings_changes(db: Session) -> list[Order]:
    return _listed(db, None)


def _listed(db: Session, version: str | None) -> list[Order]:
    return sorted(orders.latest(db, version), key=lambda order: STATES.index(order.state))
