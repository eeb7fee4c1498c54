"""A throwaway housing scheme to rehearse in: one resident, a contact, the office and a manager."""

import uuid

from sqlalchemy import delete, select
from tzlocal import get_localzone_name

from companion_tools.care import check_ins, contact_check, scheduling
from companion_tools.simulator.local_gateway import LocalGateway
from companion_tools.store import contacts, conversations, operators, reminders, residents, zones
from companion_tools.store.columns import utc_now
from companion_tools.store.models import CheckIn, Reminder, Resident
from companion_tools.store.tokens import new_token
from companion_tools.talk.inbox import Inbox

CONTACT, STAFF, MANAGER = "Tom", "Office", "manager"
USUAL_PLAN = "morning"
REMINDER = "water the plants"


class Scheme:
    def __init__(self, gateway: LocalGateway, inbox: Inbox, unit_id: str) -> None:
        self.token, self.port = gateway.enrol(unit_id), gateway.port
        assert gateway.resident_id
        self._store, self._inbox = gateway.store, inbox
        self._unit_id, self._resident_id = unit_id, gateway.resident_id
        with self._store.write() as db:
            zone = get_localzone_name()
            zone = zone if zone in zones.countries() else "UTC"
            resident = residents.change(
                db, self._resident_id, flat="12", time_zone=zone, quiet_from=None, quiet_until=None
            )
            self.name = resident.name
            people = [
                contacts.add(db, resident.id, CONTACT, inbox.address(f"{CONTACT}, a contact")),
                contacts.add(db, None, STAFF, inbox.address(f"{STAFF}, the staff")),
            ]
        for person in people:  # only then does the unit show its help control
            contact_check.send_test(self._store, person.id)
        inbox.messages.clear()

    def messages(self) -> list[dict[str, str]]:
        return list(self._inbox.messages)

    def check_in(self) -> None:
        """With one try, so that a silence is told to the office at once."""
        now = utc_now()
        with self._store.write() as db:
            resident = residents.get(db, self._resident_id)
            name = resident.plan or USUAL_PLAN
            db.execute(delete(CheckIn).filter_by(schedule_id=None, outcome="due"))
            db.add(
                CheckIn(
                    resident_id=resident.id,
                    day=resident.day(now),
                    due_at=now,
                    plan=name,
                    outcome="due",
                    welfare=scheduling.plan(db, name).is_about_welfare,
                    try_at=now,
                    late_at=now + check_ins.BETWEEN_TRIES,
                )
            )

    def remind(self) -> None:
        with self._store.write() as db:
            db.execute(delete(Reminder).filter_by(text=REMINDER, ended=None))
            reminders.add(db, self._resident_id, uuid.uuid4().hex, "reminder", REMINDER, utc_now())

    def due(self) -> list[str]:
        """What is waiting for the unit to be free."""
        unspoken = select(Reminder).filter_by(times_spoken=0, ended=None)
        queries = {
            "check-in": select(CheckIn).filter_by(outcome="due"),
            "reminder": unspoken.where(Reminder.try_at <= utc_now()),
        }
        with self._store.read() as db:
            return [name for name, query in queries.items() if db.scalar(query.limit(1))]

    def steps(self) -> list[dict[str, str]]:
        """Those of the resident's plan, each marked with how far it has come."""
        with self._store.read() as db:
            resident = db.get(Resident, self._resident_id)
            plan = resident and resident.plan
            steps = [step.id for step in scheduling.stored(db, plan).steps] if plan else []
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
        """A session on the dashboard, for a manager whose password nobody knows."""
        with self._store.write() as db:
            if not operators.find(db, MANAGER):
                operators.add(db, MANAGER, operators.hash_password(new_token()))
                db.flush()
            return operators.log_in(db, MANAGER, "127.0.0.1", utc_now())
