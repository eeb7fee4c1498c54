"""Who should hear of each event in a call, and whether a message about it is still to be sent."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from companion_tools.care.help import escalation
from companion_tools.care.help.escalation import (
    ACTIVE,
    ALARMS,
    CLOSED,
    DAY,
    LAPSED,
    TRANSITIONS,
    WITHDRAWALS,
    who,
)
from companion_tools.store.models import Call, CallEvent, Message
from companion_tools.store.profiles import ContactProfile, ResidentProfile


def audiences(
    call: Call, profile: ResidentProfile, now: datetime
) -> Iterator[tuple[CallEvent, list[ContactProfile]]]:
    """Yield each event that people should hear of, and who they are."""
    everybody = [*profile.contacts, *profile.staff]
    for event in call.events:
        match TRANSITIONS[event.row].audience:
            case "":
                continue
            case _ if abs(now - event.at) > DAY or not _stands(call, event):
                continue
            case "everybody":
                yield event, everybody
            case "alerts":
                yield event, list(profile.takers_of_alerts)
            case "staff":
                yield event, list(profile.staff)
            case "untold":
                tried = {one.contact_id for one in call.messages if one.urgent and one.attempts}
                if event.contact_id and not any(one.id in tried for one in profile.staff):
                    yield event, list(profile.staff)
            case "told":
                told = {message.contact_id for message in _told_of(call, event)}
                yield event, [contact for contact in everybody if contact.id in told]


def review(call: Call, message: Message, now: datetime) -> Literal["send", "wait", "drop"]:
    """Return what to do with one of the call's messages when its time comes."""
    event = escalation.event_of(call, message)
    if event.row in ALARMS and escalation.attended_by(call, event):
        # It is kept for as long as the arrival can be taken back, since that may be a slip.
        may_stand_again = call.state in ACTIVE and escalation.is_attended(
            call, event, escalation.arrived(call)
        )
        return "wait" if may_stand_again and now - event.at <= DAY else "drop"
    if not message.taken:
        # A day, or a clock that jumps by one, is no reason to stop trying to reach somebody.
        unheard = (
            call.state == LAPSED and message.urgent and not escalation.taken_back_by(call, event)
        )
        return "send" if unheard or _stands(call, event) else "drop"
    if not _stands(call, event) or now - event.at > DAY:
        return "drop"
    return (
        "wait"
        if escalation.going_to(call, event) or who(message) in escalation.answers(call, event)
        else "send"
    )


def _stands(call: Call, event: CallEvent) -> bool:
    if call.state == CLOSED:
        return False
    if event.row in WITHDRAWALS:  # until the next alert
        return all(one.row != "alert" for one in call.events[call.events.index(event) :])
    if event.row in ALARMS:
        return escalation.alarms(call).get(event.row) is event
    return not escalation.taken_back_by(call, event)


def _told_of(call: Call, follow_up: CallEvent) -> list[Message]:
    """Return the delivered messages that an event takes back.

    Staff who were told of talk of suicide are not sent "she is all right" while that stands.
    """
    keys = {e.key for e in call.events if escalation.taken_back_by(call, e) is follow_up}
    distress = (
        escalation.alarms(call).get("distress") if follow_up.row == "alert_withdrawn" else None
    )
    staff = {who(message) for message in escalation.messages(call, distress)} if distress else set()
    return [m for m in call.messages if m.topic in keys and m.taken and who(m) not in staff]
