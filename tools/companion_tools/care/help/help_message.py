"""What contacts read: who, where and what to do, in one SMS. Never the resident's words."""

from datetime import datetime
from typing import NamedTuple

from companion_tools.care.help import escalation
from companion_tools.store.models import Call, CallEvent
from companion_tools.store.profiles import ResidentProfile

_ALL_RIGHT = "now says they are all right", "You may still wish to look in"
_NEWS = {
    "alert": ("needs help", "Please go now"),
    "distress": ("needs someone with them", "Please go now"),
    "unresolved": ("may need help", "Please look in"),
    "wants_staff": ("needs a member of staff soon", "Please look in"),
    "silence": ("has not answered a check-in", "Please look in"),
    "answer": ("gave an answer that needs a look", "Please look in"),
    "overdose": ("may have taken too much medicine", "Please look in"),
    "withheld": ("was not reminded of a dose", "Please look in"),
    "withdrawn": _ALL_RIGHT,
    "alert_withdrawn": _ALL_RIGHT,
    "answered_late": ("has now answered the check-in", "You may still wish to look in"),
    "lapsed": ("has a call that has been open for a day", "It is no longer repeated. See Today"),
    "restored": ("had a call open in a restored backup: outcome unknown", "Please check on them"),
}
NEEDS = {
    "scam": "may have been approached by a fraudster",
    "shortage": "may be without medicine, food or care",
    "repair": "may have something broken at home",
}


class Wording(NamedTuple):
    title: str
    body: str
    answerable: bool = False  # it gets a link, by which to say who is going


def compose(
    call: Call, event: CallEvent, profile: ResidentProfile, now: datetime, again: bool = False
) -> Wording:
    news, action = _NEWS[event.row]
    earlier = call.events[: call.events.index(event)]
    if again:
        news = f"still {news}"
    elif event.row in escalation.ALARMS and any(one.row == event.row for one in earlier):
        news = f"{news} again"
    name, when = profile.name_for_contacts, _when(event.happened_at, now, profile)
    ring = f", or ring {profile.phone}" if profile.phone else ""
    body = f"{name}{_where(profile)} {detail(event) or news} ({when}). {action}{ring}."
    return Wording(f"{name} {news}", body, escalation.TRANSITIONS[event.row].audience != "told")


def detail(event: CallEvent) -> str:
    """Return what an event is about, where its row alone does not say."""
    needs = (NEEDS[one] for one in event.dangers if one in NEEDS and event.row == "wants_staff")
    return event.detail or " and ".join(needs)


def _where(profile: ResidentProfile) -> str:
    if not profile.flat:
        return ""
    # "12B" is a flat, but "Room 4" and "Rose Cottage" say what they are.
    return (
        f", {profile.flat},"
        if " " in profile.flat or len(profile.flat) > 4
        else f", flat {profile.flat},"
    )


def _when(at: datetime, now: datetime, profile: ResidentProfile) -> str:
    local = at.astimezone(profile.zone)
    today = local.date() == now.astimezone(profile.zone).date()
    return f"{local:%H:%M %Z}" if today else f"{local:%H:%M %Z on %a %d %b}"
