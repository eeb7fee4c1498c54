"""Composing the message about a call. `language.en.contact_messages` has its words."""

from datetime import datetime
from typing import NamedTuple

from companion_tools.care.help import escalation
from companion_tools.language.en import contact_messages
from companion_tools.store.models import Call, CallEvent
from companion_tools.store.profiles import ResidentProfile


class Wording(NamedTuple):
    title: str
    body: str
    answerable: bool = False  # it gets a link, by which to say who is going
    since: datetime | None = None  # when everybody was last told again, and the repeats began anew


def compose(
    call: Call, event: CallEvent, profile: ResidentProfile, now: datetime, again: bool = False
) -> Wording:
    """Return the message about an event. `again` is for one that its recipient has had before."""
    row, name, zone = event.row, profile.name_for_contacts, profile.zone
    earlier = [one.row for one in call.events[: call.events.index(event)]]
    news = contact_messages.news(row, again, row in escalation.ALARMS and row in earlier)
    at, today = event.happened_at.astimezone(zone), now.astimezone(zone).date()
    who = name, profile.flat or "", profile.phone or ""
    afresh = escalation.told_again(call, event) if row in escalation.ALARMS else None
    unanswered = afresh and not any(map(_takes_it_on, escalation.answers(call, event).values()))
    why = afresh.row if afresh and unanswered else ""
    body = contact_messages.call(row, *who, detail(event) or news, at, today, why)
    answerable = escalation.TRANSITIONS[row].audience != "told"
    return Wording(f"{name} {news}", body, answerable, afresh.happened_at if afresh else None)


def detail(event: CallEvent) -> str:
    """Return what an event is about, where its row alone does not say."""
    return event.detail or contact_messages.needs(event.dangers) * (event.row == "wants_staff")


def _takes_it_on(answer: CallEvent) -> bool:
    return escalation.said(answer) != "cannot"
