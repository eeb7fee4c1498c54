from companion_tools.store import help_requests, plans, residents, units
from companion_tools.store.models import HelpMessage
from companion_tools.store.tokens import new_token


def move_in(db, name="Ada", unit="a1", **settings):
    """Add a resident with a unit, and return their id."""
    plans.save(db, "morning", "name: morning")
    resident = residents.add(db, name=name, **{"time_zone": "Europe/London", **settings})
    units.enrol(db, unit)
    units.assign(db, unit, resident.id)
    return resident.id


def ask_for_help(db, unit, at, key="1", **fields):
    resident = units.get(db, unit).resident_id
    times = {"asked_at": at, "received_at": at}
    return help_requests.record(db, unit, key, resident_id=resident, spoken=True, **times, **fields)


def message_to(name, at, outcome="taken", contact_id=1, **fields):
    fields = {"token_hash": new_token(), "address": 0, "follow_up": False} | fields
    return HelpMessage(name=name, contact_id=contact_id, sent_at=at, outcome=outcome, **fields)
