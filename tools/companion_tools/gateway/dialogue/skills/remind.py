"""Setting a reminder or a timer: asking for what is missing, and reading it back."""

from dataclasses import replace
from datetime import timedelta
from functools import partial

from companion_tools.care.agenda.spoken_messages import MAX_OPEN, MAX_TEXT
from companion_tools.gateway import records
from companion_tools.gateway.dialogue import day
from companion_tools.gateway.dialogue.question import Asked, Question, SkillReply
from companion_tools.gateway.dialogue.skills import change, reminders
from companion_tools.language import moments
from companion_tools.language.en import changing, day_lines, reminding, spoken_times, yes_no
from companion_tools.language.en import reminder_lines as says
from companion_tools.language.en.medicines import to_be_taken
from companion_tools.language.en.reminding import ReminderRequest
from companion_tools.language.en.spoken_times import When


async def answer(asked: Asked) -> SkillReply:
    again = changing.is_again(asked.text, asked.now) and await asked.session.refresh()
    if again and any(entry.has_sounded for entry in asked.agenda):
        return await change.answer(asked)
    return await _arrange(reminding.request(asked.text, asked.now), asked)


async def change_or_set(asked: Asked) -> SkillReply:
    """Change a reminder, unless she says to set her timer or alarm and has none."""
    new = changing.as_new(asked.text, asked.now)
    if new and await asked.session.refresh() and not _has_one_to_change(asked):
        return await _arrange(new, asked)
    return await change.answer(asked)


def _has_one_to_change(asked: Asked) -> bool:
    wanted = changing.change(asked.text, asked.now)
    hers = {reminders.noun(entry) for entry in reminders.own(asked) if entry.key != asked.key}
    # "My tablet alarm" may be a reminder, and a carer's.
    named = changing.Which(words=wanted.which.words, named=True)
    others = [entry for entry in asked.agenda if entry.key != asked.key]
    is_new_time = wanted.how == "move" and not wanted.by
    is_named = any(reminders.meant(named, others, asked))
    return not is_new_time or wanted.which.noun in hers or is_named


async def _arrange(request: ReminderRequest, asked: Asked, misses: int = 0) -> SkillReply:
    """Set the reminder, or ask for what is missing. `misses` counts answers that gave no time."""
    if request.when.odd_repeat:
        return SkillReply(day_lines.ODD_REPEAT)
    if not (due := moments.decide(request.when, asked.now, request.to_wake)):
        question, kept = _question_about_time(request)
        take = partial(_take_time, request._replace(when=kept), misses)
        return SkillReply(question, Question(take, question.rpartition(". ")[2]))
    if len(request.subject) > MAX_TEXT or not (request.subject or request.timer):
        question = says.TOO_LONG if request.subject else says.ABOUT_WHAT
        about_what = Question(partial(_take_subject, request), says.ABOUT_WHAT_TITLE)
        return SkillReply(question, about_what)
    return await _set(request, due, asked)


def _question_about_time(request: ReminderRequest) -> tuple[str, When]:
    """Return what to ask, and as much of the time as still stands."""
    when = request.when
    if when.offset and not when.offset.seconds:  # some days before a day that may be unknown
        return says.WHEN, When()
    if when.unsure_day:
        return says.ON_WHICH_DAY, replace(when, after=None)
    question = says.FOR_HOW_LONG if request.counts_down else says.WHEN
    if when.clock and not when.unsure_clock:
        return f"{says.NOT_THEN} {question}", When()
    if when.has_day or when.half or when.clock or request.to_wake:
        return says.AT_WHAT_TIME, when
    return question, when


async def _take_time(request: ReminderRequest, misses: int, asked: Asked) -> SkillReply | None:
    more = reminding.request(asked.text, asked.now)
    if not more.subject:  # so it is all about the time, wherever that stands in it
        more = more._replace(when=spoken_times.read(spoken_times.digits(asked.text), asked.now)[0])
    if request.counts_down and (minutes := reminding.bare_number(asked.text)):
        more = more._replace(when=When(after=timedelta(minutes=minutes)))
    if more.when.said.keys() - {"unsure_day", "unsure_clock"}:
        when, subject = more.when.over(request.when), request.subject or more.subject
        return await _arrange(request._replace(when=when, subject=subject), asked)
    if yes_no.is_called_off(asked.text):
        return SkillReply(day_lines.NEVER_MIND)
    if asked.heard.intent:
        return None
    return SkillReply(says.GIVE_UP) if misses else await _arrange(request, asked, misses=1)


async def _take_subject(request: ReminderRequest, asked: Asked) -> SkillReply:
    if yes_no.is_called_off(asked.text) or asked.heard.intent == "goodbye":
        return SkillReply(day_lines.NEVER_MIND)
    if not (subject := reminding.subject_of(asked.text)):
        return SkillReply(says.GIVE_UP)
    return await _arrange(request._replace(subject=subject), asked)


async def _set(request: ReminderRequest, due: moments.Due, asked: Asked) -> SkillReply:
    when = request.when
    if not await asked.session.refresh():  # so it might not be delivered
        return SkillReply(says.CANNOT_KEEP)
    if reminders.doses_held(asked) and to_be_taken(request.subject):
        return SkillReply(day_lines.NO_DOSES)
    own = [entry for entry in reminders.own(asked) if entry.key != asked.key]
    if len(own) >= MAX_OPEN:
        return SkillReply(says.TOO_MANY.format(MAX_OPEN))
    if any((e.text, e.due_at, e.days) == (request.subject, due.at, list(due.days)) for e in own):
        return SkillReply(says.ALREADY_SET)
    asked.session.journal.write(
        records.reminder,
        resident_id=asked.profile.resident_id,
        series=asked.key,
        kind="timer" if request.timer else "reminder",
        text=request.subject,
        length_s=round(when.after.total_seconds()) if when.after else None,
        **day.fields(due),
    )
    time = day_lines.spoken_when(due.at, asked.now, *due[1:])
    said = says.set_for(when.after or time, request.subject, request.to_wake)
    return SkillReply(said, Question(partial(_take_correction, asked.key)))


async def _take_correction(series: str, asked: Asked) -> SkillReply | None:
    """Take a correction of a new reminder's read-back. A bare "No" cancels it."""
    if changing.correction(asked.text, asked.now) != changing.Change():
        return await change.take_correction(series, asked)
    asked.session.journal.write(records.reminder_cancelled, series=series)
    return SkillReply(says.CANCELLED_AT_ONCE)
