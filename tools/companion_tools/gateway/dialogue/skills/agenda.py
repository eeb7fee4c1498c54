"""Saying the time and the date, what is on in a day or a week, and when something named is."""

from companion_tools.gateway.dialogue import day
from companion_tools.gateway.dialogue.question import Asked, SkillReply
from companion_tools.gateway.dialogue.skills import reminders
from companion_tools.language import moments
from companion_tools.language.en import changing, day_lines
from companion_tools.language.en import skill_lines as says
from companion_tools.language.en.spoken_times import When

_MAX_SPOKEN = 3


async def the_time(asked: Asked) -> SkillReply:
    return SkillReply(says.the_time(asked.text, asked.now))


async def the_date(asked: Asked) -> SkillReply:
    return SkillReply(says.the_date(asked.text, asked.now))


async def answer(asked: Asked) -> SkillReply:
    if not await asked.session.refresh():
        return SkillReply(day_lines.NOT_NOW)
    profile, agenda, now = asked.profile, asked.agenda, asked.now
    which = changing.which(asked.text, now)
    first = moments.day_of(which.when, now.date())
    if which.noun in ("timer", "alarm"):
        return await reminders.listing(asked)
    if which.words and not first and (found := _named(which, asked)):
        return SkillReply(found)
    if which.named and not first:
        return SkillReply(says.NOT_NOTED)
    if which.when.unsure_day and not (first or which.when.until or which.when.lasts):
        return SkillReply(says.WHICH_DAY)
    if (first := first or now.date()) < now.date():
        return SkillReply(says.PAST)
    last = first + which.when.lasts if which.when.lasts else which.when.until
    return SkillReply(day.in_words(profile, agenda, now, first, last))


def _named(which: changing.Which, asked: Asked) -> str:
    """Return the words that list the reminders and messages about the thing that she names."""
    profile, now = asked.profile, asked.now
    known = (
        entry
        for entry in asked.agenda
        if day.will_sound(profile, entry, entry.next_at)
        or (entry.kind == "message" and entry.due_at <= now)
    )
    said = []
    for entry in reminders.meant(which._replace(when=When(), named=True), known, asked):
        if entry.kind == "message":
            said.append(day.message(entry, now))
        else:
            said.append(says.coming(reminders.when(entry, asked), day.subject(entry), entry.plan))
    return " ".join(said[:_MAX_SPOKEN])
