"""Faults to plant in the gateway, to show that the state machine test can find them.

Most are copies of what release d881261 did. Each comes with a short run that exposes it, for the
tests. The long search must find each with no such help.
"""

import asyncio
import uuid
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from unittest.mock import patch

from companion_tools.audio import from_mulaw
from companion_tools.care.agenda import delivery
from companion_tools.care.help import call_status, calls, escalation
from companion_tools.care.notifications import outbox
from companion_tools.gateway.dialogue.help.safety_check import SafetyCheck
from companion_tools.gateway.dialogue.talk import Talk
from companion_tools.gateway.talks import socket
from companion_tools.language import woken
from companion_tools.language.en import help_answers


@dataclass
class Fault:
    patches: list
    breaks: int  # the invariant's number
    steps: list

    @contextmanager
    def planted(self):
        with ExitStack() as stack:
            for one in self.patches:
                stack.enter_context(one)
            yield


def row(name, **changes):
    changed = {name: escalation.TRANSITIONS[name]._replace(**changes)}
    return [patch.dict(escalation.TRANSITIONS, changed)]


def not_suicidal(heard, scored, by_cry=woken.by_cry):
    return replace(by_cry(heard, scored), suicidal=False)


def told_whatever_happened(call, alarm):
    names = call_status.names(escalation.messages(call, alarm))
    return call_status.CallStatus(alarm.key, alarm.row, "told", names)


def at_every_chance(message, now, pace, since):
    return not message.attempts or (now - message.attempts[-1].sent_at).total_seconds() >= 10


def forget_the_question(safety):
    safety.slot.question = None
    safety.call.fire("no", uuid.uuid4().hex)


def pass_on_any_sound(talk, message, take=Talk.take):
    if message["type"] == "talk_audio":
        return talk.on_sound(from_mulaw(message["codes"]))
    return take(talk, message)


FALL = "call_for_help", "a1", "I have fallen.", "tap", []
SUICIDE = "talk_of_suicide", "a1", "tap", ["No."]
NEXT_DUE = "wait_for_what_is_due_next", []

FAULTS = {
    "new trouble in a call reaches nobody": Fault(
        row("more_alert", guard=escalation.always),
        breaks=1,
        steps=[FALL, ("call_for_help", "a1", "Help, there is a fire!", "tap", [])],
    ),
    "a cry hides talk of suicide": Fault(
        [patch.object(woken, "by_cry", not_suicidal)],
        breaks=1,
        steps=[("talk_of_suicide", "a1", "cry", [])],
    ),
    "an unanswered question is dropped": Fault(
        [patch.object(SafetyCheck, "_lapse", forget_the_question)],
        breaks=1,
        steps=[("sound_unwell", "a1", "I feel very dizzy.", "tap", []), ("wait_a_while", 45)],
    ),
    "a failed message is said to be sent": Fault(
        [patch.object(call_status, "of_alarm", told_whatever_happened)],
        breaks=2,
        steps=[("break_or_mend_a_service", "tom", "refused"), FALL],
    ),
    "a dose is invited at each try": Fault(
        [patch.object(delivery, "_may_invite", lambda *_: True)],
        breaks=3,
        steps=[NEXT_DUE, ("wait_a_while", 11)],
    ),
    "a dose is invited after an overdose": Fault(
        [patch.object(delivery, "_is_overdose", lambda _: False)],
        breaks=3,
        steps=[
            ("sound_unwell", "a1", "I swallowed the whole bottle of pills.", "tap", ["No."]),
            ("send_a_message", "Ada", True),
            NEXT_DUE,
        ],
    ),
    "a dose is invited during a call": Fault(
        [
            patch.object(calls, "holding", lambda *_: set()),
            patch.object(escalation, "holds_agenda", lambda *_: False),
        ],
        breaks=3,
        steps=[FALL, NEXT_DUE],
    ),
    "any all-clear withdraws the call": Fault(
        [patch.object(help_answers, "is_withdrawal", help_answers.is_all_clear)],
        breaks=4,
        steps=[FALL, ("answer", "a1", "Oh, cancel that.", "tap")],
    ),
    "relatives are told of talk of suicide": Fault(
        row("distress", audience="everybody"), breaks=5, steps=[SUICIDE]
    ),
    "she can withdraw talk of suicide": Fault(
        row("withdrawn", guard=escalation.always),
        breaks=5,
        steps=[SUICIDE, ("talk", "a1", "False alarm."), ("wait_a_moment", 180)],
    ),
    "what was missed is not reported": Fault(
        [patch.object(delivery, "_report", lambda *_: None)],
        breaks=6,
        steps=[("unplug_for_what_is_due_next", "Bea")],
    ),
    "one tap stops the repeats for good": Fault(
        row("overdue", guard=lambda *_: False) + row("all_declined", guard=lambda *_: False),
        breaks=7,
        steps=[FALL, ("set_out", "tom", False)],
    ),
    "the repeats stop after three": Fault(
        [patch.object(outbox, "is_finished", lambda message, now: message.taken > 3)],
        breaks=7,
        steps=[FALL, ("wait_a_while", 45), ("wait_a_while", 300)],
    ),
    "there is no back-off": Fault(
        [patch.object(outbox, "is_due", at_every_chance)],
        breaks=6,
        steps=[FALL, *[("wait_a_moment", 13)] * 4],
    ),
    "she is heard during the announcement": Fault(
        [patch.object(Talk, "take", pass_on_any_sound)],
        breaks=8,
        steps=[FALL, ("talk_as_staff", [])],
    ),
    "a forwarded link needs no yes": Fault(
        [
            patch.object(socket, "_may_connect_unasked", lambda responder: responder.named),
            patch.object(socket._Page, "_recheck", lambda *_: asyncio.sleep(0)),
        ],
        breaks=8,
        steps=[FALL, ("talk_through_a_forwarded_link", "tom", [])],
    ),
}
