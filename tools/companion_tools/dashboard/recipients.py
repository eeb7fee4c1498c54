"""How each recipient of an event in a call stands: reached or not, and what they answered."""

from datetime import datetime
from typing import NamedTuple

from companion_tools.care.help import escalation
from companion_tools.store.models import Call, CallEvent, Message


class Recipient(NamedTuple):
    name: str
    result: str
    tone: str  # a class of the style sheet
    at: datetime


def recipients(call: Call, event: CallEvent) -> list[Recipient]:
    messages, answers = escalation.messages(call, event), escalation.answers(call, event)
    follow_up = escalation.taken_back_by(call, event)
    all_clears = escalation.messages(call, follow_up) if follow_up else []
    cleared = {(one.contact_id, one.address): one for one in all_clears}
    several = {message.contact_id for message in messages if message.address}
    found = []
    for message in messages:
        who = message.contact_id, message.address
        name = message.name + f" (address {message.address + 1})" * (message.contact_id in several)
        found.append(Recipient(name, *_result(message, answers.get(who), cleared.get(who))))
    return found


def _result(
    message: Message, answer: CallEvent | None, all_clear: Message | None
) -> tuple[str, str, datetime]:
    if all_clear:
        cause, at = _latest(all_clear)
        if all_clear.taken:
            return "has had the all-clear", "good", at
        return f"all-clear not delivered: {cause}", "bad", at
    if answer:
        result, tone = ("is going", "good") if escalation.is_going(answer) else ("can’t go", "bad")
        return result, tone, answer.at
    if taken := [attempt for attempt in message.attempts if attempt.outcome == "taken"]:
        times = f" {len(taken)} times" if len(taken) > 1 else ""
        return f"reached{times}, no answer", "warn", taken[-1].sent_at
    cause, at = _latest(message)
    return (cause, "", at) if message.sending else (f"not reached: {cause}", "bad", at)


def _latest(message: Message) -> tuple[str, datetime]:
    """Return the outcome and the time of its latest attempt."""
    if not message.attempts:
        return "not sent" if message.done else "sending", message.posted_at
    return message.attempts[-1].outcome or "sending", message.attempts[-1].sent_at
