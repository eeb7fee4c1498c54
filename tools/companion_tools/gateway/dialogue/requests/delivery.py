"""Saying a reminder or a carer's message, and taking its acknowledgement."""

from functools import partial

from companion_tools.gateway import records
from companion_tools.gateway.dialogue import day
from companion_tools.gateway.dialogue.requests.answer import Answer, Asked, Question
from companion_tools.language.english import assent, day_lines
from companion_tools.language.english.day_lines import NOT_YET, OK, YES
from companion_tools.language.english.reminding import medicine_in
from companion_tools.store.agenda import Entry


def say(entry: Entry, asked: Asked) -> Answer:
    spoken = partial(
        asked.services.journal.write,
        records.reminder_spoken,
        reminder_id=entry.id,
        times=entry.times_spoken + 1,
        at=asked.now.timestamp(),
    )
    return Answer(
        _words(entry, asked), question(entry, day.note(entry, asked.now)), on_heard=spoken
    )


def question(entry: Entry, note: str) -> Question:
    return Question(partial(_take, entry), note, (YES, NOT_YET) if _medicine(entry) else (OK,))


def _medicine(entry: Entry) -> str:
    return "" if entry.kind == "message" else medicine_in(entry.text)


def _words(entry: Entry, asked: Asked) -> str:
    again, time = entry.times_spoken > 0, day_lines.spoken_time(asked.now)
    if entry.kind == "message":
        return (
            f"I have a message for you{f' from {entry.sender}' * bool(entry.sender)}. {entry.text}"
        )
    if medicine := _medicine(entry):
        if again:  # "Take your tablets", said twice, may be obeyed twice
            return f"I reminded you about your {medicine} earlier. Have you taken your {medicine}?"
    elif not entry.text:
        return f"This is your timer{' again' * again}. It is {time}."
    opening = "I am reminding you again" if again else f"It is {time}. You asked me to remind you"
    return day_lines.with_subject(opening, entry.text)


async def _take(entry: Entry, asked: Asked) -> Answer | None:
    medicine, by_itself = _medicine(entry), asked.room.reminding
    if medicine:
        reading = assent.of_deed(asked.text, f"taken their {medicine}")
    else:
        reading = (
            "no" if assent.is_no(asked.text) else "yes" if assent.is_noted(asked.text) else "unsure"
        )
    if reading == "yes":
        asked.room.acknowledge(entry.id)
        return Answer("Thank you.", goodbye=by_itself)
    if asked.heard.intent or (
        reading == "unsure" and not (medicine and assent.is_noted(asked.text))
    ):
        return None
    return Answer("All right. I will leave it on the screen.", goodbye=by_itself)
