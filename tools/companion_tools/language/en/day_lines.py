"""What the companion says and shows of times and of a resident's day."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

from companion_tools.language.en.dates import WEEKDAYS
from companion_tools.language.en.words import listing

OK, NOT_YET = "OK", "Not yet"
NO_RESIDENT = "I am sorry, I have not been set up for that yet. Please ask your carer."
NOT_NOW = "I am sorry, I cannot get at my notes just now. Please ask me again later."
NEVER_MIND = "All right, I will leave it."
ABOUT = "about {}"
MORE = "There are {} more after that."
NO_DOSES = "I am sorry, I cannot remind you about medicine just now. Please ask the staff."
ODD_REPEAT = (
    "I am sorry, I have not set that. "
    "Please ask for one time at once: every day, or on the days that you name."
)


def part_of_day(at: datetime) -> str:
    starts = (21, "night"), (17, "evening"), (12, "afternoon"), (5, "morning"), (0, "night")
    return next(part for hour, part in starts if at.hour >= hour)


def clock(at: datetime) -> str:
    return f"{at.hour % 12 or 12}:{at:%M}"


def shown_time(at: datetime, today: date) -> str:
    day = {0: "", 1: "Tomorrow "}.get((at.date() - today).days, f"{at:%A} ")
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
    """Return when a reminder is. A repeating one's first day is said, unless it is the next."""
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
    """Return the words with a full stop, unless they end a sentence already."""
    return words.removesuffix(",") + "." * (not words.endswith((".", "!", "?")))


def sentence(words: str) -> str:
    return words and ended(words[0].upper() + words[1:])


def with_subject(opening: str, subject: str) -> str:
    """Return a sentence of `opening` and a reminder's subject, with a colon if it needs one."""
    linked = not subject or subject.startswith(("to ", "that ", "about "))
    return ended(f"{opening if linked else opening.removesuffix(',') + ':'} {subject}".strip())


def opening_of_list(first: date, last: date, today: date, any_at_all: bool) -> str:
    """Return the sentence before what is on from `first` to `last`."""
    name = {0: "the rest of today", 1: "tomorrow"}.get((first - today).days, spoken_date(first))
    name += f", up to {spoken_date(last)}" * (last > first)
    return f"This is what I have for {name}." if any_at_all else f"I have no reminders for {name}."


def item_of_list(when: str | datetime, kind: str, text: str, subject: str) -> str:
    time = when.removesuffix(",") if isinstance(when, str) else f"at {spoken_time(when)}"
    what = "I will check in with you" if kind == "check_in" else "you have a timer"
    return sentence(with_subject(f"{time}, {'I will remind you' if text else what}", subject))


def past_message(text: str, sender: str, dose: str, at: datetime, today: date) -> str:
    when = "earlier today" if at.date() == today else f"on {at:%A}"
    words = f", about {dose}." if dose else f": {ended(text)}"
    return f"You had a message{f' from {sender}' * bool(sender)} {when}{words}"


def facts(now: datetime, whats_on: str) -> str:
    """Return the date, the time and what is on, for the LLM, which would otherwise invent them."""
    known = f"It is {spoken_date(now.date())} {now.year}, {spoken_time(now)}."
    return f'{known} If asked what is on, you would say: "{whats_on}"'


def dated_memory(text: str, day: date, said: bool) -> str:
    return f"{text} ({'they said' if said else 'their carer noted'} on {day.day} {day:%B %Y})"


def shown_day(now: datetime) -> str:
    return f"{now:%A} {part_of_day(now) if now.hour >= 5 else 'before dawn'}"


def label(kind: str, text: str, dose: str) -> str:
    """Return a reminder's few words for the screen, which never name a dose."""
    words = text.removeprefix("to ").removeprefix("that ").removeprefix("about ")
    words = "a reminder" if dose else words or ("check-in" if kind == "check_in" else "timer")
    return words[0].upper() + words[1:]


def reminder_note(time: str, label: str, asks_if_done: bool = False) -> str:
    return f"{time}: {'Have you done this? ' * asks_if_done}{label}"


def dose_note(time: str, dose: str, sender: str) -> str:
    return f"{time}{f', from {sender}' * bool(sender)}: Have you taken {dose}?"


def message_note(text: str, sender: str) -> str:
    return f"From {sender}: " * bool(sender) + text
