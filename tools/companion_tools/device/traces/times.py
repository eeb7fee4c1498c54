"""Reads a moment as someone types it, in a resident's time zone."""

import re
from datetime import date, datetime, timedelta

from companion_tools.errors import UserError
from companion_tools.language.en.dates import WEEKDAYS
from companion_tools.store.typed import clock_time

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DAYS_AGO = {"today": 0, "yesterday": 1}
_FORMS = "write it like 10:00, 'yesterday 9:30pm', 'monday 10:00' or '2026-03-14 10:00'"


def moment(text: str, now: datetime) -> datetime:
    """Return the moment meant, in `now`'s zone. With no date, it is the latest that has come."""
    try:
        found = _read(text.strip(), now)
        found = found if found.tzinfo else found.replace(tzinfo=now.tzinfo)
        if not 2000 <= found.year < 3000:
            raise ValueError
    except (UserError, ValueError):
        raise UserError(f"{text!r} is not a time; {_FORMS}") from None
    first, second = found.replace(fold=0), found.replace(fold=1)
    if text.strip().lower() != "now" and first.utcoffset() != second.utcoffset():
        raise UserError(
            f"the clocks changed around {text}; write {first.isoformat()} or {second.isoformat()}"
        )
    return found.astimezone(now.tzinfo)


def _read(text: str, now: datetime) -> datetime:
    if text.lower() == "now":
        return now
    if re.fullmatch(_ISO_DATE.pattern + r"[Tt ]\d\d:[\d:.]+([Zz]|[+-][\d:]+)?", text):
        return datetime.fromisoformat(text.upper())
    words = [word for word in text.lower().replace(",", " ").split() if word != "at"]
    day, step = now.date(), 1
    for word in words:
        if named := _day(word, now.date()):
            day, step = named
            words.remove(word)
            break
    found = datetime.combine(day, clock_time(" ".join(words)), now.tzinfo)
    return found - timedelta(days=step) if found > now else found


def _day(word: str, today: date) -> tuple[date, int] | None:
    """Return the day that a word names, and how many days before it the same word also fits."""
    if word in _DAYS_AGO:
        return today - timedelta(days=_DAYS_AGO[word]), 0
    if _ISO_DATE.fullmatch(word):
        return date.fromisoformat(word), 0
    for number, name in enumerate(WEEKDAYS):
        if len(word) >= 3 and name.startswith(word):
            return today - timedelta(days=(today.weekday() - number) % 7), 7
    return None
