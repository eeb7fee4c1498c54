"""What contacts read: who, where and what to do, in one SMS. Never the resident's words."""

from datetime import datetime
from typing import NamedTuple

from companion_tools.care.help import is_withdrawn
from companion_tools.store.homes import Home
from companion_tools.store.models import HelpRequest

_NEWS = {
    "alert": ("needs help", "Please go now"),
    "distress": ("needs someone with them", "Please go now"),
    "unresolved": ("may need help", "Please look in"),
    "silence": ("has not answered a check-in", "Please look in"),
    "answer": ("gave an answer that needs a look", "Please look in"),
    "overdose": ("may have taken too much medicine", "Please look in"),
    "withheld": ("was not reminded of a dose", "Please look in"),
}
_WITHDRAWN = {
    "alert": ("now says they are all right", "You may still wish to look in"),
    "silence": ("has now answered the check-in", "You may still wish to look in"),
}


class Wording(NamedTuple):
    title: str
    body: str


def compose(request: HelpRequest, home: Home, now: datetime, again: bool = False) -> Wording:
    withdrawn_at = request.cleared_at if is_withdrawn(request) else None
    news, action = (_WITHDRAWN if withdrawn_at else _NEWS)[request.kind]
    news = f"still {news}" if again and not withdrawn_at else news
    name = home.name_for_contacts
    when = _when(withdrawn_at or request.asked_at, now, home)
    ring = f", or ring {home.phone}" if home.phone else ""
    detail = news if withdrawn_at else request.detail or news
    return Wording(f"{name} {news}", f"{name}{_where(home)} {detail} ({when}). {action}{ring}.")


def _where(home: Home) -> str:
    if not home.flat:
        return ""
    # "12B" is a flat, but "Room 4" and "Rose Cottage" say what they are.
    return f", {home.flat}," if " " in home.flat or len(home.flat) > 4 else f", flat {home.flat},"


def _when(at: datetime, now: datetime, home: Home) -> str:
    local = at.astimezone(home.zone)
    today = local.date() == now.astimezone(home.zone).date()
    return f"{local:%H:%M %Z}" if today else f"{local:%H:%M %Z on %a %d %b}"
