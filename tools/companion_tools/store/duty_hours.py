"""A contact's hours on duty, which are stored as text: "weekdays 09:00-17:00 Europe/London".

They are times on that zone's clock, so they follow its changes. A span that passes midnight
belongs to the day on which it begins.
"""

import re
from datetime import datetime, time
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from companion_tools.errors import UserError
from companion_tools.store import typed, zones

MAX_CHARS = 300
_ALWAYS = ("", "none", "always", "24/7", "24 hours")
_TIME = r"\d[\d:.h]*(?: ?[ap]\.?m\b\.?)?"
_SPAN = re.compile(rf"({_TIME} ?(?:-|to) ?{_TIME})")
_DAY = "mon|tue|wed|thu|fri|sat|sun|week"
_ZONE = re.compile(rf"(?i)\b(?:(?!{_DAY})[a-z]{{4,}}(?:/[a-z][\w+-]*)+|utc|gmt|bst)$")
_SPELLINGS = {
    r"[‐-―−]|\b(?:till|until)\b": "-",
    r"\bmidnight\b|\b24[:.]?00\b": "00:00",
    r"\b(?:noon|midday)\b": "12:00",
    r"\b(\d\d)(\d\d)\b": r"\1:\2",
    "/": ",",
    rf"(\d|[ap]m), ?(?=(?:{_DAY})[^;\d]*\d)": r"\1;",
}
_FILLER = re.compile(r"\b(?:and|from|on|all day)\b|[&:]")
_EXAMPLE = "write hours like 22:00-07:00, or Mon-Fri 9am-5pm; Sat 9am-1pm"


class Shift(NamedTuple):
    days: list[int]  # on which it begins. Monday is 0
    start: time = time()
    end: time = time()  # the same as `start` for a whole day


def from_typed(text: str, usual_zone: str | None) -> str:
    """Return the stored form of hours, which is empty for somebody who is always on duty."""
    if text.strip().lower() in _ALWAYS:
        return ""
    shifts, zone = _parse(typed.line(text, "hours on duty", MAX_CHARS))
    if not (zone := zone or usual_zone or ""):
        raise UserError("end the hours with their time zone, such as 22:00-07:00 Europe/London")
    return typed.line(f"{'; '.join(map(_in_words, shifts))} {zone}", "hours on duty", MAX_CHARS)


def include(hours: str, at: datetime) -> bool:
    """Return whether somebody with these stored hours is on duty."""
    try:
        shifts, zone = _parse(hours)
    except UserError:  # there are none, or their zone has gone from this machine's database
        return True
    local = at.astimezone(ZoneInfo(zone))
    day, clock = local.weekday(), local.time()
    return any(
        (day in days and start <= clock and (clock < end or end <= start))
        or ((day - 1) % 7 in days and clock < end <= start)
        for days, start, end in shifts
    )


@lru_cache(maxsize=1024)
def _parse(text: str) -> tuple[list[Shift], str]:
    zone = zones.checked(found[0]) if (found := _ZONE.search(text)) else ""
    plain = _ZONE.sub("", text).lower()
    for spelling, usual in _SPELLINGS.items():
        plain = re.sub(spelling, usual, plain)
    if not (shifts := [one for part in plain.split(";") if part.strip() for one in _shifts(part)]):
        raise UserError(f"{text!r} has no days or times; {_EXAMPLE}")
    return shifts, zone


def _shifts(part: str) -> list[Shift]:
    """Parse some days, and any spans that are worked on each of them."""
    pieces = _SPAN.split(part)
    named = [text for piece in pieces[::2] if (text := _FILLER.sub(" ", piece).strip(" ,."))]
    if len(named) > 1 or re.search(r"\d", "".join(named)) or not (named or pieces[1:]):
        raise UserError(f"{part.strip()!r} is not one set of days with its hours; {_EXAMPLE}")
    days = typed.weekdays(named[0] if named else "daily")
    spans = [span.replace("to", "-") for span in pieces[1::2]]
    if not spans or any(re.fullmatch(r"0?0[:.]00 ?- ?00:00", span) for span in spans):
        return [Shift(days)]
    return [Shift(days, *_clock_span(span)) for span in spans]


def _clock_span(span: str) -> tuple[time, time]:
    """Parse a span, unless it may be on a twelve-hour clock, as 9:00-5:00 would be."""
    bare = re.search(r"(?<![\d:.h])[1-9][:.h]\d\d(?! ?[ap])", span)
    if bare and not re.search(r"(?<![\d:.h])(?:1[3-9]|2\d|0\d)[:.h]", span):
        raise UserError(f"{bare[0]!r} could be morning or evening; add am or pm, or a leading 0")
    return typed.clock_span(span)


def _in_words(shift: Shift) -> str:
    days = typed.days_in_words(shift.days)
    return days if shift.start == shift.end else f"{days} {shift.start:%H:%M}-{shift.end:%H:%M}"
