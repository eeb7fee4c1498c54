"""Setting a reminder or a timer: ask for what is missing, and read it back."""

from dataclasses import replace
from datetime import datetime
from functools import partial

from companion_tools.care.messages import MAX_OPEN, MAX_TEXT
from companion_tools.gateway import records
from companion_tools.gateway.dialogue.question import Answer, Asked, Question
from companion_tools.language import moments
from companion_tools.language.english import assent, day_lines, reminding
from companion_tools.language.english.medicines import to_be_taken
from companion_tools.language.english.reminding import Wish
from companion_tools.language.english.spoken_times import When
from companion_tools.store.agenda import OWN

_ODD_REPEAT = (
    "I am sorry, I have not set that. "
    "Please ask for one time at once: every day, or on the days that you name."
)
_TOO_MANY = f"I am sorry, I can keep only {MAX_OPEN} reminders. Please ask me to cancel one first."
_GIVE_UP = "I am sorry, I did not follow that, so I have not set a reminder."
_TOO_LONG = "That is too long for me to keep. What shall I remind you about, in a few words?"


async def answer(asked: Asked) -> Answer:
    if not asked.room.home.resident_id:
        return Answer(day_lines.NO_RESIDENT)
    return await _go_on(reminding.wish(asked.text, asked.now.date()), asked)


async def _go_on(wish: Wish, asked: Asked, misses: int = 0) -> Answer:
    if wish.when.odd_repeat:
        return Answer(_ODD_REPEAT)
    if not (due := moments.first(wish.when, asked.now, wish.to_wake)):
        question = (
            "For how long?" if wish.timer and not wish.to_wake else "When shall I remind you?"
        )
        if wish.when.clock:
            wish, question = wish._replace(when=When()), f"I cannot do it for then. {question}"
        elif wish.when != When() or wish.to_wake:
            question = "At what time?"
        title = question.rpartition(". ")[2]
        return Answer(question, Question(partial(_take_time, wish, misses), title))
    if len(wish.subject) > MAX_TEXT or not (wish.subject or wish.timer):
        question = _TOO_LONG if wish.subject else "What shall I remind you about?"
        return Answer(question, Question(partial(_take_subject, wish), "Remind you of what?"))
    return await _set(wish, due, asked)


async def _take_time(wish: Wish, misses: int, asked: Asked) -> Answer | None:
    more = reminding.wish(asked.text, asked.now.date())
    if more.when != When():
        merged = wish._replace(when=more.when.over(wish.when), subject=wish.subject or more.subject)
        return await _go_on(merged, asked)
    if assent.is_called_off(asked.text):
        return Answer(day_lines.NEVER_MIND)
    if asked.heard.intent:
        return None
    return Answer(_GIVE_UP) if misses else await _go_on(wish, asked, misses=1)


async def _take_subject(wish: Wish, asked: Asked) -> Answer:
    if assent.is_called_off(asked.text) or asked.heard.intent == "goodbye":
        return Answer(day_lines.NEVER_MIND)
    subject = reminding.subject_of(asked.text)
    return await _go_on(wish._replace(subject=subject), asked) if subject else Answer(_GIVE_UP)


async def _set(wish: Wish, due: datetime, asked: Asked) -> Answer:
    room, when = asked.room, wish.when
    if not await room.refresh():  # so it might not be delivered
        return Answer("I am sorry, I cannot keep a reminder just now. Please ask me again later.")
    if (room.start.doses_held or room.home.doses_held_at) and to_be_taken(wish.subject):
        return Answer(
            "I am sorry, I cannot remind you about medicine just now. Please ask the staff."
        )
    own = [entry for entry in room.start.agenda if entry.kind in OWN and entry.key != asked.key]
    if len({entry.key for entry in own}) >= MAX_OPEN:
        return Answer(_TOO_MANY)
    days = when.every or (due.weekday(),) * when.weekly
    if any((e.text, e.due_at, e.days) == (wish.subject, due, list(days)) for e in own):
        return Answer("You have asked me for that one already, and I still have it.")
    asked.services.journal.write(
        records.reminder,
        resident_id=room.home.resident_id,
        series=asked.key,
        kind="timer" if wish.timer else "reminder",
        text=wish.subject,
        due_at=due.timestamp(),
        days=list(days),
    )
    if when.after:
        time = f"in {day_lines.spoken_length(when.after)}"
    else:
        time = day_lines.spoken_when(due, asked.now.date(), days)
    verb = "remind" if wish.subject else "wake" if wish.to_wake else "tell"
    said = day_lines.with_subject(f"I will {verb} you {time}", wish.subject)
    return Answer(said, Question(partial(_take_correction, wish, asked.key)))


async def _take_correction(wish: Wish, series: str, asked: Asked) -> Answer | None:
    """A read-back is of no use unless "No, at five" mends it."""
    if (when := reminding.correction(asked.text, asked.now.date())) is None:
        return Answer("You are welcome.") if assent.is_noted(asked.text) else None
    asked.services.journal.write(records.reminder_cancelled, series=series)
    if when == When():
        return Answer("I have cancelled that reminder. Please tell me again if you want one.")
    instead = await _go_on(wish._replace(when=when.over(wish.when)), asked)
    return replace(instead, text=f"I have cancelled that one. {instead.text}")
