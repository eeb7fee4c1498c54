"""Speaking a reminder or a message that has fallen due, and taking its answer."""

from datetime import datetime
from functools import partial

from companion_tools.care.agenda.items import MAX_SNOOZE
from companion_tools.gateway.dialogue import day
from companion_tools.gateway.dialogue.agenda.attempt import DeliveryAttempt
from companion_tools.gateway.dialogue.agenda.check_in_recorder import CheckInRecorder, NotedAnswer
from companion_tools.gateway.dialogue.question import Asked, Question, SkillReply
from companion_tools.gateway.dialogue.session import UnitSession
from companion_tools.gateway.dialogue.skills import change
from companion_tools.language import moments
from companion_tools.language.en import changing, lines, reminding, yes_no
from companion_tools.language.en import reminder_lines as says
from companion_tools.language.en.day_lines import NOT_YET
from companion_tools.language.en.help_lines import YES
from companion_tools.language.en.medicines import to_be_taken
from companion_tools.language.en.plan_wording import UNCLEAR
from companion_tools.language.en.spoken_times import When
from companion_tools.plans.steps import Record, Step
from companion_tools.store.agenda import Entry


def _step(topic: str, question: str, success: str, yes: str, not_yet: str) -> Step:
    said, worrying = {YES: yes, NOT_YET: not_yet}, [NOT_YET, UNCLEAR]
    record = Record.model_validate({"as": topic, "said": said, "tell_staff": worrying})
    return Step.model_construct(
        id="reminder", fallback=question, success=success, record=record, confirm=True
    )


# The questions of a carer's reminder, by `Entry.asks`. Their answers are recorded as a plan's are.
STEPS = {"tablets": _step("tablets", *says.TABLETS), "done": _step("reminder", *says.DONE)}


def say(offer: DeliveryAttempt, recorder: CheckInRecorder, asked: Asked) -> SkillReply:
    """Return the words of a reminder or a message that is due, and the question that it leaves."""
    entry, words = offer.entry, _words(offer.entry, asked.now)
    if entry.dose and not offer.invites:  # "Take your tablets", said twice, may be obeyed twice
        words = says.ask_if_taken(entry.dose, again=entry.times_spoken > 0)
    elif entry.asks == "nothing":
        return SkillReply(lines.with_goodbye(words, asked.profile.spoken_name), goodbye=True)
    return SkillReply(words, question(entry, recorder, asked.now, goodbye=True))


def question(
    entry: Entry, recorder: CheckInRecorder, now: datetime, goodbye: bool = False
) -> Question:
    """Return a reminder's question. With `goodbye`, its answer ends the conversation."""
    if entry.asks in STEPS:
        take = partial(_take_confirmation, entry, recorder, goodbye, True)
    else:
        take = partial(_take_acknowledgement, entry, goodbye)
    return Question(take, day.note(entry, now), day.choices(entry))


def take_touch(entry: Entry, choice: str, at: float, session: UnitSession) -> None:
    """Record Yes or Not yet from the idle screen, as the same words are in a conversation."""
    if step := STEPS.get(entry.asks):
        key = f"note-{entry.id}"
        CheckInRecorder(key, None, session).store(NotedAnswer(step, choice, key, at), tell=True)
    if step or choice == YES:
        session.answered(entry, taken=choice == YES, at=at)


def _words(entry: Entry, now: datetime) -> str:
    again = entry.again == "again" and entry.times_spoken > 0
    if entry.kind == "message":
        return says.message(entry.text, entry.sender)
    if entry.kind == "care_reminder":
        step = STEPS.get(entry.asks)
        return says.carers_reminder(entry.text, step.fallback if step else None, again)
    return says.own_reminder(entry.text, entry.dose, now, again)


def _put_off_until(entry: Entry, asked: Asked) -> When | None:
    """Return the time that she snoozes it to, if she does. A new reminder would invite it twice."""
    request = reminding.request(asked.text, asked.now)
    dose, due = to_be_taken(request.subject), moments.decide(request.when, asked.now)
    soon = due and due.at - asked.now <= MAX_SNOOZE and not request.when.repeats
    if entry.dose and dose and soon and says.means_dose(dose, entry.dose):
        return request.when
    return changing.snooze(asked.text, asked.now)


async def _take_acknowledgement(entry: Entry, goodbye: bool, asked: Asked) -> SkillReply | None:
    if until := _put_off_until(entry, asked):
        return await change.snooze(entry, until, asked, goodbye=goodbye)
    noted = yes_no.is_noted(asked.text)
    if says.has_taken(asked.text, entry.dose) if entry.dose else noted:
        asked.session.answered(entry, taken=bool(entry.dose))
        return SkillReply(lines.THANK_YOU, goodbye=goodbye)
    if asked.heard.intent or not (noted or yes_no.is_no(asked.text)):
        return None
    return SkillReply(says.LEFT_ON_SCREEN, goodbye=goodbye)


async def _take_confirmation(
    entry: Entry, recorder: CheckInRecorder, goodbye: bool, just_asked: bool, asked: Asked
) -> SkillReply | None:
    """Take the answer to a carer's question. After "Not yet" it stays open: she may do it now."""
    step = STEPS[entry.asks]
    if until := _put_off_until(entry, asked):
        recorder.note(step, NOT_YET, asked.key)  # which staff hear of, however often it is put off
        return await change.snooze(entry, until, asked, goodbye=goodbye)
    reading = yes_no.confirmation(asked.text, f"{step.success} {entry.dose}")
    if reading != "yes" and (asked.heard.intent or (reading == "unsure" and not just_asked)):
        return None
    choice = {"yes": YES, "no": NOT_YET, "unsure": UNCLEAR}[reading]
    recorder.note(step, choice, asked.key)
    asked.session.answered(entry, taken=reading == "yes")
    if reading == "yes":
        return SkillReply(lines.THANK_YOU, goodbye=goodbye)
    take = partial(_take_confirmation, entry, recorder, goodbye, False)
    again = Question(take, step.fallback or "", (YES, NOT_YET))
    if reading == "no":
        return SkillReply(says.NOT_YET_NOTED, again)
    return SkillReply(f"{lines.TO_BE_SURE} {step.fallback}", again)
