"""What contacts are sent, by SMS, mail or a messenger. None quotes a resident.

Each function takes times that are already on the resident's clock.
"""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime

Text = tuple[str, str]  # a title, and a body that makes sense without it

LINK_LABEL = "open the link"
TEST_TITLE = "A test from Companion"
OUTAGE_TITLE = "Companion has had an outage"
PAST_TROUBLE = "spoke of trouble in the past, and was not asked whether they need help now"
MOST_NAMED = 30

_ALL_RIGHT = "now says they are all right", "You may still wish to look in"
# By the row of the escalation table: what has happened, and what to do about it
_NEWS = {
    "alert": ("needs help", "Please go now"),
    "distress": ("needs someone with them", "Please go now"),
    "unresolved": ("may need help", "Please look in"),
    "wants_staff": ("needs a member of staff soon", "Please look in"),
    "silence": ("has not answered a check-in", "Please look in"),
    "answer": ("gave an answer that needs a look", "Please look in"),
    "overdose": ("may have taken too much medicine", "Please look in"),
    "withheld": ("was not reminded of a dose", "Please look in"),
    "arrived": ("called for help, and a contact says they have arrived", "Please look in"),
    "withdrawn": _ALL_RIGHT,
    "alert_withdrawn": _ALL_RIGHT,
    "answered_late": ("has now answered the check-in", "You may still wish to look in"),
    "lapsed": ("has a call that has been open for a day", "It is no longer repeated. See Today"),
    "restored": ("had a call open in a restored backup: outcome unknown", "Please check on them"),
}
# Why everybody is told again. Somebody may be there, and have forgotten to say so.
_AGAIN = {
    "overdue": "Whoever was going has not said that they arrived. ",
    "all_declined": "Nobody is going yet. ",
}
_NEEDS = {
    "scam": "may have been approached by a fraudster",
    "shortage": "may be without medicine, food or care",
    "repair": "may have something broken at home",
}
_KINDS = {"check_in": "check-in", "care_reminder": "reminder"}
_SILENCES = {
    "unanswered": "has not answered the {at:%H:%M} {what}",
    "missed": "could not be asked at the {at:%H:%M} {what}, as the unit was offline, muted or busy",
}
_WITHHELD = {
    "repeat": "as it had just been invited",
    "overdose": "after a possible overdose",
    "call": "during a call for help",
}
_FAULTS = {
    "offline": ("is offline", "Until it is back, they cannot use it to ask for help."),
    "switched_off": (
        "seems to be switched off",
        "Its power key was held, and then it stopped answering."
        " Until it is back, they cannot use it to ask for help.",
    ),
    "mains": ("has lost mains power", "It will stop when its battery is empty."),
    "safe_mode": ("is out of order", "Until it is mended, it cannot hear a call for help."),
}
DAILY_NOTES = {
    "answered": "{name} answered at {at.hour}:{at:%M}",
    "declined": "{name} stopped the {at.hour}:{at:%M} check-in without answering",
    "unanswered": "{name} did not answer the {at.hour}:{at:%M} check-in",
}


def someone_at(unit_id: str) -> str:
    return f"Someone at unit {unit_id}"


def news(row: str, is_resent: bool, has_recurred: bool) -> str:
    """Return what an event of a call says about the resident, such as "still needs help"."""
    return f"still {_NEWS[row][0]}" if is_resent else _NEWS[row][0] + " again" * has_recurred


def call(
    row: str,
    name: str,
    flat: str,
    phone: str,
    what: str,
    at: datetime,
    today: date,
    again: str = "",
) -> str:
    """Return the body of a message about a call: who, where, what, when, and what to do."""
    # "12B" is a flat, but "Room 4" and "Rose Cottage" say what they are.
    where = flat and (f", {flat}," if " " in flat or len(flat) > 4 else f", flat {flat},")
    when = f"{at:%H:%M %Z}" if at.date() == today else f"{at:%H:%M %Z on %a %d %b}"
    to_do = f"{_AGAIN.get(again, '')}{_NEWS[row][1]}{phone and f', or ring {phone}'}"
    return f"{name}{where} {what} ({when}). {to_do}."


def needs(kinds: Iterable[str]) -> str:
    return " and ".join(_NEEDS[kind] for kind in kinds if kind in _NEEDS)


def kind_name(kind: str) -> str:
    return _KINDS.get(kind, kind)


def silence(state: str, kind: str, at: datetime) -> str:
    return _SILENCES[state].format(at=at, what=kind_name(kind))


def withheld(cause: str, at: datetime) -> str:
    return f"was not reminded of the {at:%H:%M} dose, which was held back {_WITHHELD[cause]}"


def worrying_answer(wording: str, question: str, days: int) -> str:
    asked = f' when asked "{question}"' if question else ""
    return f"{wording}{f' {days} days running' * (days > 1)}{asked}"


def missed(name: str, kind: str, at: datetime) -> Text:
    title = f"{name}'s companion could not give a {kind_name(kind)}"
    return title, f"{title}, due at {at:%H:%M %Z on %A %d %B}. It was offline, muted or busy."


def unit_fault(name: str, unit_id: str, fault: str, since: datetime) -> Text:
    what, consequence = _FAULTS[fault]
    title = f"{name}'s companion {what}"
    return title, f"{title}, since {since:%H:%M %Z on %A %d %B}. {consequence} (Unit {unit_id})"


def outage(cut_off_minutes: int | None, people: Sequence[tuple[str, str]]) -> str:
    """Return the body of a message about an outage. `people` are names, each with a flat."""
    said = "Companion's gateway, or a service that it needs, has been out of order."
    if (minutes := cut_off_minutes) is not None:
        said = f"No unit has reached Companion's gateway for {minutes} minutes, so none can call."
    names = [f"{name} ({flat})" if flat else name for name, flat in people]
    if len(names) > MOST_NAMED:
        names[MOST_NAMED:] = [f"and {len(names) - MOST_NAMED} more, whom Today lists"]
    check = f" Please check on these, who missed a check-in or reminder: {', '.join(names)}."
    return said + check * bool(names)


def outage_without(name: str, body: str) -> str:
    """Return the body of a message about an outage, with this name and its flat erased."""
    return re.sub(rf"(?<=[:,] ){re.escape(name)}( \([^)]*\))?(?=[,.])", "(erased)", body)


def test(name: str | None) -> str:
    asks = f"{name or 'a resident'} asks for help"
    return f"This is only a test, and nothing is wrong. You will be told this way if {asks}."


def confirm_at(link: str) -> str:
    return f" Confirm: {link}"
