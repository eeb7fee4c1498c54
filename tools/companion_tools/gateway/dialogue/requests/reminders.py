"""Listing a resident's reminders, and cancelling them."""

from collections.abc import Sequence
from functools import partial

from companion_tools.gateway import records
from companion_tools.gateway.dialogue import day
from companion_tools.gateway.dialogue.question import Answer, Asked, Question
from companion_tools.language.english import assent, day_lines, reminding, spoken_times
from companion_tools.language.english.help_lines import NO, YES
from companion_tools.language.english.words import plain
from companion_tools.store.agenda import OWN, Entry

_NONE = "You have no reminders."
_PAUSED = "Your reminders are paused just now. Please ask your carer."
_NONE_OF_HERS = "You have no reminders of your own. Please ask your carer to change any others."
_MOST_SPOKEN = 6


async def listing(asked: Asked) -> Answer:
    if not await asked.room.refresh():
        return Answer(day_lines.NOT_NOW)
    home, reminders = asked.room.home, (e for e in asked.room.start.agenda if not e.plan)
    own = [e for e in reminders if day.will_sound(home, e, e.due_at.astimezone(home.zone))]
    if not own:
        paused = any(
            e.state == "waiting" and e.kind.endswith("reminder") for e in asked.room.start.agenda
        )
        return Answer(_PAUSED if paused else _NONE)
    count = f"{len(own)} reminders" if own[1:] else "one reminder"
    first = f" These are the next {_MOST_SPOKEN}." * (len(own) > _MOST_SPOKEN)
    each = (day_lines.sentence(_described(entry, asked)) for entry in own[:_MOST_SPOKEN])
    return Answer(f"You have {count}.{first} {' '.join(each)}")


async def cancel(asked: Asked) -> Answer:
    """It asks first, since nobody would notice that the wrong one had gone."""
    if not await asked.room.refresh():
        return Answer(day_lines.NOT_NOW)
    if not (own := _own(asked)):
        carers = any(entry.kind == "care_reminder" for entry in asked.room.start.agenda)
        return Answer(_NONE_OF_HERS if carers else _NONE)
    when, rest = spoken_times.read(spoken_times.digits(asked.text), asked.now.date())
    fits = [_fit(entry, when, reminding.key_words(rest), asked) for entry in own]
    if own[1:] and not max(fits) and reminding.EVERY_ONE.search(plain(asked.text)):
        question = Question(partial(_take_answer, own, []), "Cancel them all?", (YES, NO))
        return Answer(f"Shall I cancel all {len(own)} of your reminders?", question)
    return _offer([entry for entry, fit in zip(own, fits, strict=True) if fit == max(fits)], asked)


def _own(asked: Asked) -> list[Entry]:
    """Return the latest occurrence of each reminder that she has set."""
    own = (entry for entry in asked.room.start.agenda if entry.kind in OWN)
    return sorted({entry.key: entry for entry in own}.values(), key=lambda entry: entry.due_at)


def _fit(entry: Entry, when: spoken_times.When, said: set[str], asked: Asked) -> int:
    due = entry.due_at.astimezone(asked.now.tzinfo)
    same_time = when.clock and (when.clock.hour % 12, when.clock.minute) == (
        due.hour % 12,
        due.minute,
    )
    same_day = when.day == due.date() or {when.weekday, *when.every} & {due.weekday(), *entry.days}
    words = reminding.key_words(f"{entry.text} {'timer alarm' * (entry.kind == 'timer')}")
    return len(words & said) + bool(same_time) + bool(same_day)


def _described(entry: Entry, asked: Asked) -> str:
    due = entry.due_at.astimezone(asked.now.tzinfo)
    when = day_lines.spoken_when(due, asked.now.date(), entry.days if entry.weeks == 1 else ())
    return f"{when}, {day.subject(entry) or 'a timer'}"


def _offer(likely: Sequence[Entry], asked: Asked) -> Answer:
    question = Question(partial(_take_answer, likely[:1], likely[1:]), "Cancel it?", (YES, NO))
    return Answer(f"You have one {_described(likely[0], asked)}. Shall I cancel it?", question)


async def _take_answer(offered: Sequence[Entry], others: Sequence[Entry], asked: Asked) -> Answer:
    if assent.is_go_ahead(asked.text, also="cancel (?:it|that|them(?: all)?)"):
        for entry in offered:
            asked.services.journal.write(records.reminder_cancelled, series=entry.key)
        return Answer(f"I have cancelled {'them' if offered[1:] else 'it'}.")
    if others and assent.is_no(asked.text):
        return _offer(others, asked)
    return Answer("All right. I have not cancelled anything.")
