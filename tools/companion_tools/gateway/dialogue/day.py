"""A resident's day in words: spoken, in the LLM's prompt, and on the resting screen."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

from companion_tools.language.en import day_lines
from companion_tools.language.en.day_lines import NOT_YET, OK
from companion_tools.language.en.help_lines import YES
from companion_tools.language.en.screen_text import drawable
from companion_tools.language.moments import Due
from companion_tools.store.agenda import Entry, days_from, repeats
from companion_tools.store.profiles import ResidentProfile, is_quiet

_MOST_SPOKEN = 6
_LONGEST = timedelta(days=31)  # that is read out at once


def will_sound(profile: ResidentProfile, entry: Entry, at: datetime) -> bool:
    """Return whether its policy lets it be spoken then. A message is not given away early."""
    at = at.astimezone(profile.zone)
    away = entry.away == "skip" and profile.away_until and at.date() <= profile.away_until
    quiet = entry.quiet == "skip" and is_quiet(profile, at.time())
    held = entry.dose and profile.doses_held_at
    coming = entry.state == "waiting" or (entry.state == "due" and not entry.plan)
    return coming and entry.kind != "message" and not (away or quiet or held)


def subject(entry: Entry) -> str:
    """Return what a reminder is for. Words that invite a dose are not a carer's, nor said again."""
    hidden = entry.dose and (entry.kind == "care_reminder" or entry.invited)
    return f"about {entry.dose}" if hidden else entry.text


def fields(due: Due) -> dict[str, object]:
    """Return when a reminder of her own is, as the journal takes it."""
    return due._asdict() | {
        "due_at": due.at.timestamp(),
        "at": due.at.time().isoformat(),
        "days": list(due.days),
        "last_day": due.last_day and due.last_day.isoformat(),
    }


def on(entry: Entry, day: date, now: datetime) -> datetime | None:
    """Return its time on that day, if it has one."""
    due = entry.next_at.astimezone(now.tzinfo)
    goes_on = entry.state == "waiting" and repeats(entry) and day > due.date()
    if goes_on and next(days_from(entry, day), None) == day:
        return datetime.combine(day, entry.at, now.tzinfo)
    return due if due.date() == day else None


def in_words(
    profile: ResidentProfile,
    agenda: Sequence[Entry],
    now: datetime,
    day: date,
    last: date | None = None,
) -> str:
    """Return what is on that day, or from then to `last`. What repeats is said once."""
    today, said, last = now.date(), [], min(max(last or day, day), day + _LONGEST)
    ahead: list[tuple[datetime, Entry, bool]] = []
    for entry in agenda:
        times = (on(entry, day + timedelta(n), now) for n in range((last - day).days + 1))
        if coming := [at for at in times if at and at > now and will_sound(profile, entry, at)]:
            ahead.append((coming[0], entry, len(coming) > 1))
    ahead.sort(key=lambda one: (one[2], one[0]))
    name = {0: "the rest of today", 1: "tomorrow"}.get(
        (day - today).days, day_lines.spoken_date(day)
    )
    name += f", up to {day_lines.spoken_date(last)}" * (last > day)
    for at, entry, again in ahead[:_MOST_SPOKEN]:
        what = "I will check in with you" if entry.kind == "check_in" else "you have a timer"
        what = "I will remind you" if entry.text else what
        repeat = (entry.days, entry.weeks, entry.months, entry.last_day) if again else ()
        time = day_lines.spoken_when(at, now, *repeat).removesuffix(",")
        time = time[0].upper() + time[1:] if last > day else f"At {day_lines.spoken_time(at)}"
        said.append(day_lines.with_subject(f"{time}, {what}", subject(entry)))
    if ahead[_MOST_SPOKEN:]:
        said.append(f"There are {len(ahead) - _MOST_SPOKEN} more after that.")
    said.insert(
        0, f"This is what I have for {name}." if said else f"I have no reminders for {name}."
    )
    messages = [e for e in agenda if e.kind == "message" and e.due_at <= now and day == today]
    for entry in messages[-2:]:
        if entry.due_at.astimezone(profile.zone).date() == today or entry.state != "answered":
            said.append(message(entry, now))
    return " ".join(said)


def message(entry: Entry, now: datetime) -> str:
    at, sender = entry.due_at.astimezone(now.tzinfo), f" from {entry.sender}" * bool(entry.sender)
    when = "earlier today" if at.date() == now.date() else f"on {at:%A}"
    words = f", about {entry.dose}." if entry.dose else f": {day_lines.ended(entry.text)}"
    return f"You had a message{sender} {when}{words}"


def facts(profile: ResidentProfile, agenda: Sequence[Entry], now: datetime) -> str:
    """For the LLM, which would otherwise invent them."""
    today = f"{day_lines.spoken_date(now.date())} {now.year}"
    known = f"It is {today}, {day_lines.spoken_time(now)}."
    whats_on = in_words(profile, agenda, now, now.date())
    return f'{known} If asked what is on, you would say: "{whats_on}"'


def note(entry: Entry, now: datetime) -> str:
    """Return what stays on the screen. It may be read many times, so it never invites a dose."""
    time = day_lines.shown_time(entry.due_at.astimezone(now.tzinfo), now.date())
    sender = entry.sender if entry.kind == "message" else ""
    if entry.dose:
        return drawable(f"{time}{f', from {sender}' * bool(sender)}: Have you taken {entry.dose}?")
    if entry.kind == "message":
        return drawable(f"From {sender}: " * bool(sender) + entry.text)
    question = "Have you done this? " * (entry.asks == "done")
    return drawable(f"{time}: {question}{_label(entry)}")


def choices(entry: Entry) -> tuple[str, ...]:
    """Return the answers that can be touched under a note."""
    return (YES, NOT_YET) if entry.dose or entry.asks in ("tablets", "done") else (OK,)


def _label(entry: Entry) -> str:
    if entry.dose:
        return "A reminder"
    words = entry.text.removeprefix("to ").removeprefix("that ").removeprefix("about ")
    return words[:1].upper() + words[1:] or ("Check-in" if entry.kind == "check_in" else "Timer")


def clock_face(profile: ResidentProfile, now: datetime) -> list[str]:
    """The day, the time and what comes next; or nothing, if the screen is to be dark."""
    if not profile.day_clock or is_quiet(profile, now.time()):
        return []
    following, entry = "", profile.coming
    at = entry.due_at.astimezone(profile.zone) if entry else now
    if entry and will_sound(profile, entry, at) and (at.date() - now.date()).days <= 1:
        following = f"{day_lines.shown_time(at, now.date())}: {_label(entry)}"
    day = f"{now:%A} {day_lines.part_of_day(now) if now.hour >= 5 else 'before dawn'}"
    return [day, day_lines.clock(now), drawable(following)]
