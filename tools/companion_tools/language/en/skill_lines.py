"""What the companion says when asked for the time, what is on, a message or another name.

A `_TITLE` is shown on the screen. A `YES_TO_` is a pattern for further ways of saying yes.
"""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from companion_tools.language.en.day_lines import spoken_date, spoken_time, with_subject
from companion_tools.language.en.words import any_of, listing, plain

# What is on
NOT_NOTED = "I have nothing written down about that. Your carer may know."
WHICH_DAY = "I am not sure which day you mean. Please ask me again, with its date."
PAST = "I am sorry, I can tell you only what is still to come."

# What to call her
WHAT_NAME = "What would you like me to call you?"
WHAT_NAME_TITLE = "Your name?"
CALL_YOU = "Shall I call you {} from now on?"
CALL_YOU_TITLE = "Call you {}?"
WILL_CALL_YOU = "Thank you, {}. That is what I will call you."

# Messages
RING_ME = "Please ring me."
NOT_SENT = "All right. I have not sent it."
NO_CONTACTS = "I am sorry, I have nobody to send messages to. Please ask your carer."
NO_STAFF = "I have nobody on the staff to send that to. Please ask your carer."
TO_WHOM_TITLE = "Send it to whom?"
WHAT_WORDS_TITLE = "What shall I say?"
NONE_SENT = "I have not sent a message."
YES_TO_SEND = "send(?: it| that)?"
NAMESAKES = (
    "I know more than one {}, and cannot tell which you mean, so I have not sent it."
    " Please ask your carer to give me their full names."
)
TOO_MANY_SENT = "I have not sent it, because I can send only {} messages in an hour."
SENT = "I have sent your message to {}."
PERHAPS_SENT = "I cannot tell whether your message has reached {}. Please try the telephone."
CHANNELS = {"sms": "text", "mail": "email"}  # by a contact's scheme
STAFF_DECIDE = "The staff decide about pausing check-ins, so nothing has changed yet."
# What staff are told that she does, and what they are asked to do
ASKS_TO_PAUSE = (
    "asks to pause their check-ins",
    "Nothing has changed. Please agree the dates with them, and then mark them as away.",
)

_WEATHER = r"weather|forecast|rain\w*|snow\w*|umbrella|frost\w*|sunny|temperature"
_CANNOT = {
    any_of(_WEATHER, r"(?:cold|warm) out\w*"): "I cannot find out the weather",
    any_of("news|headlines|scores?|results?|won|lottery"): "I cannot find out the news",
    any_of("music|songs?|radio|play|tune|hymns?"): "I cannot play music or the radio",
    any_of("call|ring|phone|telephone|dial"): "I cannot make telephone calls",
}
_OTHER_DAYS = {"tomorrow": (1, "Tomorrow is"), "yesterday": (-1, "Yesterday was")}
_ELSEWHERE = r"\btime(?: is it| it is)?(?: right)?(?: now)? (?:over )?in (?!here)|zone\b"


def cannot(heard: str) -> str:
    found = (words for rule, words in _CANNOT.items() if rule.search(plain(heard)))
    return f"I am sorry, {next(found, 'that is something that I cannot do or look up')}."


def the_time(heard: str, now: datetime) -> str:
    """Return the time with the weekday, since whoever has lost the hour may have lost the day."""
    here = "I know only the time here. " * bool(re.search(_ELSEWHERE, plain(heard)))
    return f"{here}It is {spoken_time(now)}, on {now:%A}."


def the_date(heard: str, now: datetime) -> str:
    today, words = now.date(), plain(heard)
    said = [f"Today is {spoken_date(today)}, {today.year}."]
    for word, (days, opening) in _OTHER_DAYS.items():
        if word in words:
            said.append(f"{opening} {spoken_date(today + timedelta(days))}.")
    if re.search(r"\btime\b(?<!of time)", words):
        said.append(f"It is {spoken_time(now)}.")
    return " ".join(said)


def coming(when: str, subject: str, plan: str | None) -> str:
    return with_subject(f"I will {'check in with' if plan else 'remind'} you {when}", subject)


def to_whom(names: Sequence[str], words: str) -> str:
    if words == RING_ME:
        return f"I can ask {listing(names, 'or')} to ring you. Who shall I ask?"
    return f"I can send a message to {listing(names, 'or')}. Who shall I send it to?"


def what_words(name: str, too_long: bool) -> str:
    return f"{'That is too long for me to send. ' * too_long}What would you like to say to {name}?"


def read_back(name: str, words: str, again: bool) -> tuple[str, str]:
    """Return the question before a message is sent, and its title."""
    opening = "Please say yes or no. " * again
    if words == RING_ME:
        return f"{opening}Shall I ask {name} to ring you?", f"Ask {name} to ring?"
    return f"{opening}Your message to {name} is: {words} Shall I send it?", f"Send it to {name}?"


def could_not_send(name: str, keeps_trying: bool) -> str:
    sorry = f"I am sorry, I could not send your message to {name}."
    return f"{sorry}{' I will keep trying.' * keeps_trying} Please try the telephone."


def her_message(name: str, words: str) -> tuple[str, str]:
    """Return the title and the body that a contact receives."""
    body = f'{name} says: "{words}" (Spoken to their companion, which cannot take a reply.)'
    return f"A message from {name}", body


def request_to_staff(name: str, flat: str | None, what: str, action: str) -> tuple[str, str]:
    return f"{name} {what}", f"{name}{f' ({flat})' * bool(flat)} {what}. {action}"
