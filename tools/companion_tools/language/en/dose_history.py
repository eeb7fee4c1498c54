"""Reading "Did I take my tablets?", and saying what the record holds. Never that she has not."""

from datetime import datetime

from companion_tools.language.en import day_lines, medicines
from companion_tools.language.en.words import any_of, plain

_UNKNOWN = "so I cannot tell either way."
WHICH_DAY = f"I am not sure which day you mean, {_UNKNOWN}"
NO_NOTES = f"I cannot get at my notes just now, {_UNKNOWN}"
NO_RECORD = f"I have no record of that, {_UNKNOWN}"
ASK_YOUR_CARER = "Please ask your carer or your pharmacist."
ASK_STAFF, ASK_STAFF_TITLE = "Shall I ask the staff to check with you?", "Ask the staff?"
# What staff are told that she does, and what they are asked to do
UNSURE_OF_DOSE = "is not sure whether they have taken their medicine", "Please check with them."
YES_TO_ASK = "ask(?: them)?"  # a pattern
NO_ANSWER = "I have no record of a clear answer to that."

_YESTERDAY = any_of(r"yesterday\w*|last night\w*")
_LATE = (*range(16, 24), *range(4))
_HOURS = {
    any_of(r"mornings?|breakfast"): range(4, 12),
    any_of(r"lunch\w*|midday|afternoons?"): range(11, 17),
    any_of(r"dinner\w*"): range(11, 22),
    any_of(r"evenings?|tea(?:time)?|supper\w*|(?:to)?nights?|bed(?:time)?"): _LATE,
}
_WHICH = any_of(r"morning|breakfast|lunch\w*|midday|afternoon|evening|teatime|night|bedtime")
_TABLETS = any_of(r"tablets?|pills?")
_NO_TABLET = any_of(r"drops|insulin|inhaler|injection|puff\w*|patch")


def is_about_yesterday(heard: str) -> bool:
    return bool(_YESTERDAY.search(plain(heard)))


def is_about(heard: str, medicine: str, hour: int) -> bool:
    """Return whether her words fit this medicine, and the part of the day that `hour` is in."""
    words = plain(heard)
    if any(hour not in hours for part, hours in _HOURS.items() if part.search(words)):
        return False
    named = medicines.named_in(" ".join(_WHICH.sub("", words).split()))
    if not named or medicines.is_same(named, "your tablets"):
        return not (_TABLETS.search(words) and _NO_TABLET.search(plain(medicine)))
    return medicines.is_same(named, medicine)


def asked(medicine: str, at: datetime, now: datetime, reminded: bool) -> str:
    day = {0: "At", 1: "Yesterday at"}.get((now.date() - at.date()).days, f"On {at:%A} at")
    which = "there was a reminder" if reminded else "I asked you"
    return f"{day} {day_lines.spoken_time(at)}, {which} about {medicine}."


def answered(medicine: str, at: datetime, choice: str, taken: bool) -> str:
    then, them = day_lines.clock(at), "them" if medicine.endswith("s") else "it"
    if taken:
        return f"You told me at {then} that you had taken {them}."
    return f'At {then} I noted your answer as "{choice}", and I know nothing since then.'
