"""A resident's day in words: spoken, in the LLM's prompt, and on the idle screen."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

from companion_tools.language.en import day_lines
from companion_tools.language.en.day_lines import NOT_YET, OK
from companion_tools.language.en.help_lines import YES
from companion_tools.language.en.screen_text import drawable
from companion_tools.language.moments import Due
from companion_tools.store.agenda import Entry, days_from, repeats
from companion_tools.store.profiles import ResidentProfile, is_quiet

_MAX_SPOKEN = 6
_USUAL_DAY = time(8), time(21)
_MINUTE = timedelta(minutes=1)
_LONGEST = timedelta(days=31)  # that is read out at once


def will_sound(profile: ResidentProfile, entry: Entry, at: datetime) -> bool:
    """Return whether an entry will be spoken at that time. A message is not given away early."""
    at = at.astimezone(profile.zone)
    away = entry.away == "skip" and profile.away_until and at.date() <= profile.away_until
    quiet = entry.quiet == "skip" and is_quiet(profile, at.time())
    held = entry.dose and profile.doses_held_at
    coming = entry.state == "waiting" or (entry.state == "due" and not entry.plan)
    return coming and entry.kind != "message" and not (away or quiet or held)


def subject(entry: Entry) -> str:
    """Return what a reminder is for. A dose is only named, if a carer's or already invited."""
    hidden = entry.dose and (entry.kind == "care_reminder" or entry.invited)
    return day_lines.ABOUT.format(entry.dose) if hidden else entry.text


def fields(due: Due) -> dict[str, object]:
    """Return a reminder's time and repeats as JSON fields, for the journal."""
    return due._asdict() | {
        "due_at": due.at.timestamp(),
        "at": due.at.time().isoformat(),
        "days": list(due.days),
        "last_day": due.last_day and due.last_day.isoformat(),
    }


def on(entry: Entry, day: date, now: datetime) -> datetime | None:
    """Return an entry's time on the given day, or None if it does not fall on that day."""
    due = entry.next_at.astimezone(now.tzinfo)
    goes_on = entry.state == "waiting" and repeats(entry) and day > due.date()
    if goes_on and next(days_from(entry, day), None) == day:
        return datetime.combine(day, entry.at, now.tzinfo)
    return due if due.date() == day else None


def in_words(
    profile: ResidentProfile, agenda: Sequence[Entry], now: datetime, day: date, last: date | None
) -> str:
    """Return what is on that day, or from then to `last`. What repeats is said once."""
    today, last = now.date(), min(max(last or day, day), day + _LONGEST)
    ahead: list[tuple[datetime, Entry, bool]] = []
    for entry in agenda:
        times = (on(entry, day + timedelta(n), now) for n in range((last - day).days + 1))
        if coming := [at for at in times if at and at > now and will_sound(profile, entry, at)]:
            ahead.append((coming[0], entry, len(coming) > 1))
    ahead.sort(key=lambda one: (one[2], one[0]))
    said = [day_lines.opening_of_list(day, last, today, any_at_all=bool(ahead))]
    for at, entry, again in ahead[:_MAX_SPOKEN]:
        repeat = (entry.days, entry.weeks, entry.months, entry.last_day) if again else ()
        when = day_lines.spoken_when(at, now, *repeat) if last > day else at
        said.append(day_lines.item_of_list(when, entry.kind, entry.text, subject(entry)))
    if ahead[_MAX_SPOKEN:]:
        said.append(day_lines.MORE.format(len(ahead) - _MAX_SPOKEN))
    messages = [e for e in agenda if e.kind == "message" and e.due_at <= now and day == today]
    for entry in messages[-2:]:
        if entry.due_at.astimezone(profile.zone).date() == today or entry.state != "answered":
            said.append(message(entry, now))
    return " ".join(said)


def message(entry: Entry, now: datetime) -> str:
    at = entry.due_at.astimezone(now.tzinfo)
    return day_lines.past_message(entry.text, entry.sender, entry.dose, at, now.date())


def note(entry: Entry, now: datetime) -> str:
    """Return what stays on the screen. It may be read many times, so it never invites a dose."""
    shown = day_lines.shown_time(entry.due_at.astimezone(now.tzinfo), now.date())
    sender = entry.sender if entry.kind == "message" else ""
    if entry.dose:
        return drawable(day_lines.dose_note(shown, entry.dose, sender))
    if entry.kind == "message":
        return drawable(day_lines.message_note(entry.text, sender))
    label = day_lines.label(entry.kind, entry.text, entry.dose)
    return drawable(day_lines.reminder_note(shown, label, asks_if_done=entry.asks == "done"))


def choices(entry: Entry) -> tuple[str, ...]:
    """Return the answers that can be touched under a note."""
    return (YES, NOT_YET) if entry.dose or entry.asks in ("tablets", "done") else (OK,)


def daytime(profile: ResidentProfile, now: datetime) -> tuple[int, int]:
    """Return when her day begins and ends, in minutes after midnight UTC. `now` is on her clock.

    It is the time outside her quiet hours, or else an ordinary waking day.
    """
    begins, ends = profile.quiet_until, profile.quiet_from
    if begins is None or ends is None or begins == ends:
        begins, ends = _USUAL_DAY
    ahead = (now.utcoffset() or timedelta(0)) // _MINUTE
    return _minute_of_day(begins, ahead), _minute_of_day(ends, ahead)


def _minute_of_day(clock: time, ahead: int) -> int:
    return (clock.hour * 60 + clock.minute - ahead) % (24 * 60)


def clock_face(profile: ResidentProfile, now: datetime) -> list[str]:
    """Return the day, the time and what comes next; or nothing, if the screen is to be dark."""
    if not profile.day_clock or is_quiet(profile, now.time()):
        return []
    following, entry = "", profile.coming
    at = entry.due_at.astimezone(profile.zone) if entry else now
    if entry and will_sound(profile, entry, at) and (at.date() - now.date()).days <= 1:
        label = day_lines.label(entry.kind, entry.text, entry.dose)
        following = day_lines.reminder_note(day_lines.shown_time(at, now.date()), label)
    return [day_lines.shown_day(now), day_lines.clock(now), drawable(following)]
