"""What can truthfully be said of a call, to the resident and to those who were told."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from companion_tools.care import escalation
from companion_tools.store.models import Call, CallEvent, Message

# The call's state if somebody is coming, and else what the outbox has made of its alarm
Word = Literal["coming", "told", "nobody_can", "sending", "unreached", "no_contact"]


class CallStatus(NamedTuple):
    alarm: str  # the key of its event
    row: str
    word: Word
    names: tuple[str, ...] = ()  # of those who were told, or are coming
    dropped_out: tuple[str, ...] = ()  # who said that they were going, and now cannot


def of_call(call: Call, now: datetime) -> CallStatus | None:
    """Return how an urgent call stands, for an hour from her last trouble or the last answer."""
    if not (alarms := escalation.alarms(call).values()):
        return None
    alarm = max(alarms, key=call.events.index)
    given = escalation.answers(call, alarm).values()
    news = [call.trouble_at or alarm.at, *(answer.at for answer in given)]
    if all(abs(now - at) >= escalation.HOLD for at in news):
        return None
    went = {(e.contact_id, e.address) for e in call.events if e.row == "going"}
    cannot = (e for e in given if not escalation.is_going(e))
    status = of_alarm(call, alarm)._replace(
        dropped_out=names(e for e in cannot if (e.contact_id, e.address) in went)
    )
    if call.state == escalation.COMING:
        return status._replace(word="coming", names=names(escalation.going(call)))
    return status


def of_alarm(call: Call, alarm: CallEvent) -> CallStatus:
    messages, given = escalation.messages(call, alarm), escalation.answers(call, alarm)
    told = [message for message in messages if message.taken]
    cannot = {who for who, answer in given.items() if not escalation.is_going(answer)}
    may_come = [message for message in told if (message.contact_id, message.address) not in cannot]
    word: Word
    if told:
        word = "told" if may_come else "nobody_can"
    elif any(message.sending and len(message.attempts) <= 1 for message in messages):
        word = "sending"
    else:
        word = "unreached" if messages else "no_contact"
    return CallStatus(alarm.key, alarm.row, word, names(may_come))


def names(people: Iterable[CallEvent | Message]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(one.name for one in people))
