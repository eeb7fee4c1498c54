"""What the companion says about reminders: setting, listing, changing and speaking them.

A `_TITLE` is shown on the screen. A `YES_TO_` is a pattern for further ways of saying yes.
"""

from datetime import date, datetime, timedelta

from companion_tools.language.en import day_lines, lines, yes_no
from companion_tools.language.en.day_lines import spoken_length, spoken_time, with_subject
from companion_tools.language.en.medicines import is_same

# Setting one
WHEN = "When shall I remind you?"
GIVE_UP = "I am sorry, I did not follow that, so I have not set a reminder."
TOO_LONG = "That is too long for me to keep. What shall I remind you about, in a few words?"
ABOUT_WHAT = "What shall I remind you about?"
ABOUT_WHAT_TITLE = "Remind you of what?"
ON_WHICH_DAY = "On which day?"
FOR_HOW_LONG = "For how long?"
AT_WHAT_TIME = "At what time?"
CANNOT_KEEP = "I am sorry, I cannot keep a reminder just now. Please ask me again later."
ALREADY_SET = "You have asked me for that one already, and I still have it."
CANCELLED_AT_ONCE = "I have cancelled that reminder. Please tell me again if you want one."
TOO_MANY = "I am sorry, I can keep only {} reminders. Please ask me to cancel one first."
NOT_THEN = "I cannot do it for then."

# Listing and cancelling
NONE = "You have no reminders."
PAUSED = "Your reminders are paused just now. Please ask your carer."
NOT_HERS = "That one was set by your carer, so I cannot change it. Please ask your carer."
NONE_OF_HERS = "You have no reminders of your own. Please ask your carer to change any others."
WHICH_DAY = "I did not follow which day, so nothing has changed. Please ask again, with one date."
CANCEL_ALL_TITLE = "Cancel them all?"
CANCEL_TITLE = "Cancel it?"
NOT_CANCELLED = "All right. I have not cancelled anything."
YES_TO_CANCEL = "cancel (?:it|that|them(?: all)?)"
CHECK_IN = "check checkin"  # the key words by which she may name one
NEXT_FEW = "These are the next {}."

# Changing one
UNCHANGED = "All right. I have not changed anything."
NOT_TWICE = "I am sorry, I cannot move that dose, since you might take it twice."
ONE_TIME = (
    "A reminder has one time of day, so I have not changed it."
    " Please ask me to change its days, and then set another for the rest."
)
MAYBE_UNCHANGED = "I am sorry, I cannot get at my notes just now, so that may not have changed."
NOTHING_SOUNDED = "Nothing has just sounded, so I have not changed anything."
THIS_ONE_TITLE = "Change this one?"
YES_TO_THAT_ONE = "(?:thats|that is) the one|that one|it is"
GONE = "I no longer have that one."
ALREADY_DONE = "You have told me that you have done that, so I will not ask you again."
HOW_MANY_MINUTES = "For how many minutes?"
TOO_FAR_OFF = "I am sorry, I cannot put that one off for so long."
TOO_LONG_TO_CHANGE = "That is too long for me to keep, so I have not changed it."
WHEN_INSTEAD_TITLE = "When instead?"
PAUSE_UNTIL = "Until which day shall I pause it?"
PAUSE_UNTIL_TITLE = "Until which day?"
NO_TIME_LEFT = "That one has no time left to come."
IS_THAT_IT = "Is that the one?"
NOT_FOLLOWED = "I am sorry, I did not follow that."
NOT_CHANGED = "I have not changed it."
WHEN_INSTEAD = "When would you like it instead?"
JUST_THIS_ONCE = "Just this once, it will be {}. The other days stay as they are."

# Speaking one
LEFT_ON_SCREEN = "All right. I will leave it on the screen."
NOT_YET_NOTED = "All right. Thank you for telling me."
# A carer's question, what finishes it, and how a yes and a not yet are reported to staff
TABLETS = (
    "Have you taken your tablets?",
    "The resident has said that they have taken their tablets.",
    "that they took them",
    "that they had not taken them yet",
)
DONE = (
    lines.DONE_THAT,
    "The resident has said that they have done it.",
    "that they did it",
    "that they had not done it yet",
)


