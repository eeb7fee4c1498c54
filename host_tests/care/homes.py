from datetime import timedelta

from companion_tools.care import answers, outages, scheduling
from companion_tools.store import help_requests, residents, units
from companion_tools.store.models import HelpMessage
from companion_tools.store.tokens import new_token


def move_in(db, name="Ada", unit="a1", **settings):
    """Add a resident with a unit, and return their id."""
    scheduling.plan(db, "morning")
    resident = residents.add(db, name=name, **{"time_zone": "Europe/London", **settings})
    units.enrol(db, unit)
    units.assign(db, unit, resident.id)
    return resident.id


def minutes(start, count):
    return [start + timedelta(minutes=minute) for minute in range(count + 1)]


def at_work(db, start, count):
    """A gateway runs for so many minutes."""
    for now in minutes(start, count):
        outages.note(db, now)


def ask_for_help(db, unit, at, key="1", **fields):
    resident = units.get(db, unit).resident_id
    times = {"asked_at": at, "received_at": at}
    return help_requests.record(db, unit, key, resident_id=resident, spoken=True, **times, **fields)


def answer(db, resident, at, choice="Poorly", turn="t", tell_after=0, unit="a1", topic="mood"):
    where = {"conversation_id": f"{unit}-{at}", "turn_id": turn, "step": topic, "topic": topic}
    what = {"choice": choice, "wording": f"answered {choice}", "worrying": choice == "Poorly"}
    answers.record(db, resident, unit, at, tell_after, question="How are you?", **where, **what)


def message_to(name, at, outcome="taken", contact_id=1, **fields):
    fields = {"token_hash": new_token(), "address": 0, "follow_up": False} | fields
    return HelpMessage(name=name, contact_id=contact_id, sent_at=at, outcome=outcome, **fields)
