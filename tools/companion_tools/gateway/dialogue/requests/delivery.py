"""Saying a reminder or a carer's message, and taking its acknowledgement."""

from functools import partial

from companion_tools.gateway import records
from companion_tools.gateway.dialogue import day
from companion_tools.gateway.dialogue.requests.answer import Answer, Asked, Question
from companion_tools.language.english import assent, day_lines
from companion_tools.language.english.day_lines import NOT_YET, OK
from companion_tools.language.english.help_lines import YES
from companion_tools.language.english.medicines import to_be_taken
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
    return Question(partial(_take, entry), note, (YES, NOT_YET) if _to_take(entry) else (OK,))


def _to_take(entry: Entry) -> str:
    return "" if entry.kind == "message" else to_be_taken(entry.text)


def _words(entry: Entry, asked: Asked) -> str:
    again, time = entry.times_spoken > 0, day_lines.spoken_time(asked.now)
    if entry.kind == "message":
        sender = f" from {entry.sender}" * bool(entry.sender)
        return f"I have a message for you{sender}. {entry.text}"
    if not entry.text:
        return f"This is your timer{' again' * again}. It is {time}."
    opening = "I am reminding you again" if again else f"It is {time}. You asked me to remind you"
    said = day_lines.with_subject(opening, entry.text)
    if thing := _to_take(entry):  # "Take your tablets", said twice, may be obeyed twice
        return f"{'I am asking you again.' if again else said} Have you taken {thing}?"
    return said


async def _take(entry: Entry, asked: Asked) -> Answer | None:
    thing, by_itself, noted = _to_take(entry), asked.room.reminding, assent.is_noted(asked.text)
    if assent.of_deed(asked.text, f"taken {thing}") == "yes" if thing else noted:
        asked.room.acknowledge(entry.id)
        return Answer("Thank you.", goodbye=by_itself)
    if asked.heard.intent or not (noted or assent.is_no(asked.text)):
        return None
    return Answer("All right. I will leave it on the screen.", goodbye=by_itself)
