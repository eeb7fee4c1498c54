"""Moving, snoozing, pausing and rewording a resident's own reminders, alarms and timers."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import partial

from companion_tools.care.agenda.items import MAX_SNOOZE
from companion_tools.care.agenda.scheduling import MAX_DAYS_AWAY
from companion_tools.care.agenda.spoken_messages import MAX_TEXT
from companion_tools.gateway import records
from companion_tools.gateway.dialogue import day
from companion_tools.gateway.dialogue.question import Asked, Question, SkillReply, yes_or_no
from companion_tools.gateway.dialogue.skills import reminders
from companion_tools.language import moments
from companion_tools.language.en import changing, day_lines, lines, reminding, spoken_times, yes_no
from companion_tools.language.en import reminder_lines as says
from companion_tools.language.en.changing import Change, Which
from companion_tools.language.en.medicines import to_be_taken
from companion_tools.language.en.spoken_times import When
from companion_tools.language.moments import Due
from companion_tools.store.agenda import LATE_ANSWER, OWN, Entry, repeats


async def answer(asked: Asked) -> SkillReply:
    if not await asked.session.refresh():
        return SkillReply(day_lines.NOT_NOW)
    wanted, agenda = changing.change(asked.text, asked.now), asked.agenda
    if done := next((entry for entry in agenda if entry.changed_in == asked.key), None):
        return await _read_back(done, asked)  # the turn has come again, at another gateway
    if wanted.how == "snooze":
        until = When(after=wanted.by) if wanted.by else wanted.to
        if sounded := reminders.meant(wanted.which, [e for e in agenda if e.has_sounded], asked):
            return await snooze(sounded[-1], until, asked)
        if not (wanted.which.named or wanted.which.when.clock or wanted.which.noun == "timer"):
            return SkillReply(says.NOTHING_SOUNDED)
    own = reminders.hers_meant(wanted.which, asked)
    if wanted.how == "resume":
        own = [entry for entry in own if entry.state == "paused" or entry.skipped] or own
    if not own:
        return SkillReply(reminders.none_like(wanted.which, asked))
    if own[1:] or (wanted.which.named and wanted.which.words - reminders.key_words(own[0])):
        return _offer(own, wanted, asked)
    return await _apply(own[0], wanted, asked)


def _offer(likely: Sequence[Entry], wanted: Change, asked: Asked) -> SkillReply:
    question = yes_or_no(partial(_take_choice, likely, wanted), says.THIS_ONE_TITLE)
    return SkillReply(f"{reminders.offered(likely[0], asked)} {says.IS_THAT_IT}", question)


async def _take_choice(likely: Sequence[Entry], wanted: Change, asked: Asked) -> SkillReply | None:
    if yes_no.is_go_ahead(asked.text, also=says.YES_TO_THAT_ONE):
        return await _apply_afresh(likely[0].key, wanted, asked)
    if yes_no.is_no(asked.text) and likely[1:]:
        return _offer(likely[1:], wanted, asked)
    return None if asked.heard.intent else SkillReply(says.UNCHANGED)


async def _apply_afresh(key: str | None, wanted: Change, asked: Asked) -> SkillReply:
    if not await asked.session.refresh():
        return SkillReply(day_lines.NOT_NOW)
    entry = next((entry for entry in reminders.own(asked) if entry.key == key), None)
    if entry and entry.changed_in == asked.key:
        return await _read_back(entry, asked)
    return await _apply(entry, wanted, asked) if entry else SkillReply(says.GONE)


async def snooze(entry: Entry, until: When, asked: Asked, goodbye: bool = False) -> SkillReply:
    """Have a reminder that has sounded come again. A dose then only asks whether it was taken."""
    now, session = asked.now, asked.session
    due = moments.decide(until, now)
    # A carer's is put off only so far from its time, so that silence is still followed up.
    limit = entry.due_at + LATE_ANSWER if entry.kind == "care_reminder" else now + MAX_SNOOZE
    if entry.dose and reminders.doses_held(asked):
        return SkillReply(day_lines.NO_DOSES)
    if entry.taken_at:
        return SkillReply(says.ALREADY_DONE)
    if entry.kind in OWN and not repeats(entry) and (not due or due.at > limit):
        return await _apply_afresh(entry.key, Change(to=until), asked)
    if not due:
        question = Question(partial(_take_minutes, entry, goodbye), says.HOW_MANY_MINUTES)
        return SkillReply(f"{says.NOT_FOLLOWED} {question.title}", question)
    if due.at > limit:
        return SkillReply(says.TOO_FAR_OFF)
    if not await session.refresh():
        return SkillReply(day_lines.NOT_NOW)
    asked.session.journal.write(
        records.snoozed, occurrence_id=entry.id, at=now.timestamp(), until=due.at.timestamp()
    )
    return SkillReply(says.snoozed(until.after or due.at, entry.text, entry.dose), goodbye=goodbye)


async def _take_minutes(entry: Entry, goodbye: bool, asked: Asked) -> SkillReply | None:
    minutes = reminding.bare_number(asked.text)
    until = changing.only_a_time(spoken_times.digits(asked.text), asked.now)
    until = When(after=timedelta(minutes=minutes)) if minutes else until
    return await snooze(entry, until, asked, goodbye) if until else None


async def _apply(entry: Entry, wanted: Change, asked: Asked) -> SkillReply:
    """Make the change to one of her own reminders, and say how it then stands."""
    if to_be_taken(wanted.subject or entry.text) and reminders.doses_held(asked):
        return SkillReply(day_lines.NO_DOSES)
    if wanted.which.when.unsure_day and repeats(entry) and wanted.how != "pause":
        return SkillReply(says.WHICH_DAY)
    if wanted.how == "reword":
        if len(wanted.subject) > MAX_TEXT:
            return SkillReply(says.TOO_LONG_TO_CHANGE)
        return await _write(entry, asked, text=wanted.subject)
    if wanted.how == "pause" and repeats(entry):
        return await _leave_out(entry, wanted, asked)
    wanted = _spelt_out(entry, wanted, asked.text)
    if wanted.how == "resume" and repeats(entry):
        return await _bring_back(entry, asked)
    if entry.has_sounded and wanted.by and wanted.by > timedelta(0):
        return await snooze(entry, When(after=wanted.by), asked)
    counts_down = entry.length_s and not entry.times_spoken
    if counts_down and (wanted.by or wanted.how in ("pause", "resume")):
        return await _change_time_left(entry, wanted, asked)
    if wanted.how == "resume":  # it was not paused
        return await _read_back(entry, asked)
    return await _move(entry, wanted, asked)


def _spelt_out(entry: Entry, wanted: Change, heard: str) -> Change:
    """Return what "restart", "snooze" or a bare number means for this reminder."""
    if wanted.how == "restart" and entry.length_s and entry.state != "paused":
        return wanted._replace(to=When(after=timedelta(seconds=entry.length_s)))
    if wanted.how == "restart":
        return wanted._replace(how="resume")
    if entry.length_s and not wanted.by and (number := reminding.bare_number(heard)):
        in_hours = entry.length_s % 3600 == 0 and number < 10  # "No, fifteen", of fifty minutes
        wanted = wanted._replace(to=When(after=timedelta(minutes=number * (60 if in_hours else 1))))
    if wanted.how == "snooze" and wanted.to.after:
        return wanted._replace(by=wanted.to.after)
    return wanted


async def _change_time_left(entry: Entry, wanted: Change, asked: Asked) -> SkillReply:
    """Lengthen, shorten, pause or resume a timer."""
    left = entry.left(asked.now) + (wanted.by or timedelta(0))
    if left <= timedelta(0):
        return SkillReply(f"{reminders.time_left(entry, asked)} {says.NOT_CHANGED}")
    pauses = wanted.how == "pause" or (entry.state == "paused" and wanted.how != "resume")
    due_at = moments.later(asked.now, left).timestamp()
    return await _write(entry, asked, due_at=due_at, paused_at=asked.now.timestamp() * pauses)


async def _move(entry: Entry, wanted: Change, asked: Asked) -> SkillReply:
    """Give a reminder a new time or day. Whatever she did not mention stays as it was."""
    now, at = asked.now, entry.next_at.astimezone(asked.now.tzinfo)
    if wanted.by:
        moved = moments.later(at, wanted.by)
        new_day = None if repeats(entry) else moved.date()
        wanted = wanted._replace(to=moments.as_said(moved, new_day))
    if (to := wanted.to).odd_repeat:
        return SkillReply(day_lines.ODD_REPEAT)
    if to.clock and set() < set(to.every) < set(entry.days):  # "to ten at weekends"
        return SkillReply(says.ONE_TIME)
    if entry.weeks and len(entry.days) == 1 and to.weekday is not None and not to.repeats:
        to = replace(to, weekday=None, every=(to.weekday,))
    if to.clock and not to.half:
        to = replace(to, half=moments.nearest_half(to.clock, at.time()))
    that_day = reminders.one_day(entry, wanted.which.when, now)
    # "Tomorrow's alarm" is one day of it, and so is "eight o'clock tomorrow".
    once = repeats(entry) and not to.repeats and bool(that_day or to.has_day or to.after)
    old = moments.as_said(at, that_day or at.date())
    if repeats(entry) and not once:
        later = entry.first_day > now.date() or entry.weeks > 1 or entry.months
        old = replace(old, day=at.date() if later else None, until=entry.last_day)
        if not to.repeats:
            old = replace(old, every=tuple(entry.days), weeks=entry.weeks, months=entry.months)
    due = moments.decide(to.over(old), now)
    if not due and old.day == now.date() and to.clock and not (to.has_day or once or wanted.by):
        due = moments.decide(wanted.to, now, entry.kind == "timer")  # that time has passed today
    if not due or to == When():
        sure, take = to != When() and not to.unsure, partial(_take_time, entry.key, wanted)
        words = f"{says.NOT_THEN} {says.WHEN_INSTEAD}" if sure else says.WHEN_INSTEAD
        return SkillReply(words, Question(take, says.WHEN_INSTEAD_TITLE))
    if once:
        skipped = that_day or reminders.one_day(entry, to, now) or at.date()
        return await _move_one_day(entry, skipped, due, asked)
    if entry.dose and due.at.date() != at.date() and _is_one_day_of_another(entry, asked):
        return SkillReply(says.NOT_TWICE)
    length_s = round(to.after.total_seconds()) if to.after else None
    return await _write(entry, asked, length_s=length_s, **day.fields(due))


async def _move_one_day(entry: Entry, skipped: date, due: Due, asked: Asked) -> SkillReply:
    """Put a reminder that sounds once in the place of one day of a repeating one."""
    its = (e for e in asked.agenda if e.key == entry.key and e.state == "waiting")
    coming = next(its, entry).due_at.astimezone(asked.now.tzinfo).date()
    if entry.dose and not (due.at.date() == skipped >= coming):
        return SkillReply(says.NOT_TWICE)
    reminders.skip(entry, skipped, skipped, asked)
    whose = {"resident_id": asked.profile.resident_id, "kind": entry.kind, "text": entry.text}
    asked.session.journal.write(records.reminder, series=asked.key, **whose, **day.fields(due))
    words = says.JUST_THIS_ONCE.format(day_lines.spoken_when(due.at, asked.now))
    return SkillReply(words, Question(partial(take_correction, asked.key)))


def _is_one_day_of_another(entry: Entry, asked: Asked) -> bool:
    its_day = entry.due_at.astimezone(asked.now.tzinfo).date().isoformat()
    return any(e.text == entry.text and its_day in e.skipped for e in reminders.own(asked))


async def _leave_out(entry: Entry, wanted: Change, asked: Asked) -> SkillReply:
    """Pause a repeating reminder. It always has a day on which it comes back."""
    to, today = wanted.to, asked.now.date()
    first = last = to.day or reminders.one_day(entry, to, asked.now)
    if to.lasts or to.until:
        first = first or today
        # "Until Monday" has it back on Monday, and "this week" includes Sunday.
        last = first + to.lasts - timedelta(1) if to.lasts else to.until
        last = last and last - timedelta(not (to.day or to.lasts))
    if not (first and last and 0 <= (last - first).days <= MAX_DAYS_AWAY):
        take = partial(_take_time, entry.key, wanted)
        return SkillReply(says.PAUSE_UNTIL, Question(take, says.PAUSE_UNTIL_TITLE))
    reminders.skip(entry, first, last, asked)
    return await _read_back(entry, asked)


async def _bring_back(entry: Entry, asked: Asked) -> SkillReply:
    """Resume a repeating reminder. A dose stays off a day that another may have taken over."""
    alike = (e for e in reminders.own(asked) if e.text == entry.text and not repeats(e))
    moved = {asked.now.date(), *(e.due_at.astimezone(asked.now.tzinfo).date() for e in alike)}
    kept = [one for one in entry.skipped if entry.dose and date.fromisoformat(one) in moved]
    return await _write(entry, asked, skipped=kept)


async def _take_time(key: str | None, wanted: Change, asked: Asked) -> SkillReply | None:
    to = spoken_times.read(spoken_times.digits(asked.text), asked.now)[0]
    if to == When():
        return None if asked.heard.intent else SkillReply(says.UNCHANGED)
    if wanted.how == "pause" and not (to.until or to.lasts):
        to = When(until=moments.day_of(to, asked.now.date()))
    elif wanted.how != "pause" and wanted.to.unsure:
        to = to.over(wanted.to)
    return await _apply_afresh(key, wanted._replace(to=to, by=None), asked)


async def _write(entry: Entry, asked: Asked, **changes: object) -> SkillReply:
    reminders.edit(entry, asked, **changes)
    return await _read_back(entry, asked)


async def _read_back(changed: Entry, asked: Asked) -> SkillReply:
    """Say how a reminder now stands in the agenda, which may differ from what she asked."""
    if not await asked.session.refresh():
        return SkillReply(says.MAYBE_UNCHANGED)
    coming = (e for e in reminders.own(asked) if e.state in ("waiting", "paused"))
    if not (entry := next((e for e in coming if e.key == changed.key), None)):
        return SkillReply(says.NO_TIME_LEFT)
    if entry.length_s and not entry.invited:
        words = reminders.time_left(entry, asked)
    else:
        when = reminders.when(entry, asked)
        words = says.changed_to(when, day.subject(entry), entry.text, only_asks=entry.invited)
    return SkillReply(words, Question(partial(take_correction, entry.key)))


async def take_correction(key: str | None, asked: Asked) -> SkillReply | None:
    """Change the reminder that was just read back, at words such as "No, at five"."""
    if wanted := changing.correction(asked.text, asked.now):
        # The old time that she names is its own.
        return await _apply_afresh(key, wanted._replace(which=Which()), asked)
    return SkillReply(lines.WELCOME) if yes_no.is_noted(asked.text) else None
