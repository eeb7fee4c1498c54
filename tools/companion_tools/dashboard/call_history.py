"""A resident's call as staff see it, and closing and reopening it."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from itertools import groupby
from typing import NamedTuple

from fastapi import APIRouter, HTTPException, Request, Response
from sqlalchemy.orm import Session

from companion_tools.care.help import call_status, calls, escalation, help_message
from companion_tools.dashboard import access
from companion_tools.dashboard.pages import Form, Me, Number, TheStore, see, zone_of
from companion_tools.dashboard.recipients import Recipient, recipients
from companion_tools.errors import UserError
from companion_tools.language.en.dangers import OTHER
from companion_tools.store import actions
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store
from companion_tools.store.models import Call, CallEvent, Operator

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
    "withdrawn": "said that they are all right",
    "alert_withdrawn": "said that they are all right, but still needs someone with them",
    "lapsed": "open for a day, so the repeats stopped",
    "restored": "a backup was restored, so the outcome is unknown",
    "closed": "marked as dealt with by {name}",
    "reopened": "reopened by {name}",
}

router = APIRouter()


class Trouble(NamedTuple):
    kind: str
    title: str
    detail: str
    at: datetime
    unit_id: str | None
    recipients: list[Recipient]


class HistoryLine(NamedTuple):
    """A transition, or a run of the same one."""

    words: str
    state: str  # that it led to, if that was a change
    times: list[datetime]


def troubles(call: Call) -> list[Trouble]:
    """Return what has happened to her, with the most serious first. There is always one."""
    alarmed = any(event.row in escalation.ALARMS for event in call.events)
    latest: dict[tuple[str, str], CallEvent] = {}
    waiting = escalation.open_questions(call) if call.asked_by else []
    settled = [e for e in call.events if e.row in escalation.UNLESS_REFUSED and e not in waiting]
    for event in call.events:
        if event.row in _TITLES and not (event in settled or (alarmed and event.row == "declined")):
            latest[event.row, event.key if help_message.detail(event) else ""] = event
    standing, rows = escalation.alarms(call), list(_TITLES)
    found = sorted(latest.values(), key=lambda event: event.at, reverse=True)
    found.sort(key=lambda event: (event.row not in standing, rows.index(event.row)))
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


def history(call: Call) -> list[HistoryLine]:
    steps, before = [], escalation.NOTED
    for (words, state), run in groupby(call.events, lambda event: (_words(event), event.state)):
        steps.append(
            HistoryLine(words, state * (state != before), [event.happened_at for event in run])
        )
        before = state
    return steps


def _words(event: CallEvent) -> str:
    if event.touched and event.row in ("alert", "more_alert"):
        return "touched Help" + " again" * (event.row == "more_alert")
    words = help_message.detail(event) or WORDS[event.row].format(name=event.name or "somebody")
    named = ", ".join(danger for danger in event.dangers if danger != OTHER)
    return f"{words} ({named})" if named and event.row in ("alert", "asking", "offering") else words


@router.post("/calls/{number}/close")
def close(request: Request, store: TheStore, me: Me, form: Form, number: Number) -> Response:
    if not (form["seen"].isdecimal() and len(form["seen"]) < 10):
        raise HTTPException(400, "this form is out of date; go back, reload it and try again")
    act = partial(calls.close, seen=int(form["seen"]))
    return _change(request, store, me, number, act, "marked the call of {} as dealt with")


@router.post("/calls/{number}/reopen")
def reopen(request: Request, store: TheStore, me: Me, number: Number) -> Response:
    return _change(request, store, me, number, calls.reopen, "reopened the call of {}")


def _change(
    request: Request, store: Store, me: Operator, number: int, act: Act, what: str
) -> Response:
    try:
        with store.write() as db:
            if call := act(db, number, me.name, utc_now()):
                began = call.events[0].happened_at.astimezone(zone_of(db, call.resident))
                actions.note(db, me, call.resident_id, what.format(f"{began:%d %b %Y, %H:%M}"))
    except UserError as error:
        raise HTTPException(409, str(error)) from None
    return see(access.came_from(request))
