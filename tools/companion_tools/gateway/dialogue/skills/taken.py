"""Answering "Did I take my tablets?" with only what the record holds.

She may have taken a dose without saying so, and so nothing here says that she has not.
"""

from datetime import date, datetime, time, timedelta

from companion_tools.gateway.dialogue.question import Asked, SkillReply, yes_or_no
from companion_tools.gateway.dialogue.skills import message
from companion_tools.language.en import day_lines, reminder_lines, spoken_times, yes_no
from companion_tools.language.en import dose_history as says
from companion_tools.language.en.plan_wording import UNCLEAR
from companion_tools.language.en.spoken_times import When
from companion_tools.store import doses
from companion_tools.store.doses import Dose

_MAX_SPOKEN = 4
_DAY_BEGINS = timedelta(hours=4)  # until then, she means the day that she has not yet slept off


async def answer(asked: Asked) -> SkillReply:
    when = spoken_times.read(spoken_times.digits(asked.text), asked.now)[0]
    if not (day := _day(when, asked)):
        return _with_offer(says.WHICH_DAY, asked)
    start = datetime.combine(day, time(), asked.now.tzinfo) + _DAY_BEGINS
    hers = asked.profile.resident_id
    found = await asked.session.look_up(doses.between, hers, start, start + timedelta(1))
    if found is None:
        return _with_offer(says.NO_NOTES, asked)
    said = [_in_words(dose, asked.now) for dose in found[-_MAX_SPOKEN:]]
    meant = [dose for dose in found if _is_meant(dose, when, asked)]
    if not meant:
        # Other doses are still told of, since she may call one of them by another name.
        return _with_offer(" ".join([says.NO_RECORD, *said]), asked)
    if meant[-1] not in found[-_MAX_SPOKEN:]:
        said = [_in_words(dose, asked.now) for dose in meant[-_MAX_SPOKEN:]]
    if all(_confirmed(dose) for dose in meant):
        return SkillReply(" ".join(said))
    return _with_offer(" ".join(said), asked)


def _day(when: When, asked: Asked) -> date | None:
    """Return the day that she means, which is never one to come."""
    today = (asked.now - _DAY_BEGINS).date()
    if says.is_about_yesterday(asked.text):
        return asked.now.date() - timedelta(1)
    if when.weekday is not None:
        return today - timedelta((today.weekday() - when.weekday) % 7)
    return today if when.day in (None, today, asked.now.date()) and not when.unsure_day else None


def _is_meant(dose: Dose, when: When, asked: Asked) -> bool:
    """Return whether it is the medicine that she named, at the time of day that she named."""
    hour = dose.at.astimezone(asked.now.tzinfo).hour
    other_time = when.clock and (hour - when.clock.hour + 1) % 12 > 2  # to within an hour or so
    return not other_time and says.is_about(asked.text, dose.medicine, hour)


def _confirmed(dose: Dose) -> bool:
    return reminder_lines.has_taken(dose.choice, dose.medicine)


def _in_words(dose: Dose, now: datetime) -> str:
    asked = says.asked(dose.medicine, dose.at.astimezone(now.tzinfo), now, dose.reminded)
    if not dose.answered_at or dose.choice == UNCLEAR:
        return f"{asked} {says.NO_ANSWER}"
    then = dose.answered_at.astimezone(now.tzinfo)
    return f"{asked} {says.answered(dose.medicine, then, dose.choice, _confirmed(dose))}"


def _with_offer(said: str, asked: Asked) -> SkillReply:
    if not asked.profile.staff:
        return SkillReply(f"{said} {says.ASK_YOUR_CARER}")
    return SkillReply(f"{said} {says.ASK_STAFF}", yes_or_no(_take_yes, says.ASK_STAFF_TITLE))


async def _take_yes(asked: Asked) -> SkillReply | None:
    if yes_no.is_go_ahead(asked.text, also=says.YES_TO_ASK):
        return SkillReply(await message.ask_staff(*says.UNSURE_OF_DOSE, asked))
    return SkillReply(day_lines.NEVER_MIND) if yes_no.is_no(asked.text) else None
