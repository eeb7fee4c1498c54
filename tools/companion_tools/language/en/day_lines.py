"""What the companion says and shows of times, reminders and messages."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

from companion_tools.language.en.spoken_times import WEEKDAYS
from companion_tools.language.en.words import any_of, listing, plain

OK, NOT_YET = "OK", "Not yet"
NO_RESIDENT = "I am sorry, I have not been set up for that yet. Please ask your carer."
NOT_NOW = "I am sorry, I cannot get at my notes just now. Please ask me again later."
NEVER_MIND = "All right, I will leave it."
WELCOME = "You are welcome."
NO_DOSES = "I am sorry, I cannot remind you about medicine just now. Please ask the staff."
ODD_REPEAT = (
    "I am sorry, I have not set that. "
    "Please ask for one time at once: every day, or on the days that you name."
)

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


def _nth(number: int) -> str:
    ending = "th" if 10 < number < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def spoken_date(day: date) -> str:
    return f"{day:%A} the {_nth(day.day)} of {day:%B}"


def spoken_day(day: date, today: date) -> str:
    if (ahead := (day - today).days) in (0, 1):
        return ("today", "tomorrow")[ahead]
    return f"on {day:%A}" if 0 < ahead < 7 else f"on {spoken_date(day)}"


def spoken_when(
    at: datetime,
    now: datetime,
    days: Sequence[int] = (),
    weeks: int = 0,
    months: int = 0,
    last_day: date | None = None,
) -> str:
    """Return when a reminder is. Of a repeat, its first day is said unless that is the next one."""
    time, today = spoken_time(at), now.date()
    first = spoken_day(at.date(), today)
    if not (weeks or months):
        if time == "midnight" and at > now:  # "Thursday at midnight" is taken for Thursday's end
            night = spoken_day(at.date() - timedelta(1), today)
            return f"{'tonight' if night == 'today' else f'{night} night'} at midnight"
        return f"{first} at {time}"
    if months:
        every = f"on the {_nth(at.day)} of every {f'{_nth(months)} ' * (months > 1)}month"
    else:
        named = listing([WEEKDAYS[(day - (time == "midnight")) % 7].title() for day in days])
        named = {"Monday, Tuesday, Wednesday, Thursday and Friday": "weekday"}.get(named, named)
        every = f"every {'day' if len(days) == 7 else named}"
        every += f", every {weeks} weeks," * (weeks > 1)
    earlier = (at - timedelta(back) for back in range(1, 8))
    late = weeks != 1 or any(one > now and one.weekday() in days for one in earlier)
    until = f", until {spoken_date(last_day)}" if last_day else ""
    return f"{every} at {time}{f', starting {first}' * late}{until}{',' * bool(late or until)}"


def spoken_length(length: timedelta) -> str:
    minutes, seconds = divmod(round(length.total_seconds()), 60)
    counts = (minutes // 60, "hour"), (minutes % 60, "minute"), (seconds, "second")
    return listing([f"{count} {unit}{'s' * (count > 1)}" for count, unit in counts if count])


def ended(words: str) -> str:
    return words.removesuffix(",") + "." * (not words.endswith((".", "!", "?")))


def sentence(words: str) -> str:
    return words and ended(words[0].upper() + words[1:])


def with_subject(opening: str, subject: str) -> str:
    linked = not subject or subject.startswith(("to ", "that ", "about "))
    return ended(f"{opening if linked else opening.removesuffix(',') + ':'} {subject}".strip())
