"""The moment that a spoken time most sensibly means."""

from datetime import UTC, date, datetime, time, timedelta

from companion_tools.language.english.spoken_times import When

AWAKE = range(7, 23)  # hours
WAKING_UP = range(4, 12)
SOON = timedelta(hours=2)  # "at eleven", said at half past ten at night, is not tomorrow's
FURTHEST = timedelta(days=366)


def first(when: When, now: datetime, to_wake: bool = False) -> datetime | None:
    """`now` is on the resident's clock. None if that is past, too far off, or not yet a time."""
    if when.after is not None:
        return (now.astimezone(UTC) + when.after).astimezone(now.tzinfo) if when.after else None
    if when.clock is None:
        return None
    hours = [
        when.clock.hour % 12 + 12 * (half == "pm")
        for half in ("am", "pm")
        if when.half in ("", half)
    ]
    clocks = [time(hour, when.clock.minute) for hour in hours]
    moments = [
        datetime.combine(day, at, now.tzinfo) for day in _days(when, now.date()) for at in clocks
    ]
    ahead = [moment for moment in moments if now < moment <= now + FURTHEST]
    if when.half or not ahead or (ahead[0] - now <= SOON and not when.every):
        return ahead[0] if ahead else None
    sensible = [moment for moment in ahead if moment.hour in AWAKE]
    if to_wake and (ahead[0].hour not in AWAKE or ahead[0].hour >= 18):
        sensible = [moment for moment in ahead if moment.hour in WAKING_UP] or sensible
    elif when.every:  # it must not depend on the hour at which it was asked for
        sensible = [one for one in sensible if one.hour == min(each.hour for each in sensible)]
    return (sensible or ahead)[0]


def _days(when: When, today: date) -> list[date]:
    if when.day:
        return [when.day] if when.day >= today else []
    wanted = when.every or (range(7) if when.weekday is None else [when.weekday])
    coming = (today + timedelta(days) for days in range(8))
    return [day for day in coming if day.weekday() in wanted]
