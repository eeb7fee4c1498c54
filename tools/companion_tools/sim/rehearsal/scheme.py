"""A throwaway housing scheme to rehearse in: one resident, a contact, the office and a manager."""

import uuid

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from companion_tools.care.agenda import check_in_plans, items, policies, scheduling
from companion_tools.language.en.simulation import REHEARSED_REMINDER
from companion_tools.sim.home import VirtualHome
from companion_tools.sim.rehearsal.inbox import Inbox
from companion_tools.store import contacts, conversations, operators, residents, zones
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Item, Occurrence, Resident
from companion_tools.store.tokens import new_token

CONTACT, STAFF, MANAGER = "Tom", "Office", "manager"
_ROLES = {CONTACT: "a contact", STAFF: "the staff"}
USUAL_PLAN = "morning"
UNCLAIMED = ("waiting", "due")


class Scheme:
    """Adds these people to a home's gateway, and does what the page's buttons ask."""

    def __init__(self, home: VirtualHome, inbox: Inbox) -> None:
        gateway = home.gateway
        assert gateway.resident_id
        self.port, self._store, self._inbox = gateway.port, gateway.store, inbox
        self._unit_id, self._resident_id = home.unit.parameters.unique_id, gateway.resident_id
        with self._store.write() as db:
            zone = zones.of_this_machine()
            resident = residents.change(
                db, self._resident_id, flat="12", time_zone=zone, quiet_from=None, quiet_until=None
            )
            self.name = resident.name
            contacts.add(db, resident.id, CONTACT, inbox.url(CONTACT))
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
            name = resident.plan or USUAL_PLAN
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
        """Return the steps of the resident's plan, each marked with how far it has come."""
        with self._store.read() as db:
            resident = db.get(Resident, self._resident_id)
            plan = resident and resident.plan
            steps = [step.id for step in check_in_plans.stored(db, plan).steps] if plan else []
            latest = conversations.of_unit(db, self._unit_id, utc_now(), 1)
        marks: dict[str, str] = {}
        for conversation in latest:
            marks |= dict.fromkeys(conversation.finished, "done")
            marks |= dict.fromkeys(conversation.unfinished, "unfinished")
        current = next((step for step in steps if step not in marks), None)
        return [
            {"id": step, "mark": marks.get(step, "current" if step == current else "ahead")}
            for step in steps
        ]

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
