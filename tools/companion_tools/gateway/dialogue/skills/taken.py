"""The answer to "Did I take my tablets?", which is only what the record holds.

She may have taken a dose without saying so. So nothing here says that she has not.
"""

from datetime import date, datetime, time, timedelta

from companion_tools.gateway.dialogue.question import Asked, Question, SkillReply
from companion_tools.gateway.dialogue.skills import message
from companion_tools.language.en import day_lines, medicines, spoken_times, yes_no
from companion_tools.language.en.help_lines import NO, YES
from companion_tools.language.en.spoken_times import When
from companion_tools.language.en.words import any_of, plain
from companion_tools.plans.format import UNCLEAR
from companion_tools.store import doses
from companion_tools.store.doses import Dose

_MOST_SPOKEN = 4
_DAY_BEGINS = timedelta(hours=4)  # until then, she means the day that she has not yet slept off
_YESTERDAY = any_of(r"yesterday\w*|last night\w*")
_HOURS = {
    any_of(r"mornings?|breakfast"): range(4, 12),
    any_of(r"lunch\w*|midday|afternoons?"): range(11, 17),
    any_of(r"dinner\w*"): range(11, 22),
    any_of(r"evenings?|tea(?:time)?|supper\w*|(?:to)?nights?|bed(?:time)?"): (
        *range(16, 24),
        *range(4),
    ),
}
_WHICH = any_of(r"morning|breakfast|lunch\w*|midday|afternoon|evening|teatime|night|bedtime")
_TABLETS = any_of(r"tablets?|pills?")
_NO_TABLET = any_of(r"drops|insulin|inhaler|injection|puff\w*|patch")
_UNKNOWN = "so I cannot tell either way."


async def answer(asked: Asked) -> SkillReply:
    if not (resident_id := asked.session.profile.resident_id):
        return SkillReply(day_lines.NO_RESIDENT)
    when = spoken_times.read(spoken_times.digits(asked.text), asked.now)[0]
    if not (day := _day(when, asked)):
        return _with_offer(f"I am not sure which day you mean, {_UNKNOWN}", asked)
    start = datetime.combine(day, time(), asked.now.tzinfo) + _DAY_BEGINS
    found = await asked.session.look_up(doses.between, resident_id, start, start + timedelta(1))
    if found is None:
        return _with_offer(f"I cannot get at my notes just now, {_UNKNOWN}", asked)
    said = [_in_words(dose, asked.now) for dose in found[-_MOST_SPOKEN:]]
    meant = [dose for dose in found if _is_meant(dose, when, asked)]
    if not meant:
        # Other doses are still told of, since she may call one of them by another name.
        return _with_offer(" ".join([f"I have no record of that, {_UNKNOWN}", *said]), asked)
    if meant[-1] not in found[-_MOST_SPOKEN:]:
        said = [_in_words(dose, asked.now) for dose in meant[-_MOST_SPOKEN:]]
    if all(_confirmed(dose) for dose in meant):
        return SkillReply(" ".join(said))
    return _with_offer(" ".join(said), asked)


def _day(when: When, asked: Asked) -> date | None:
    """Return the day that she means, which is never one to come."""
    today = (asked.now - _DAY_BEGINS).date()
    if _YESTERDAY.search(plain(asked.text)):
        return asked.now.date() - timedelta(1)
    if when.weekday is not None:
        return today - timedelta((today.weekday() - when.weekday) % 7)
    return today if when.day in (None, today, asked.now.date()) and not when.unsure_day else None


def _is_meant(dose: Dose, when: When, asked: Asked) -> bool:
    """Return whether it is the medicine that she named, at the time of day that she named."""
    words, hour = plain(asked.text), dose.at.astimezone(asked.now.tzinfo).hour
    if any(hour not in hours for part, hours in _HOURS.items() if part.search(words)):
        return False
    if when.clock and (hour - when.clock.hour + 1) % 12 > 2:  # to within an hour or so
        return False
    named = medicines.named_in(" ".join(_WHICH.sub("", words).split()))
    if not named or medicines.is_same(named, "your tablets"):
        return not (_TABLETS.search(words) and _NO_TABLET.search(plain(dose.medicine)))
    return medicines.is_same(named, dose.medicine)


def _confirmed(dose: Dose) -> bool:
    return yes_no.confirmation(dose.choice, f"taken {dose.medicine}") == "yes"


def _in_words(dose: Dose, now: datetime) -> str:
    at = dose.at.astimezone(now.tzinfo)
    day = {0: "At", 1: "Yesterday at"}.get((now.date() - at.date()).days, f"On {at:%A} at")
    when = f"{day} {day_lines.spoken_time(at)}"
    which = "there was a reminder" if dose.reminded else "I asked you"
    if not dose.answered_at or dose.choice == UNCLEAR:
        said = "I have no record of a clear answer to that."
    else:
        then = day_lines.clock(dose.answered_at.astimezone(now.tzinfo))
        them = "them" if dose.medicine.endswith("s") else "it"
        said = f'At {then} I noted your answer as "{dose.choice}", and I know nothing since then.'
        if _confirmed(dose):
            said = f"You told me at {then} that you had taken {them}."
    return f"{when}, {which} about {dose.medicine}. {said}"


def _with_offer(said: str, asked: Asked) -> SkillReply:
    if not asked.session.profile.staff:
        return SkillReply(f"{said} Please ask your carer or your pharmacist.")
    question = Question(_take_yes, "Ask the staff?", (YES, NO))
    return SkillReply(f"{said} Shall I ask the staff to check with you?", question)


async def _take_yes(asked: Asked) -> SkillReply | None:
    if yes_no.is_go_ahead(asked.text, also="ask(?: them)?"):
        unsure = "is not sure whether they have taken their medicine"
        return SkillReply(await message.ask_staff(unsure, "Please check with them.", asked))
    return SkillReply(day_lines.NEVER_MIND) if yes_no.is_no(asked.text) else None
