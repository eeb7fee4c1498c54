"""A resident's day in words: spoken, in the LLM's prompt, and on the resting screen."""

from datetime import date, datetime, timedelta

from companion_tools.language.english import day_lines
from companion_tools.language.english.medicines import to_be_taken
from companion_tools.speech.text import drawable
from companion_tools.store.agenda import Entry
from companion_tools.store.homes import Home
from companion_tools.store.schedules import is_quiet

_MOST_SPOKEN = 6


def _ahead(home: Home, now: datetime, day: date) -> list[tuple[datetime, Entry]]:
    """A message is not given away before its time."""
    timed = ((entry.on(day, home.zone), entry) for entry in home.agenda if entry.kind != "message")
    found = [(at, entry) for at, entry in timed if at and at > now]
    kept = [(at, e) for at, e in found if e.kind != "check_in" or not is_quiet(home, at.time())]
    return sorted(kept, key=lambda pair: pair[0])


def in_words(home: Home, now: datetime, day: date) -> str:
    today, ahead, said = now.date(), _ahead(home, now, day), []
    name = {0: "the rest of today", 1: "tomorrow"}.get(
        (day - today).days, day_lines.spoken_date(day)
    )
    for at, entry in ahead[:_MOST_SPOKEN]:
        what = "I will check in with you" if entry.kind == "check_in" else "you have a timer"
        what = "I will remind you" if entry.text else what
        said.append(day_lines.with_subject(f"At {day_lines.spoken_time(at)}, {what}", entry.text))
    if ahead[_MOST_SPOKEN:]:
        said.append(f"There are {len(ahead) - _MOST_SPOKEN} more after that.")
    said.insert(
        0, f"This is what I have for {name}." if said else f"I have no reminders for {name}."
    )
    messages = [e for e in home.agenda if e.kind == "message" and e.due_at <= now and day == today]
    for entry in messages[-2:]:
        at, sender = (
            entry.due_at.astimezone(home.zone),
            f" from {entry.sender}" * bool(entry.sender),
        )
        if at.date() == today or not entry.ended:
            when = "earlier today" if at.date() == today else f"on {at:%A}"
            said.append(f"You had a message{sender} {when}: {day_lines.ended(entry.text)}")
    return " ".join(said)


def facts(home: Home, now: datetime) -> str:
    """For the LLM, which would otherwise invent them."""
    today = f"{day_lines.spoken_date(now.date())} {now.year}"
    known = f"It is {today}, {day_lines.spoken_time(now)}."
    return f'{known} If asked what is on, you would say: "{in_words(home, now, now.date())}"'


def note(entry: Entry, now: datetime) -> str:
    """What stays on the screen. It may be read many times, so it never says to take a medicine."""
    if entry.kind == "message":
        return drawable(entry.text)
    thing = to_be_taken(entry.text)
    what = f"Have you taken {thing}?" if thing else _label(entry)
    return drawable(
        f"{day_lines.shown_time(entry.due_at.astimezone(now.tzinfo), now.date())}: {what}"
    )


def _label(entry: Entry) -> str:
    if to_be_taken(entry.text):
        return "A reminder"
    words = entry.text.removeprefix("to ").removeprefix("that ").removeprefix("about ")
    return words[:1].upper() + words[1:] or ("Check-in" if entry.kind == "check_in" else "Timer")


def clock_face(home: Home, now: datetime) -> list[str]:
    """The day, the time and what comes next; or nothing, if the screen is to be dark."""
    if not home.day_clock or is_quiet(home, now.time()):
        return []
    today = now.date()
    coming = [*_ahead(home, now, today), *_ahead(home, now, today + timedelta(1))][:1]
    following = [f"{day_lines.shown_time(at, today)}: {_label(entry)}" for at, entry in coming]
    day = f"{now:%A} {day_lines.part_of_day(now) if now.hour >= 5 else 'before dawn'}"
    return [day, day_lines.clock(now), drawable("".join(following))]
