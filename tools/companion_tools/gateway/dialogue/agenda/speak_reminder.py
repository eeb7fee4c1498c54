"""Saying a reminder or a message, and taking its answer."""

from functools import partial

from companion_tools.care.agenda.items import MAX_SNOOZE
from companion_tools.gateway import records
from companion_tools.gateway.dialogue import day
from companion_tools.gateway.dialogue.agenda.attempt import DeliveryAttempt
from companion_tools.gateway.dialogue.agenda.check_in_recorder import CheckInRecorder
from companion_tools.gateway.dialogue.question import Asked, Question, SkillReply
from companion_tools.gateway.dialogue.session import UnitSession
from companion_tools.gateway.dialogue.skills import change
from companion_tools.language import moments
from companion_tools.language.en import changing, day_lines, lines, reminding, yes_no
from companion_tools.language.en.day_lines import NOT_YET
from companion_tools.language.en.help_lines import YES
from companion_tools.language.en.medicines import is_same, to_be_taken
from companion_tools.language.en.spoken_times import When
from companion_tools.plans.format import UNCLEAR, Record, Step
from companion_tools.store.agenda import Entry
from companion_tools.store.journal import Journal


def _step(topic: str, question: str, deed: str, yes: str, not_yet: str) -> Step:
    record = {"as": topic, "said": {YES: yes, NOT_YET: not_yet}, "tell_staff": [NOT_YET, UNCLEAR]}
    return Step.model_construct(
        id="reminder",
        fallback=question,
        success=f"The resident has said that they have {deed}.",
        record=Record.model_validate(record),
    )


# The questions of a carer's reminder, whose answers are recorded as a plan's are
STEPS = {
    "tablets": _step(
        "tablets",
        "Have you taken your tablets?",
        "taken their tablets",
        "that they took them",
        "that they had not taken them yet",
    ),
    "done": _step(
        "reminder", lines.DONE_THAT, "done it", "that they did it", "that they had not done it yet"
    ),
}


def say(offer: DeliveryAttempt, recorder: CheckInRecorder, asked: Asked) -> SkillReply:
    entry = offer.entry
    if entry.dose and not offer.invites:  # "Take your tablets", said twice, may be obeyed twice
        words = f"{'I am asking you again. ' * bool(entry.times_spoken)}{_asks(entry)}"
    elif entry.asks == "nothing":
        return SkillReply(
            lines.with_goodbye(_words(entry, asked), asked.session.profile.spoken_name), None, True
        )
    else:
        words = _words(entry, asked)
    return SkillReply(words, question(entry, recorder, day.note(entry, asked.now), by_itself=True))


def question(
    entry: Entry, recorder: CheckInRecorder, title: str, by_itself: bool = False
) -> Question:
    """`by_itself` is for a conversation that it began, and that its answer ends."""
    if entry.asks in STEPS:
        take = partial(_take_confirmation, entry, recorder, by_itself, True)
    else:
        take = partial(_take_acknowledgement, entry, by_itself)
    return Question(take, title, day.choices(entry))


def take_touch(
    entry: Entry, choice: str, at: float, session: UnitSession, journal: Journal
) -> None:
    """Record Yes or Not yet from the resting screen, as the same words are in a conversation."""
    step = STEPS.get(entry.asks)
    if step and step.record:
        key, worrying = f"note-{entry.id}", choice in step.record.tell_staff
        journal.write(
            records.answer,
            resident_id=session.profile.resident_id,
            unit_id=session.profile.unit_id,
            conversation_id=key,
            turn_id=key,
            step=step.id,
            at=at,
            topic=step.record.topic,
            question=step.fallback,
            choice=choice,
            wording=step.record.wording(choice),
            worrying=worrying,
            tell_after=int(worrying),
        )
    if step or choice == YES:
        session.answered(entry, taken=choice == YES, at=at)


def _asks(entry: Entry) -> str:
    return f"Have you taken {entry.dose}?"


def _words(entry: Entry, asked: Asked) -> str:
    again = entry.again == "again" and entry.times_spoken > 0
    if entry.kind == "message":
        return (
            f"I have a message for you{f' from {entry.sender}' * bool(entry.sender)}. {entry.text}"
        )
    if entry.kind == "care_reminder":
        question = STEPS[entry.asks].fallback if entry.asks in STEPS else ""
        opening = "I am reminding you again. " * again
        return f"{opening}{day_lines.ended(entry.text)} {question}".strip()
    time = day_lines.spoken_time(asked.now)
    if not entry.text:
        return f"This is your timer{' again' * again}. It is {time}."
    opening = "I am reminding you again" if again else f"It is {time}. You asked me to remind you"
    said = day_lines.with_subject(opening, entry.text)
    return f"{said} {_asks(entry)}" if entry.dose else said


def _put_off_until(entry: Entry, asked: Asked) -> When | None:
    """Return until when she snoozes it. A new reminder of this dose would invite it twice."""
    request = reminding.request(asked.text, asked.now)
    dose, due = to_be_taken(request.subject), moments.decide(request.when, asked.now)
    soon = due and due.at - asked.now <= MAX_SNOOZE and not request.when.repeats
    if entry.dose and dose and soon and (is_same(dose, entry.dose) or dose in ("them", "it")):
        return request.when
    return changing.snooze(asked.text, asked.now)


async def _take_acknowledgement(entry: Entry, by_itself: bool, asked: Asked) -> SkillReply | None:
    if until := _put_off_until(entry, asked):
        return await change.snooze(entry, until, asked, goodbye=by_itself)
    noted = yes_no.is_noted(asked.text)
    if yes_no.confirmation(asked.text, f"taken {entry.dose}") == "yes" if entry.dose else noted:
        asked.session.answered(entry, taken=bool(entry.dose))
        return SkillReply(lines.THANK_YOU, goodbye=by_itself)
    if asked.heard.intent or not (noted or yes_no.is_no(asked.text)):
        return None
    return SkillReply("All right. I will leave it on the screen.", goodbye=by_itself)


async def _take_confirmation(
    entry: Entry, recorder: CheckInRecorder, by_itself: bool, just_asked: bool, asked: Asked
) -> SkillReply | None:
    """After "Not yet" the question stays open, since she may do it there and then."""
    step = STEPS[entry.asks]
    if until := _put_off_until(entry, asked):
        recorder.note(step, NOT_YET, asked.key)  # which staff hear of, however often it is put off
        return await change.snooze(entry, until, asked, goodbye=by_itself)
    deed = yes_no.confirmation(asked.text, f"{step.success} {entry.dose}")
    if deed != "yes" and (asked.heard.intent or (deed == "unsure" and not just_asked)):
        return None
    choice = {"yes": YES, "no": NOT_YET, "unsure": UNCLEAR}[deed]
    recorder.note(step, choice, asked.key)
    asked.session.answered(entry, taken=deed == "yes")
    if deed == "yes":
        return SkillReply(lines.THANK_YOU, goodbye=by_itself)
    take = partial(_take_confirmation, entry, recorder, by_itself, False)
    again = Question(take, step.fallback or "", (YES, NOT_YET))
    if deed == "no":
        return SkillReply("All right. Thank you for telling me.", again)
    return SkillReply(f"{lines.TO_BE_SURE} {step.fallback}", again)
