"""A throwaway housing scheme to rehearse in: one resident, a contact, the office and a manager."""

import uuid

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from companion_tools.care.agenda import check_in_plans, items, policies, scheduling
from companion_tools.language.en.simulation import REHEARSED_REMINDER
from companion_tools.plans.machine import Progress, current_step
from companion_tools.sim.home import VirtualHome
from companion_tools.sim.rehearsal.inbox import Inbox
from companion_tools.store import contacts, conversations, operators, profiles, residents, zones
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Item, Occurrence
from companion_tools.store.tokens import new_token

CONTACT, STAFF, MANAGER = "Tom", "Office", "manager"
_ROLES = {CONTACT: "a contact", STAFF: "the staff"}
UNCLAIMED = ("waiting", "due")


class Scheme:
    """Adds these people to a home's gateway, and does what the page's buttons ask."""

    def __init__(self, home: VirtualHome, inbox: Inbox) -> None:
        gateway = home.gateway
        self.port, self._store, self._inbox = gateway.port, gateway.store, inbox
        # A plan with an audience is rehearsed with no resident, and so with no contact or agenda.
        self._unit_id, self._resident_id = home.unit.parameters.unique_id, gateway.resident_id or 0
        self.name = ""
        with self._store.write() as db:
            if self._resident_id:
                zone, hers = zones.of_this_machine(), self._resident_id
                self.name = residents.change(
                    db, hers, flat="12", time_zone=zone, quiet_from=None, quiet_until=None
                ).name
                contacts.add(db, self._resident_id, CONTACT, inbox.url(CONTACT))
            contacts.add(db, None, STAFF, inbox.url(STAFF))

    def messages(self) -> list[dict[str, str]]:
        return [
            {"to": f"{one['to']}, {_ROLES[one['to']]}", "at": one["at"], "text": one["message"]}
            for one in list(self._inbox.messages)
        ]

    def check_in(self) -> None:
        """Begin a check-in now, with one try, so that the office is told of a silence at once."""
        with self._store.write() as db:
            resident = residents.get(db, self._resident_id)
            name = resident.plan or check_in_plans.USUAL_PLAN
            _remove(db, Item.kind == "check_in", Occurrence.state.in_(UNCLAIMED))
            policy = policies.of_plan(check_in_plans.plan(db, name), tries=1)
            item = Item(resident=resident, kind="check_in", plan=name)
            items.add_once(db, item, policy, utc_now())

    def remind(self) -> None:
        with self._store.write() as db:
            _remove(db, Item.text == REHEARSED_REMINDER, Item.removed_at.is_(None))
            key = uuid.uuid4().hex
            items.add_own(db, self._resident_id, key, "reminder", REHEARSED_REMINDER, utc_now())

    def due(self) -> list[str]:
        """Return what is waiting for the unit to be free."""
        unspoken = select(Occurrence.kind).filter_by(times_spoken=0)
        unspoken = unspoken.where(Occurrence.state.in_(UNCLAIMED), Occurrence.due_at <= utc_now())
        with self._store.read() as db:
            kinds = db.scalars(unspoken).all()
        return sorted({"check-in" if kind == "check_in" else "reminder" for kind in kinds})

    def steps(self) -> list[dict[str, str]]:
        """Return the steps of the unit's plan, each marked with how far it has come."""
        with self._store.read() as db:
            if not (name := profiles.of_units(db, [self._unit_id])[self._unit_id].plan):
                return []
            plan = check_in_plans.stored(db, name)
            latest = conversations.of_unit(db, self._unit_id, utc_now(), 1)
        marks: dict[str, str] = {}
        for conversation in latest:
            marks |= dict.fromkeys(conversation.finished, "done")
            marks |= dict.fromkeys(conversation.unfinished, "unfinished")
        place = latest[0].progress if latest else None
        if (place or not marks) and (step := current_step(plan, Progress(**place or {}))):
            marks[step.id] = "current"
        return [{"id": step.id, "mark": marks.get(step.id, "ahead")} for step in plan.steps]

    def log_in(self) -> str:
        """Return a dashboard session for a manager whose password nobody knows."""
        with self._store.write() as db:
            if not operators.find(db, MANAGER):
                operators.add(db, MANAGER, operators.hash_password(new_token()))
                db.flush()
            return operators.log_in(db, MANAGER, "127.0.0.1", utc_now())


def _remove(db: Session, *where: ColumnElement[bool]) -> None:
    """Remove what an earlier press of the same button added."""
    once = select(Item).join(Occurrence).where(Item.weeks == 0, Item.months == 0, *where)
    for item in db.scalars(once).all():
        scheduling.remove(db, item)
