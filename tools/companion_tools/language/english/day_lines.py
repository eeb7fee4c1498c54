"""What the companion says and shows of times, reminders and messages."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

from companion_tools.language.english.spoken_times import WEEKDAYS
from companion_tools.language.english.words import any_of, listing, plain

OK, NOT_YET = "OK", "Not yet"
NO_RESIDENT = "I am sorry, I have not been set up for that yet. Please ask your carer."
NOT_NOW = "I am sorry, I cannot get at my notes just now. Please ask me again later."
NEVER_MIND = "All right, I will leave it."

_CANNOT = {
    any_of(
        r"weather|forecast|rain\w*|snow\w*|umbrella|frost\w*|sunny|temperature|(?:cold|warm) out\w*"
    ): ("I cannot find out the weather"),
    any_of("news|headlines|scores?|results?|won|lottery"): "I cannot find out the news",
    any_of("music|songs?|radio|play|tune|hymns?"): "I cannot play music or the radio",
    any_of("call|ring|phone|telephone|dial"): "I cannot make telephone calls",
}


def cannot(heard: str) -> str:
    found = (words for rule, words in _CANNOT.items() if rule.search(plain(heard)))
    return f"I am sorry, {next(found, 'that is something that I cannot do or look up')}."


def part_of_day(at: datetime) -> str:
    starts = (21, "night"), (17, "evening"), (12, "afternoon"), (5, "morning"), (0, "night")
    return next(part for hour, part in starts if at.hour >= hour)


def clock(at: datetime) -> str:
    return f"{at.hour % 12 or 12}:{at:%M}"


def shown_time(at: datetime, today: date) -> str:
    day = (
        "" if at.date() == today else "Tomorrow " if (at.date() - today).days == 1 else f"{at:%A} "
    )
    return f"{day}{clock(at)} {'am' if at.hour < 12 else 'pm'}"


def spoken_time(at: datetime) -> str:
    if (at.hour % 12, at.minute) == (0, 0):
        return "midday" if at.hour else "midnight"
    part = "morning" if 0 < at.hour < 12 else part_of_day(at)
    hour = clock(at) if at.minute else f"{at.hour % 12} o'clock"
    return f"{hour} at night" if part == "night" else f"{hour} in the {part}"


def spoken_date(day: date) -> str:
    ending = "th" if 10 < day.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    return f"{day:%A} the {day.day}{ending} of {day:%B}"


def spoken_when(at: datetime, today: date, days: Sequence[int] = ()) -> str:
    ahead = (at.date() - today).days
    if days:
        named = listing([WEEKDAYS[day].title() for day in days])
        day = "every " + {(0, 1, 2, 3, 4): "weekday", tuple(range(7)): "day"}.get(
            tuple(days), named
        )
    elif ahead in (0, 1):
        day = ("today", "tomorrow")[ahead]
    else:
        day = f"on {at:%A}" if 0 < ahead < 7 else f"on {spoken_date(at.date())}"
    return f"{day} at {spoken_time(at)}"


def spoken_length(length: timedelta) -> str:
    minutes, seconds = divmod(round(length.total_seconds()), 60)
    counts = (minutes // 60, "hour"), (minutes % 60, "minute"), (seconds, "second")
    return listing([f"{count} {unit}{'s' * (count > 1)}" for count, unit in counts if count])


def ended(words: str) -> str:
    return words + "." * (not words.endswith((".", "!", "?")))


def sentence(words: str) -> str:
    return words and ended(words[0].upper() + words[1:])


def with_subject(opening: str, subject: str) -> str:
    linked = not subject or subject.startswith(("to ", "that ", "about "))
    return ended(f"{opening}{'' if linked else ':'} {subject}".strip())