def set_for(when: timedelta | str, subject: str, to_wake: bool) -> str:
    time = when if isinstance(when, str) else f"in {spoken_length(when)}"
    verb = "remind" if subject else "wake" if to_wake else "tell"
    return with_subject(f"I will {verb} you {time}", subject)


def changed_to(when: str, subject: str, text: str, only_asks: bool) -> str:
    verb = "ask" if only_asks else "remind" if text else "wake"
    return with_subject(f"I will now {verb} you {when}", subject)


def snoozed(when: timedelta | datetime, text: str, dose: str) -> str:
    time = f"in {spoken_length(when)}" if isinstance(when, timedelta) else f"at {spoken_time(when)}"
    verb = "ask" if dose else "remind" if text else "tell"
    return f"All right. I will {verb} you again {time}."


def has_none(noun: str = "", *, like_that: bool) -> str:
    return f"You have no {noun or 'reminder'}{' like that' * like_that}."


def has_one(when: str, subject: str) -> str:
    return f"You have one {described(when, subject)}."


def has_timer(length_s: int, text: str) -> str:
    return f"You have a timer for {spoken_length(timedelta(seconds=length_s))} {text}".strip() + "."


def described(when: str, subject: str) -> str:
    return f"{when.removesuffix(',')}, {subject or 'an alarm'}"


def count(number: int, noun: str, like_that: bool) -> str:
    name = "alarm" if noun == "alarm" else "reminder"
    counted = f"{number} {name}s" if number > 1 else f"one {name}"
    return f"You have {counted}{' like that' * like_that}."


def timer_name(kind: str, subject: str, length_s: int, has_others: bool) -> str:
    name = subject or f"for {spoken_length(timedelta(seconds=length_s))}" * has_others
    return f"Your {kind} {name}".strip()


def time_left(name: str, left: timedelta, paused: bool) -> str:
    if left < timedelta(seconds=1):
        return f"{name} has finished."
    if left > timedelta(minutes=10):
        left = timedelta(minutes=round(left / timedelta(minutes=1)))
    return f"{name} {'is paused, with' if paused else 'has'} {spoken_length(left)} left."


def cancel_it(first: date | None, last: date | None, today: date) -> str:
    """Return the question before cancelling a reminder, or only these days of it."""
    days = filter(None, dict.fromkeys((first, last)))
    names = (day_lines.spoken_day(day, today).removeprefix("on ") for day in days)
    return f"Shall I cancel it, just for {' to '.join(names)}?" if first else "Shall I cancel it?"


def cancel_all(number: int, noun: str, are_all_hers: bool) -> str:
    whose = "your" if are_all_hers else "those"
    return f"Shall I cancel all {number} of {whose} {noun or 'reminder'}s?"


def cancelled(number: int, some_days: bool) -> str:
    others = " The other days stay as they are." * some_days
    return f"I have cancelled {'them' if number > 1 else 'it'}.{others}"


def message(text: str, sender: str) -> str:
    return f"I have a message for you{f' from {sender}' * bool(sender)}. {text}"


def carers_reminder(text: str, question: str | None, again: bool) -> str:
    return f"{'I am reminding you again. ' * again}{day_lines.ended(text)} {question or ''}".strip()


def own_reminder(text: str, dose: str, now: datetime, again: bool) -> str:
    time = f"It is {spoken_time(now)}."
    if not text:
        return f"This is your timer{' again' * again}. {time}"
    opening = "I am reminding you again" if again else f"{time} You asked me to remind you"
    return with_subject(opening, text) + f" {ask_if_taken(dose)}" * bool(dose)


def ask_if_taken(dose: str, again: bool = False) -> str:
    """Return the question about a dose, which does not invite her to take it."""
    return f"{'I am asking you again. ' * again}Have you taken {dose}?"


def has_taken(answer: str, dose: str) -> bool:
    return yes_no.confirmation(answer, f"taken {dose}") == "yes"


def means_dose(words: str, dose: str) -> bool:
    return is_same(words, dose) or words in ("them", "it")
