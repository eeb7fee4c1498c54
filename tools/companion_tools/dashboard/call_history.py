"""A call's history and recipients as staff see them, and the forms that close and reopen it."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from itertools import groupby
from typing import NamedTuple

from fastapi import APIRouter, HTTPException, Response
from sqlalchemy.orm import Session

from companion_tools.care.help import call_status, calls, escalation, help_message
from companion_tools.dashboard import access
from companion_tools.dashboard.forms import TheVisit, Visit
from companion_tools.dashboard.pages import Number, see, zone_of
from companion_tools.errors import UserError
from companion_tools.language.en.dangers import OTHER
from companion_tools.store import actions
from companion_tools.store.columns import utc_now
from companion_tools.store.models import RING, Call, CallEvent, Message

Act = Callable[[Session, int, str, datetime], Call | None]

JUST_CLOSED = timedelta(minutes=10)  # for so long, Today and Fleet offer to undo that

# The rows that can head a call, the most serious first, with their kind of concern and title
_TITLES = {
    "alert": ("help", "Asked for help"),
    "distress": ("help", "Needs someone with them"),
    "overdose": ("worry", "Possible overdose"),
    "unresolved": ("worry", "May need help"),
    "wants_staff": ("worry", "Needs staff soon"),
    **dict.fromkeys(escalation.UNLESS_REFUSED, ("worry", "May need help")),
    "declined": ("worry", "Sounded serious, but said no"),
    "silence": ("silence", "No answer"),
    "answer": ("answer", "Worrying answer"),
    "withheld": ("answer", "Dose held back"),
}
# Every row of the escalation table. An event's own detail takes the place of these words.
WORDS = {
    "asking": "was asked whether to tell somebody",
    "asking_directly": "was asked about thoughts of suicide",
    "offering": "was asked whether to tell staff",
    "wants_staff": "needs a member of staff soon",
    "declined": "said no",
    "unresolved": "gave no clear answer",
    "more_alert": "more of the same trouble",
    "alert": "called for help",
    "more_distress": "more talk that may be of suicide",
    "distress": "may have talked of suicide",
    "overdose": "may have taken too much medicine",
    "more_overdose": "more talk of too much medicine",
    "withheld": "was not reminded of a dose",
    "answer": "gave a worrying answer",
    "silence": "did not answer",
    "answered_late": "answered after all",
    "going": "{name} is going",
    "looking_in": "{name} will look in",
    "not_going": "{name} can’t go after all",
    "cannot": "{name} can’t go",
    "arrived": "{name} has arrived",
    "alert_attended": "{name} has arrived, but staff are still needed",
    "looked_in": "{name} is with them",
    "not_there_yet": "{name} has not arrived after all, and is going",
    **dict.fromkeys(escalation.TAKEN_BACK, "{name} has not arrived after all, and can’t go"),
    "overdue": "nobody had arrived in 20 minutes, so everybody on duty was told again",
    "all_declined": "nobody could go, so after 20 minutes everybody was told again",
    "saw_details": "{name} opened their words and how to get in",
    "not_put_through": "{name} asked to talk, and was not put through",
    "talk_began": "{name} began to talk to them",
    "talk_ended": "{name}’s talk ended",
    "withdrawn": "said that they are all right",
    "alert_withdrawn": "said that they are all right, but still needs someone with them",
    "lapsed": "open for a day, so the repeats stopped",
    "restored": "a backup was restored, so the outcome is unknown",
    "closed": "marked as dealt with by {name}",
    "reopened": "reopened by {name}",
}
_ANSWERS = {
    "going": ("is going", "good"),
    "cannot": ("can’t go", "bad"),
    "arrived": ("has arrived", "good"),
}

router = APIRouter()


class Recipient(NamedTuple):
    name: str
    result: str
    tone: str  # a class of the style sheet
    at: datetime


class Trouble(NamedTuple):
    kind: str
    title: str
    detail: str
    at: datetime
    unit_id: str | None
    recipients: list[Recipient]


class HistoryLine(NamedTuple):
    """One transition of a call, or a run of the same one."""

    words: str
    state: str  # that it led to, if that was a change
    times: list[datetime]


def troubles(call: Call) -> list[Trouble]:
    """Return the troubles in a call, the most serious first. There is always one."""
    alarmed = any(event.row in escalation.ALARMS for event in call.events)
    latest: dict[tuple[str, str], CallEvent] = {}
    waiting = escalation.open_questions(call) if call.asked_by else []
    settled = [e for e in call.events if e.row in escalation.UNLESS_REFUSED and e not in waiting]
    for event in call.events:
        if event.row in _TITLES and not (event in settled or (alarmed and event.row == "declined")):
            latest[event.row, event.key if help_message.detail(event) else ""] = event
    alarms, rows = escalation.alarms(call), list(_TITLES)
    found = sorted(latest.values(), key=lambda event: event.at, reverse=True)
    found.sort(key=lambda event: (event.row not in alarms, rows.index(event.row)))
    return [_trouble(call, event) for event in found or call.events[:1]]


def _trouble(call: Call, event: CallEvent) -> Trouble:
    told = call_status.names(one for one in escalation.messages(call, event) if one.taken)
    parts = [WORDS[event.row] if event.row in escalation.UNLESS_REFUSED else ""]
    parts.append(help_message.detail(event))
    parts.append(f"told {', '.join(told)}" if told else "nobody has been told")
    if escalation.taken_back_by(call, event):
        since = "answered" if event.row == "silence" else "said that they are all right"
        parts.append(f"has since {since}")
    kind, title = _TITLES.get(event.row, _TITLES["unresolved"])
    detail = "; ".join(filter(None, parts))
    return Trouble(kind, title, detail, event.happened_at, event.unit_id, recipients(call, event))


def recipients(call: Call, event: CallEvent) -> list[Recipient]:
    """Return whether each recipient of an event was reached, and what they answered."""
    messages, answers = escalation.messages(call, event), escalation.answers(call, event)
    follow_up = escalation.taken_back_by(call, event)
    all_clears = escalation.messages(call, follow_up) if follow_up else []
    cleared = {escalation.who(one): one for one in all_clears}
    several = {message.contact_id for message in messages if message.address > 0}
    begun = any(message.attempts for message in messages)  # so any others wait for their turn
    found = []
    for message in messages:
        who = escalation.who(message)
        name = message.name + f" (address {message.address + 1})" * (message.contact_id in several)
        result = _result(message, answers.get(who), cleared.get(who))
        if message.address == RING:
            name, result = f"{message.name} (by telephone)", _result(message, None, None)
        if begun and message.urgent and not message.attempts and who not in answers:
            result = "not told" if message.done else "not told yet", "", message.posted_at
        found.append(Recipient(name, *result))
    logins = (one for one in answers.values() if not one.contact_id)
    return found + [Recipient(one.name, *_ANSWERS[escalation.said(one)], one.at) for one in logins]


def _result(
    message: Message, answer: CallEvent | None, all_clear: Message | None
) -> tuple[str, str, datetime]:
    if all_clear:
        cause, at = _latest(all_clear)
        if all_clear.taken:
            return "has had the all-clear", "good", at
        return f"all-clear not delivered: {cause}", "bad", at
    if answer:
        return *_ANSWERS[escalation.said(answer)], answer.at
    if taken := [attempt for attempt in message.attempts if attempt.outcome == "taken"]:
        times = f" {len(taken)} times" if len(taken) > 1 else ""
        if message.address == RING:  # they answer by the link in their other message
            return f"call placed{times}", "", taken[-1].sent_at
        return f"reached{times}, no answer", "warn", taken[-1].sent_at
    cause, at = _latest(message)
    return (cause, "", at) if message.sending else (f"not reached: {cause}", "bad", at)


def _latest(message: Message) -> tuple[str, datetime]:
    """Return the outcome and the time of its latest attempt."""
    if not message.attempts:
        return "not sent" if message.done else "sending", message.posted_at
    return message.attempts[-1].outcome or "sending", message.attempts[-1].sent_at


def history(call: Call) -> list[HistoryLine]:
    steps, before = [], escalation.NOTED
    for (words, state), run in groupby(call.events, lambda event: (_words(event), event.state)):
        times = [event.happened_at for event in run]
        steps.append(HistoryLine(words, state * (state != before), times))
        before = state
    return steps


def _words(event: CallEvent) -> str:
    if event.touched and event.row in ("alert", "more_alert"):
        return "touched Help" + " again" * (event.row == "more_alert")
    words = help_message.detail(event) or WORDS[event.row].format(name=event.name or "somebody")
    named = ", ".join(danger for danger in event.dangers if danger != OTHER)
    return f"{words} ({named})" if named and event.row in ("alert", "asking", "offering") else words


@router.post("/calls/{number}/close")
def close(visit: TheVisit, number: Number) -> Response:
    seen = visit.form["seen"]
    if not (seen.isdecimal() and len(seen) < 10):
        raise HTTPException(400, "this form is out of date; go back, reload it and try again")
    what = "marked the call of {} as dealt with"
    return _change(visit, number, partial(calls.close, seen=int(seen)), what)


@router.post("/calls/{number}/reopen")
def reopen(visit: TheVisit, number: Number) -> Response:
    return _change(visit, number, calls.reopen, "reopened the call of {}")


def _change(visit: Visit, number: int, act: Act, what: str) -> Response:
    try:
        with visit.store.write() as db:
            if call := act(db, number, visit.me.name, utc_now()):
                began = call.events[0].happened_at.astimezone(zone_of(db, call.resident))
                done = what.format(f"{began:%d %b %Y, %H:%M}")
                actions.note(db, visit.me, call.resident_id, done)
    except UserError as error:
        raise HTTPException(409, str(error)) from None
    return see(access.came_from(visit.request))
