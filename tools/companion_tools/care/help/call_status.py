"""Working out what can truthfully be said of a call, to the resident and to contacts."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from companion_tools.care.help import escalation
from companion_tools.care.help.escalation import who
from companion_tools.store.models import Call, CallEvent, Message

# The call's state if somebody is coming or there, and else what the outbox has made of its alarm
Word = Literal["arrived", "coming", "told", "nobody_can", "sending", "unreached", "no_contact"]


class CallStatus(NamedTuple):
    alarm: str  # the key of its event
    row: str
    word: Word
    names: tuple[str, ...] = ()  # of those who were told, are coming, or have arrived
    dropped_out: tuple[str, ...] = ()  # who said that they were going, and now cannot
    overdue: str = ""  # the key of the event at which nobody had arrived, until somebody is going
    there: tuple[str, ...] = ()  # relatives who have arrived, while staff are still called


def of_call(call: Call) -> CallStatus | None:
    """Return an active call's status, by its latest alarm that has any recipient."""
    there = names(escalation.arrived(call))
    if call.state == escalation.ATTENDED:
        last = [event for event in call.events if event.row in escalation.ALARMS][-1]
        return CallStatus(last.key, last.row, "arrived", there)
    if not (alarms := escalation.alarms(call).values()):
        return None
    alarm = max(alarms, key=lambda a: (bool(escalation.messages(call, a)), call.events.index(a)))
    given = escalation.answers(call, alarm).values()
    went = {who(e) for e in call.events if escalation.is_going(e) or e.row in escalation.TAKEN_BACK}
    dropped_out = names(e for e in given if escalation.said(e) == "cannot" and who(e) in went)
    status = of_alarm(call, alarm)._replace(dropped_out=dropped_out, there=there)
    if call.state == escalation.COMING:
        return status._replace(word="coming", names=names(escalation.going(call)))
    again = escalation.told_again(call, alarm)
    return status._replace(overdue=again.key) if again and again.row == "overdue" else status


def is_news(call: Call, now: datetime) -> bool:
    """Return whether the resident's last sign of trouble, or an answer, is under an hour old."""
    changes = (*escalation.ANSWERS, "overdue")
    times = [call.trouble_at, *(e.at for e in call.events if escalation.said(e) in changes)]
    return any(at and abs(now - at) < escalation.HOLD for at in times)


def of_alarm(call: Call, alarm: CallEvent) -> CallStatus:
    messages, given = escalation.messages(call, alarm), escalation.answers(call, alarm)
    told = [message for message in messages if message.taken]
    cannot = {one for one, answer in given.items() if escalation.said(answer) == "cannot"}
    may_come = [message for message in told if who(message) not in cannot]
    word: Word
    if may_come:
        word = "told"
    elif any(m.sending and len(m.attempts) <= 1 and who(m) not in cannot for m in messages):
        word = "sending"
    elif told:
        word = "nobody_can"
    else:
        word = "unreached" if messages else "no_contact"
    return CallStatus(alarm.key, alarm.row, word, names(may_come))


def names(people: Iterable[CallEvent | Message]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(one.name for one in people))
