"""Parsing the values that an operator types in a command or a form."""

import re
import unicodedata
from datetime import date, time, timedelta

from companion_tools.errors import UserError
from companion_tools.language.en.dates import WEEKDAYS
from companion_tools.store.columns import storable

_GROUPS = {"daily": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun"}
_CLOCK = re.compile(r"(\d{1,2})(?:[:.h](\d\d)(?::00)?)?\s*(?:([ap])\.?m\.?)?")
_PHONE = re.compile(
    r"(?:(?:tel|phone|mobile)[.:]* ?|')?"  # a label, or the mark that keeps a spreadsheet's zero
    r"(?P<number>(?:(?:extension|ext|x)[.: ]*)?[+(]*\d[\d ()./-]*\d\)?"
    r"(?:,? ?(?:extension|ext|x|#)[.: ]*\d+)?"
    r"(?: \(?[^\W\d]{3}[^\d]*)?)",  # a remark, such as (mobile)
    re.IGNORECASE,
)
_ON = ("on", "yes", "y", "true", "1", "x")
_EVERY = re.compile(r"(?:([0-9]{1,9}) ?)?(week|month)s?")
_MOST_APART = {"week": 52, "month": 12}
_TO = re.compile(r" ?(?:-|–|\bto\b) ?")


def line(text: str, what: str, limit: int) -> str:
    """Return text as one line, or raise UserError if it is empty, too long or not plain."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    if not 0 < len(text) <= limit:
        raise UserError(f"{what} must have from 1 to {limit} characters")
    if any(unicodedata.category(character) == "Cc" for character in text):
        raise UserError(f"{what} must have no control characters")
    if text != storable(text):
        raise UserError(f"{what} is not valid UTF-8; check the terminal's encoding")
    return text


def phone(text: str, limit: int) -> str:
    """Parse a number for a person to ring. An extension will do, and its grouping is kept."""
    # An address book pastes invisible marks and typographic dashes, which treble an SMS's size.
    plain = {"Cf": "", "Pd": "-"}
    text = "".join(plain.get(unicodedata.category(c), c) for c in text)
    match = _PHONE.fullmatch(" ".join(unicodedata.normalize("NFKC", text).split()))
    if not match:
        raise UserError(
            f"{text!r} is not a telephone number; write one like 020 7946 0123,"
            " +44 20 7946 0123 or ext. 214"
        )
    return line(match["number"], "a telephone number", limit)


def clock_time(text: str) -> time:
    """Parse 09:30, 9.30, 9am or 9:30 pm. A bare 9 could be either, and is refused."""
    match = _CLOCK.fullmatch(" ".join(text.lower().split()))
    if match and (match[2] or match[3]):
        hour, minute, half = int(match[1]), int(match[2] or 0), match[3]
        if minute < 60 and half and 1 <= hour <= 12:
            return time(hour % 12 + 12 * (half == "p"), minute)
        if minute < 60 and not half and hour < 24:
            return time(hour, minute)
    raise UserError(f"{text!r} is not a time of day; write it like 09:30 or 9:30pm")


def calendar_day(text: str) -> date:
    """Parse a date with the year first, since 3/4 is two different days."""
    try:
        return date.fromisoformat(text.strip().replace("/", "-"))
    except ValueError:
        raise UserError(f"{text!r} is not a date; write it like 2027-03-25") from None


def coming_day(text: str, today: date) -> date:
    """Parse a date, or a word such as today, tomorrow or Friday."""
    word = text.strip().lower()
    if word in ("today", "tomorrow"):
        return today + timedelta(word == "tomorrow")
    if word.isalpha():
        return today + timedelta((_weekday(word) - today.weekday()) % 7)
    return calendar_day(text)


def interval(text: str) -> tuple[int, int]:
    """Return the weeks and the months in "2 weeks" or "month". One of them is 0."""
    match = _EVERY.fullmatch(" ".join(text.lower().replace("fortnight", "2 weeks").split()))
    if not match:
        raise UserError(f"{text!r} is not weeks or months; write it like '2 weeks' or month")
    count, unit = int(match[1] or 1), match[2]
    if not 1 <= count <= _MOST_APART[unit]:
        raise UserError(f"it can repeat every 1 to {_MOST_APART[unit]} {unit}s, not {count}")
    return (count, 0) if unit == "week" else (0, count)


def on_or_off(text: str, what: str) -> bool:
    word = text.strip().lower()
    if word not in (*_ON, "off", "no", "n", "false", "0", "none", ""):
        raise UserError(f"{what} must be on or off, or yes or no, not {text!r}")
    return word in _ON


def clock_span(text: str) -> tuple[time, time]:
    ends = _TO.split(" ".join(text.split()))
    if len(ends) != 2:
        raise UserError(f"{text!r} is not a span of hours; write it like 21:00-08:00")
    start, end = map(clock_time, ends)
    if start == end:
        raise UserError(f"{text!r} begins and ends at the same time")
    return start, end


def weekdays(text: str) -> list[int]:
    """Parse daily, weekdays, weekends, mon-fri or mon,wed. Monday is 0."""
    days: set[int] = set()
    text = " ".join(text.lower().replace("every day", "daily").split())
    for part in re.split(r"[,;\s]+", _TO.sub("-", text).strip(",;. ")):
        first, _, last = _GROUPS.get(part, part).partition("-")
        start, end = _weekday(first), _weekday(last or first)
        days |= {(start + offset) % 7 for offset in range((end - start) % 7 + 1)}
    return sorted(days)


def _weekday(word: str) -> int:
    for number, name in enumerate(WEEKDAYS):
        if len(word) >= 2 and f"{name}s".startswith(word):
            return number
    raise UserError(f"{word!r} is not a day; write days like daily, mon-fri or mon,thu")


def days_in_words(days: list[int]) -> str:
    for name in _GROUPS:
        if days == weekdays(name):
            return name
    return ", ".join(WEEKDAYS[day][:3].title() for day in days)
