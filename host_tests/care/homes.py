from datetime import time, timedelta

from companion.tracing import Trace
from companion_tools.care import answers, check_ins, outages, scheduling
from companion_tools.store import (
    actions,
    contacts,
    conversations,
    help_requests,
    memories,
    operators,
    reminders,
    residents,
    schedules,
    traces,
    units,
)
from companion_tools.store.columns import utc_now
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


def talk(db, unit, words, at, boot=1):
    conversations.begin(db, f"{unit}-{boot}", unit, "tap", at=at)
    conversations.save_turn(db, f"{unit}-{boot}", f"{unit}-{boot}", heard=words)
    trace = Trace()
    trace.transition(5, "IDLE", "LISTENING", "tap")
    traces.append(db, unit, boot, 0, 5, trace.read(0)[1], at)


def live(db, name, unit):
    """Fill every table that a resident has rows in."""
    now = utc_now()
    resident = move_in(db, name, unit, notes=f"{name} gardens")
    memories.add(db, resident, f"{name} has a cat")
    reminders.add(db, resident, name, "reminder", f"to ring {name}'s sister", now)
    contacts.add(db, resident, f"{name}'s son", f"json://s3cret/{name}")
    schedules.add(db, resident, "morning", time(9), now=now - timedelta(2))
    check_ins.keep_time(db, now)
    request = ask_for_help(db, unit, now)
    request.messages.append(message_to(f"{name}'s daughter", now))
    talk(db, unit, f"{name} slept well", now)
    answer(db, resident, now, unit=unit)
    scheduling.add_reminder(db, resident, f"Feed {name}'s cat", "done", time(10), [0])
    operators.add(db, f"{name}'s niece", "s3cret", "relative", resident)
    actions.note(db, "sam", resident, f"added the contact {name}'s son")
    return resident
