"""The moment that a spoken time most sensibly means."""

from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from companion_tools.language.en.time_phrases import DAWN, When, next_weekday

AWAKE = range(7, 23)  # hours
WAKING_UP = range(4, 12)
SMALL_HOURS = range(5)
SOON = timedelta(hours=2)  # "at eleven", said at half past ten at night, is not tomorrow's
FURTHEST = timedelta(days=366)


class Due(NamedTuple):
    """When a reminder first sounds, and how it repeats, in the agenda's terms."""

    at: datetime
    days: tuple[int, ...] = ()
    weeks: int = 0
    months: int = 0
    last_day: date | None = None


def decide(when: When, now: datetime, to_wake: bool = False) -> Due | None:
    """Return what may be set, or None if it must be asked for or refused. `now` is on her clock."""
    if when.odd_repeat or when.unsure:
        return None
    if when.after:
        return Due(later(now, when.after))
    if not (named := _first(when, now, to_wake)):
        return None
    offset = when.offset or timedelta(0)
    at = named + offset if offset.days and not offset.seconds else later(named, offset)
    if at.timestamp() <= now.timestamp():
        return None
    if not when.repeats:
        return Due(at)
    at = at if offset else named  # its hour stays as she said it, even if the clocks skip it once
    shift = (at.date() - named.date()).days + _is_next_day(when, named.time())
    days = tuple(sorted((day + shift) % 7 for day in when.every)) or (at.weekday(),)
    last_day = at.date() + when.lasts - timedelta(1) if when.lasts else None
    last_day = when.until + timedelta(shift) if when.until else last_day
    if last_day and last_day < at.date():
        return None
    if when.months:
        return Due(at, months=when.months, last_day=last_day)
    return Due(at, days, when.weeks or 1, last_day=last_day)


def day_of(when: When, today: date) -> date | None:
    """Return the day that was named, if one was."""
    return when.day if when.weekday is None else next_weekday(when.weekday, today)


def later(at: datetime, length: timedelta) -> datetime:
    """Return the moment that much later, even if the clocks change meanwhile."""
    return (at.astimezone(UTC) + length).astimezone(at.tzinfo)


def as_said(at: datetime, day: date | None = None) -> When:
    """Return the time of day of `at`, as if she had said it."""
    return When(clock=at.time(), half="am" if at.hour < 12 else "pm", day=day)


def nearest_half(clock: time, to: time) -> str:
    """Return whether a time that takes the place of another is "am" or "pm"."""

    def cost(hour: int) -> tuple[bool, int]:
        apart = abs(hour - to.hour)
        return hour not in AWAKE and apart > 3, apart

    return "am" if cost(clock.hour % 12) < cost(clock.hour % 12 + 12) else "pm"


def _is_next_day(when: When, clock: time) -> bool:
    return when.night and clock.hour in SMALL_HOURS


def _first(when: When, now: datetime, to_wake: bool) -> datetime | None:
    """Return the first time that it may mean, choosing am or pm if she did not say which."""
    if when.clock is None:
        return None
    hour = when.clock.hour % 12
    half = "am" if when.night and hour in SMALL_HOURS else when.half
    hours = [hour + 12 * (one == "pm") for one in ("am", "pm") if half in ("", one)]
    clocks = [time(hour, when.clock.minute, fold=now.fold) for hour in hours]
    moments = [
        datetime.combine(day + timedelta(_is_next_day(when, at)), at, now.tzinfo)
        for day in _days(when, now)
        for at in clocks
    ]
    ahead = [moment for moment in moments if now < moment <= now + FURTHEST]
    weekly = when.repeats or when.weekday is not None
    if half or not ahead or (ahead[0] - now <= SOON and not when.repeats):
        return ahead[0] if ahead else None
    sensible = [moment for moment in ahead if moment.hour in AWAKE]
    nap = ahead[0].hour in AWAKE and ahead[0].hour < (18 if now.hour >= 12 else 17)
    if to_wake and (weekly or not nap):
        sensible = [moment for moment in ahead if moment.hour in WAKING_UP] or sensible
    elif weekly:  # it must not depend on the hour at which it was asked for
        sensible = [one for one in sensible if one.hour == min(each.hour for each in sensible)]
    return (sensible or ahead)[0]


def _days(when: When, now: datetime) -> list[date]:
    """Return the days on which it may first fall. Before dawn, "tonight" began yesterday."""
    start = when.day or now.date()
    if when.months:
        coming = (start + timedelta(days) for days in range(63))
        return [day for day in coming if day.day == start.day]
    first = -(when.night and now.hour < DAWN and start == now.date())
    if when.day and not when.every:
        return [start + timedelta(days) for days in (first, 0, 7 * bool(when.weeks))]
    if when.weekday is not None and when.every:  # "every day from Monday"
        start, first = next_weekday(when.weekday, start), 0
    wanted = when.every or (range(7) if when.weekday is None else [when.weekday])
    coming = (start + timedelta(days) for days in range(first, 8))
    return [day for day in coming if day.weekday() in wanted]
