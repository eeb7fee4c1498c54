"""Moving a resident out or back, and removing a login."""
# All text in this file is for staff.

from collections.abc import Collection

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from companion_tools.care.agenda import items
from companion_tools.care.help import calls
from companion_tools.care.records.retention import HISTORY
from companion_tools.errors import UserError
from companion_tools.store import contacts, removals, residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Assignment, Contact, Item, Message, Operator, Resident


def move_out(db: Session, resident: Resident) -> str:
    """End all that is said to a resident or sent about them, and return sentences that say so."""
    db.refresh(resident, with_for_update=True)
    if resident.moved_out_at:
        raise UserError(f"{resident.name} has already moved out")
    refuse_during_a_call(db, resident)
    resident.moved_out_at = utc_now()
    end_care(db, resident)
    return (
        "Their check-ins, reminders, contacts' messages and relatives' logins have ended, and they"
        f" have no unit. Their record is kept until {resident.day(utc_now() + HISTORY):%d %B %Y}."
    )


def refuse_during_a_call(db: Session, resident: Resident) -> None:
    if any(call.resident_id == resident.id for call in calls.still_open(db)):
        raise UserError(f"{resident.name} has an open call; mark it as dealt with on Today first")


def end_care(db: Session, resident: Resident) -> None:
    """Take back the units of a resident who has moved out, and stop their agenda and messages."""
    for unit in units.of_resident(db, resident.id):
        units.assign(db, unit.id, None, resident.moved_out_at)
    items.suspend(db, resident)
    db.execute(update(Message).filter_by(resident_id=resident.id, done=False).values(done=True))


def move_back(db: Session, resident: Resident) -> str:
    """Undo `move_out`, and return sentences that say what works again."""
    db.refresh(resident, with_for_update=True)
    if not resident.moved_out_at:
        raise UserError(f"{resident.name} has not moved out")
    taken_back = {"resident_id": resident.id, "until": resident.moved_out_at}
    resident.moved_out_at = None
    for unit_id in db.scalars(select(Assignment.unit_id).filter_by(**taken_back)).all():
        if not units.get(db, unit_id).resident_id:
            units.assign(db, unit_id, resident.id)
    items.resume(db, resident)
    theirs = " and ".join(unit.id for unit in units.of_resident(db, resident.id))
    return (
        "Their check-ins, reminders, contacts and relatives' logins work again. Nothing that fell"
        f" due meanwhile is spoken. They have {f'unit {theirs}' if theirs else 'no unit'}."
    )


def contacts_beside(db: Session, operator: Operator) -> dict[Contact, bool]:
    """Return the contacts who may be this login's owner, and whether each has their name."""
    return {
        contact: _is_same_name(operator.name, contact.name)
        for contact in contacts.listed(db, operator.resident_id)
    }


def _is_same_name(name: str, other: str) -> bool:
    """Return whether one name is part of the other. To share a surname is not enough."""
    ours, theirs = (set(residents.folded(one).split()) for one in (name, other))
    return ours <= theirs or theirs <= ours


def remove_login(db: Session, operator: Operator, also: Collection[Contact] = ()) -> None:
    """Remove a login with these contacts, and withdraw a relative's messages."""
    items.remove_all(db, Item.relative_id == operator.id)
    removals.remove(db, operator)
    for contact in also:
        removals.remove(db, contact)
