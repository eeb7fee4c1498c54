"""How each recipient of a request for help stands: reached or not, and what they answered."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from companion_tools.care.help import latest_answers
from companion_tools.store.models import HelpMessage, HelpRequest


class Recipient(NamedTuple):
    name: str
    result: str
    tone: str  # a class of the style sheet
    at: datetime


def recipients(request: HelpRequest) -> list[Recipient]:
    by_address: dict[tuple[int, int], list[HelpMessage]] = defaultdict(list)
    for message in request.messages:
        by_address[message.contact_id, message.address].append(message)
    found = []
    for (contact_id, number), messages in sorted(by_address.items()):
        several = number or (contact_id, 1) in by_address
        name = messages[0].name + (f" (address {number + 1})" if several else "")
        found.append(Recipient(name, *_result(messages, request)))
    return found


def _result(messages: list[HelpMessage], request: HelpRequest) -> tuple[str, str, datetime]:
    last = messages[-1]
    if last.follow_up:
        if last.outcome == "taken":
            return "has had the all-clear", "good", last.sent_at
        return f"all-clear not delivered: {last.outcome or 'sending'}", "bad", last.sent_at
    for answer in latest_answers(messages, request.received_at):
        result, tone = ("is going", "good") if answer.answer == "going" else ("can’t go", "bad")
        return result, tone, answer.answered_at or answer.sent_at
    if taken := [message for message in messages if message.outcome == "taken"]:
        times = f" {len(taken)} times" if len(taken) > 1 else ""
        return f"reached{times}, no answer", "warn", taken[-1].sent_at
    if last.outcome is None:
        return "sending", "", last.sent_at
    return f"not reached: {last.outcome}", "bad", last.sent_at
