"""What a resident wants to be reminded of, and when."""

import re
from datetime import datetime
from typing import NamedTuple

from companion_tools.language.en import spoken_times
from companion_tools.language.en.spoken_times import When
from companion_tools.language.en.words import any_of, plain

_REMINDS = re.compile(r"\bremind(?:er|ing|ed)?s?\b(?: (?:me|us)\b)?", re.IGNORECASE)
_ASKS = re.compile(
    r"\b(?:forget|remember|timer|alarms?|wak(?:e|ing)(?:[- ]up call)?|woken|(?:get|be) up"
    r"|count(?:ing)? ?down|notif(?:y|ied|ication)"
    r"|let me know|make sure|time(?= my| it| \d)"
    r"|(?:tell|nudge|prompt|call|time|buzz|warn|get|alert|\w+ at) me|jog my memory"
    r"|give (?:me|us) a \w+)\b(?: (?:me|us)\b)?(?: up\b)?",
    re.IGNORECASE,
)
_WAKES = any_of(r"wak(?:e|ing)|(?<!smoke )alarm|get me up|oversleep|alarms|woken|(?:get|be) up")
_TIMES_IT = any_of(r"timers?|time (?:me|my|it|that|\d+)|count(?:ing)? ?down")
_SENTENCE_END = re.compile(
    r"[?!;]|(?<!\b[A-Z])(?<!\b[DdMmSs][rst])(?<!\b[Mm]rs)(?<!Prof)(?<!Rev)\.(?!\w)"
)
_COURTESY = re.compile(
    r"\b(?:please|thanks|thank you|(?:would|will|could|can) you(?: mind)?"
    r"|if you (?:would|can|could)"
    r"|for (?:me|us)|robin|um|er|love(?=\W*$)|dear(?=\W*$))\b(?!')",
    re.IGNORECASE,
)
_LINK = re.compile(
    r"(?:(?:on|in|up|when it's(?! time))\b\W*)*"
    r"(?:(?:(?:when |that )?it(?:'s| is) time |that i (?:need|have|ought) (?=to))?"
    r"(?P<link>to|that|about|of|for|called|named)\b(?!')(?:\W+(?P=link)\b)*)?\W*",
    re.IGNORECASE,
)
_YOURS = {"i": "you", "me": "you", "my": "your", "mine": "yours", "myself": "yourself"}
_YOURS |= {"i'm": "you're", "i've": "you've", "i'll": "you'll", "i'd": "you'd", "our": "your"}
_YOURS |= {"i am": "you are", "i was": "you were", "we": "you"}
_MINE = re.compile(rf"(?i)\b(?:{'|'.join(sorted(_YOURS, key=len, reverse=True))})\b")
_NO_SUBJECT = re.compile(
    r"|it|that|this|then|again|something|do it"
    r"|alarm|notification|go off|ring|sound|wake me(?: up)?|be set"
)
_AS_WORDS = {"1": "one", "1st": "first", "2nd": "second"}


class ReminderRequest(NamedTuple):
    """What a resident asked to be reminded of, and when."""

    when: When
    subject: str  # in the companion's mouth: "to ring your sister", "the bins", or nothing
    timer: bool  # or an alarm, which needs no subject
    to_wake: bool

    @property
    def counts_down(self) -> bool:
        return self.timer and not self.to_wake


def request(heard: str, now: datetime) -> ReminderRequest:
    text = spoken_times.digits(heard)
    reminds = _REMINDS.search(text)
    asks = reminds or _ASKS.search(text)
    to_wake = bool(_WAKES.search(plain(heard))) and not reminds
    timer = to_wake or (not reminds and bool(_TIMES_IT.search(plain(text))))
    when, rest = spoken_times.read(text, now, asks.span() if asks else (0, 0), timer)
    if timer and not to_wake and bare_number(text):  # of minutes, or of the clock?
        when = When()
    subject = _subject(rest[asks.end() :], linked=timer) if asks else ""
    if asks and not (subject or timer):  # "The nurse is coming, so remind me at four"
        subject = _subject(re.sub(r"[^,.;]*$", "", rest[: asks.start()]), fewest_words=3)
    if when.unsure:  # what was not understood is no part of it
        subject = re.sub(r"^(?!(?:to|that|about) ).*?(?=\b(?:to|that|about) |$)", "", subject)
    for number, word in _AS_WORDS.items():
        if not re.search(rf"\b{number}\b", heard):
            subject = re.sub(rf"\b{number}\b(?![:.]\d)", word, subject)
    return ReminderRequest(when, subject, timer, to_wake)


def bare_number(heard: str) -> int:
    """Return the number that ends "No, fifteen" or "A timer for ten", or 0."""
    rule = r"(?:^|\b(?:no|for|to|it|said|meant) )(\d{1,3})(?: please| not \d+)?$"
    found = re.search(rule, plain(spoken_times.digits(heard)))
    return int(found[1]) if found and not re.search(r"\d (?:past|to) \d", found.string) else 0


def subject_of(answer: str) -> str:
    """Return the subject in an answer to "What shall I remind you about?"."""
    return _subject(_REMINDS.split(answer)[-1])


def _subject(words: str, linked: bool = False, fewest_words: int = 1) -> str:
    sentences = (_tidy(one) for one in _SENTENCE_END.split(_COURTESY.sub(" ", words)))
    words = next(filter(None, sentences), "")
    lead_in = _LINK.match(words)
    assert lead_in
    link, words = (lead_in["link"] or "").lower(), words[lead_in.end() :]
    empty = _NO_SUBJECT.fullmatch(plain(words)) or words.startswith("when ")
    if empty or (linked and not link) or len(words.split()) < fewest_words:
        return ""
    words = _MINE.sub(lambda found: _YOURS[found[0].lower()], words)
    return f"{'about' if link in ('of', 'for', 'called', 'named') else link} {words}".strip()


def _tidy(words: str) -> str:
    words = re.sub(r"(?: ?,)+", ",", " ".join(words.split())).strip(" ,:-")
    return re.sub(r"(?: (?:so|and|at|for|because|when|that's))*$", "", words).strip(",")
