"""Working out what can truthfully be said of a call, to the resident and to contacts."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from companion_tools.care.help import escalation
from companion_tools.store.models import Call, CallEvent, Message

# The call's state if somebody is coming, and else what the outbox has made of its alarm
Word = Literal["coming", "told", "nobody_can", "sending", "unreached", "no_contact"]


class CallStatus(NamedTuple):
    alarm: str  # the key of its event
    row: str
    word: Word
    names: tuple[str, ...] = ()  # of those who were told, or are coming
    dropped_out: tuple[str, ...] = ()  # who said that they were going, and now cannot


def of_call(call: Call) -> CallStatus | None:
    """Return an urgent call's status, by its latest alarm that has any recipient."""
    if not (alarms := escalation.alarms(call).values()):
        return None
    alarm = max(alarms, key=lambda a: (bool(escalation.messages(call, a)), call.events.index(a)))
    given = escalation.answers(call, alarm).values()
    went = {(e.contact_id, e.address) for e in call.events if e.row == "going"}
    cannot = (e for e in given if not escalation.is_going(e))
    status = of_alarm(call, alarm)._replace(
        dropped_out=names(e for e in cannot if (e.contact_id, e.address) in went)
    )
    if call.state == escalation.COMING:
        return status._replace(word="coming", names=names(escalation.going(call)))
    return status


def is_news(call: Call, now: datetime) -> bool:
    """Return whether the resident's last sign of trouble, or an answer, is under an hour old."""
    times = [call.trouble_at, *(event.at for event in call.events if event.contact_id)]
    return any(at and abs(now - at) < escalation.HOLD for at in times)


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
