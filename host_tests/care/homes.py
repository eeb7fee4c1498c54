from datetime import time, timedelta

from sqlalchemy import select

from companion.turn.tracing import Trace
from companion_tools.care import outages
from companion_tools.care.agenda import check_in_plans, delivery, items, scheduling
from companion_tools.care.help import calls, worrying_answers
from companion_tools.care.notifications import outbox
from companion_tools.store import (
    actions,
    clock,
    contacts,
    conversations,
    memories,
    operators,
    profiles,
    residents,
    traces,
    units,
)
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Attempt, Call, CallEvent, Message
from companion_tools.store.tokens import new_token


def at(moment):
    """A context in which it is that time."""
    return clock.using(clock.Clock(moment.timestamp, lambda: 0))


def move_in(db, name="Ada", unit="a1", **settings):
    """Add a resident with a unit, and return their id."""
    check_in_plans.plan(db, "morning")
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


def happens(db, unit, moment, input="alert", key=None, **fields):
    """Give an input to the call of the unit's resident, and return that call."""
    key = key or new_token()
    calls.record(db, units.get(db, unit).resident_id, unit, input, key, moment, **fields)
    return db.scalar(select(Call).join(CallEvent).filter_by(key=key))


def attempt(message, moment, outcome="taken"):
    number = len(message.attempts)
    sent = Attempt(token_hash=new_token(), number=number, sent_at=moment, outcome=outcome)
    message.attempts.append(sent)


def posted(db):
    """Who is to be told what, apart from calls."""
    found = db.scalars(select(Message).filter_by(call_id=None))
    return sorted((message.name, message.title) for message in found)


def check_in(db, resident, clock_time, now, plan="morning", **options):
    """Schedule one as if it were `now`."""
    with at(now):
        return scheduling.add_check_in(db, resident, plan, clock_time, **options)


def claim(db, unit_ids, now, **options):
    """One poll of a gateway at which these units are idle."""
    while delivery.keep_time(db, now):
        pass
    idle = {home.resident_id: home for home in profiles.of_units(db, unit_ids).values()}
    return delivery.claim(db, idle, now, **options)


def answer(db, resident, at, choice="Poorly", turn="t", tell_after=0, unit="a1", topic="mood"):
    where = {"conversation_id": f"{unit}-{at}", "turn_id": turn, "step": topic, "topic": topic}
    what = {"choice": choice, "wording": f"answered {choice}", "worrying": choice == "Poorly"}
    worrying_answers.record(
        db, resident, unit, at, tell_after, question="How are you?", **where, **what
    )


def talk(db, unit, words, at, boot=1):
    conversations.begin(db, f"{unit}-{boot}", unit, "tap", at=at)
    conversations.save_turn(db, f"{unit}-{boot}", f"{unit}-{boot}", heard=words)
    trace = Trace()
    trace.transition(5, "IDLE", "LISTENING", "tap", "")
    traces.append(db, unit, boot, 0, 5, trace.read(0)[1], at)


def live(db, name, unit):
    """Fill every table that a resident has rows in."""
    now = utc_now()
    resident = move_in(db, name, unit, notes=f"{name} gardens")
    memories.add(db, resident, f"{name} has a cat")
    items.add_own(db, resident, name, "reminder", f"to ring {name}'s sister", now)
    son = contacts.add(db, resident, f"{name}'s son", f"json://s3cret/{name}")
    check_in(db, resident, time(9), now - timedelta(2))
    claim(db, [], now)
    for message in happens(db, unit, now).messages:
        attempt(message, now)
    to = [profiles.ContactProfile(son.id, son.name, son.url)]
    outbox.post(db, f"{outbox.HER_WORDS}{name}", to, name, f"{name} says hello", now, resident)
    talk(db, unit, f"{name} slept well", now)
    answer(db, resident, now, unit=unit)
    scheduling.add_reminder(db, resident, f"Feed {name}'s cat", "done", time(10), days=[0])
    niece = operators.add(db, f"{name}'s niece", "s3cret", "relative", resident)
    actions.note(db, niece, resident, f"added the contact {name}'s son")
    return resident
