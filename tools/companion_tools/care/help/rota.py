"""Whose turn it is to be told of an alarm, by contacts' hours on duty and their delays.

An alarm has a message for everybody from the start, and each waits here for its turn. So one
gateway sends it, with or without the database. Whoever has been told once stays in the call.
Messages that are not urgent never wait.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from companion_tools.care.help import escalation
from companion_tools.care.notifications import outbox
from companion_tools.store import duty_hours
from companion_tools.store.models import RING, Call, CallEvent, Message
from companion_tools.store.profiles import ContactProfile, ResidentProfile

OFF_DUTY = timedelta(minutes=15)  # is added to the delay of somebody who is off duty


def at_once(people: Sequence[ContactProfile], now: datetime) -> list[ContactProfile]:
    """Return those on duty who have the shortest delay, or everybody if nobody is on duty."""
    if not (on_duty := [one for one in people if duty_hours.include(one.hours, now)]):
        return list(people)
    shortest = min(one.delay_min for one in on_duty)
    return [one for one in on_duty if one.delay_min == shortest]


def must_wait(call: Call, profile: ResidentProfile, message: Message, now: datetime) -> bool:
    """Return whether it is too soon to send one of a call's messages for the first time."""
    if message.attempts or not message.urgent:
        return False
    alarm = escalation.event_of(call, message)
    people = [*(profile.contacts if alarm.row == "alert" else ()), *profile.staff]
    # Delays run from the call's first alarm, however often she calls and whoever has been.
    run = [event for event in call.events if event.row == alarm.row]
    told = {m.contact_id for one in run for m in escalation.messages(call, one) if m.attempts}
    # By URL, since somebody who is both family and staff has one message.
    urls = {(c.id, number): url for c in people for number, url in outbox.urls(c, True).items()}
    due = {one.id for one in _due(call, profile, alarm, run[0], people, now)}
    due_urls = {url for (contact_id, _), url in urls.items() if contact_id in due}

    def is_due(one: Message) -> bool:
        url = urls.get((one.contact_id, one.address))
        return url is None or url in due_urls

    if is_due(message) or message.contact_id in told:
        return False
    given = set(escalation.answers(call, alarm))
    if any(contact_id is None for contact_id, _ in given):  # a login, which may be any staff's
        staff = {one.id for one in profile.staff}
        given |= {escalation.who(one) for one in call.messages if one.contact_id in staff}
    # Nobody can answer a telephone call, so one that was placed is no reason to wait.
    written = (one for one in escalation.messages(call, alarm) if one.address != RING)
    return bool(escalation.going_to(call, alarm)) or any(
        is_due(one) and escalation.who(one) not in given and not _has_failed(one) for one in written
    )


def _due(
    call: Call,
    profile: ResidentProfile,
    alarm: CallEvent,
    first_alarm: CallEvent,
    people: list[ContactProfile],
    now: datetime,
) -> list[ContactProfile]:
    """Return whose turn has come, by their hours and their delay."""
    again = escalation.told_again(call, first_alarm)
    waited, paused = abs(now - (again or first_alarm).at), escalation.going_to(call, alarm)
    first = [] if paused else at_once(people, now)
    distress = escalation.alarms(call).get("distress")
    if distress and call.events.index(distress) < call.events.index(alarm):
        first += profile.contacts  # she was asked whether to tell these very people

    def has_waited(contact: ContactProfile) -> bool:
        delay = timedelta(minutes=contact.delay_min)
        if not duty_hours.include(contact.hours, now):
            return not paused and waited >= delay + OFF_DUTY
        return not delay or (not paused and (again is not None or waited >= delay))

    return [one for one in people if one in first or has_waited(one)]


def _has_failed(message: Message) -> bool:
    return message.done or (not message.taken and any(one.outcome for one in message.attempts))
