"""Faults to plant in the gateway, to show that the state machine test can find them.

Most are copies of what release d881261 did.
"""

import uuid
from dataclasses import replace
from unittest.mock import patch

from companion_tools.care.agenda import delivery
from companion_tools.care.help import call_status, calls, escalation
from companion_tools.care.notifications import outbox
from companion_tools.gateway.dialogue.help.safety_check import SafetyCheck
from companion_tools.language import woken
from companion_tools.language.en import help_answers


def row(name, **changes):
    changed = {name: escalation.TRANSITIONS[name]._replace(**changes)}
    return [patch.dict(escalation.TRANSITIONS, changed)]


def not_suicidal(heard, scored, by_cry=woken.by_cry):
    return replace(by_cry(heard, scored), suicidal=False)


def told_whatever_happened(call, alarm):
    names = call_status.names(escalation.messages(call, alarm))
    return call_status.CallStatus(alarm.key, alarm.row, "told", names)


def at_every_chance(message, now, pace):
    return not message.attempts or (now - message.attempts[-1].sent_at).total_seconds() >= 10


def forget_the_question(safety):
    safety._slot.question = None
    safety._fire("no", uuid.uuid4().hex)


FAULTS = {
    "new trouble in a call reaches nobody": row("more_alert", guard=escalation.always),
    "a cry hides talk of suicide": [patch.object(woken, "by_cry", not_suicidal)],
    "an unanswered question is dropped": [patch.object(SafetyCheck, "_lapse", forget_the_question)],
    "a failed message is said to be sent": [
        patch.object(call_status, "of_alarm", told_whatever_happened)
    ],
    "a dose is invited at each try": [patch.object(delivery, "_may_invite", lambda *_: True)],
    "a dose is invited after an overdose": [
        patch.object(delivery, "_is_overdose", lambda _: False)
    ],
    "a dose is invited during a call": [
        patch.object(calls, "holding", lambda *_: set()),
        patch.object(escalation, "holds_agenda", lambda *_: False),
    ],
    "any all-clear withdraws the call": [
        patch.object(help_answers, "is_withdrawal", help_answers.is_all_clear)
    ],
    "relatives are told of talk of suicide": row("distress", audience="everybody"),
    "she can withdraw talk of suicide": row("withdrawn", guard=escalation.always),
    "what was missed is not reported": [patch.object(delivery, "_report", lambda *_: None)],
    "there is no back-off": [patch.object(outbox, "is_due", at_every_chance)],
}
