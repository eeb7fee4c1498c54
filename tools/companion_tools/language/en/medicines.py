"""Whether the words of a reminder, a message or a plan ask for a medicine to be taken.

Each clause is read by itself, so that "Take two. Do not take more" is still a dose.
"""

import re
from collections.abc import Iterator

from companion_tools.language.en.intents import MEDICINE
from companion_tools.language.en.words import any_of, plain

_ANY = (
    rf"(?!april)(?:{MEDICINE}|drops|injection|puffer|vitamins?|(?<!vegetable )patch|spoonfuls?"
    r"|puffs?|sachets?|units|thinners?|laxatives?|antihistamines?|\w+(?:ox[ie]ne?|pezil|mycin|zole))"
)
_NAMED = re.compile(rf"\b(?:(?:your|my|the|their|her|his) ((?:\w+ ){{0,2}}?))?({_ANY})\b")
_CLAUSES = re.compile(r"[,;:!?]|\.(?!\d)| but | because ")
_TAKE = re.compile(r"\b(?:take|swallow) (.+?)(?: and | now\b| please\b|$)", re.IGNORECASE)
_TIME_FOR = re.compile(r"\b[Tt]ime for (your [A-Z]\w+)")
_NOT_TO = re.compile(  # before the verb or the medicine
    rf"^(?:(?!take\b|{_ANY}\b)\w+ )*(?:(?:not|never|(?:do|did|should|must|need|ca|wo|have)nt)"
    r"(?! forget)|no (?:need|more)|stop|already|put \w+ \w+ down)\b"
)
_FETCHING = any_of(
    rf"(?:collect|order|fetch|buy|pick up|bring|deliver\w*|charge|pack|(?:ring|phone|ask) \w+)"
    rf"(?: \w+){{0,4}} {_ANY}"
)
_STATEMENT = any_of(
    rf"{_ANY} (?:is|are|ha(?:s|ve)|will|must not|should not)(?! due(?: now)?$)",
    r"^(?:i|ive|ill|we)|(?:is|are) coming",
)
_NO_MEDICINE = re.compile(
    r"(?:you|me|him|us|place|part|it (?:easy|slowly))\b"
    r"|.*\b(?:out|off|down|back|in$|to the|with you)\b"
    r"|(?:\w+ ){0,2}(?:care|note|notice|walk|bath|shower|nap|rest|break|look|seat|bus|taxi|lift"
    r"|stairs|bins?|rubbish|dog|washing|coat|cardigan|umbrella|keys?|stick|books?|card|photo\w*"
    r"|breaths?|sips?|steps?|hold|moment|time|blood pressure|temperature)\b"
)
# What "take" must be followed by, in somebody else's words, if that is no medicine that we know
_LIKE_A_MEDICINE = re.compile(
    r"(?:your|an?|some) [A-Z]|\d|(?:one|two|three|both|half)\b|.* ones?\b"
)
_ANY_TABLETS = re.compile(r"\b(?:tablet|pill|med|medicine|medication)s?\b")
UNNAMED = "your tablets"  # a dose whose medicine nothing names
# A yes to "Have you enough tablets?" says nothing of a dose.
ASKS_IF_TAKEN = re.compile(
    r"(?i)\b(?:have|did) you (?:\w+ ){0,2}(?:taken?|had|used?) (?:all )?(?:your|the|them|it)\b"
    r"|\btaken\?"
)


def to_be_taken(subject: str) -> str:
    """Return what a reminder is to have taken, such as "your tablets". It may have any name."""
    doses = (named or taken for _, named, taken in _clauses(subject))
    return dose_in_message(subject) or next(filter(None, doses), "")


def named_in(text: str) -> str:
    """Return the medicine that somebody's words urge, or else one that they only speak of."""
    return dose_in_message(text) or next((named for _, named, _ in _clauses(text) if named), "")


def dose_in_message(text: str) -> str:
    """Return what somebody's words urge her to take. "Your pills have come" urges nothing."""
    for words, named, taken in _clauses(text):
        if named and (taken or not _STATEMENT.search(words)):
            return named
        if _LIKE_A_MEDICINE.match(taken):
            return taken
        if taken in ("them", "it") and (found := _NAMED.search(plain(text))):
            return _phrase(found)
    return ""


def is_same(dose: str, other: str) -> bool:
    """Return whether two doses name one medicine, as "your pills" and "your tablet" do."""
    return _ANY_TABLETS.sub("", plain(dose)) == _ANY_TABLETS.sub("", plain(other))


def _clauses(text: str) -> Iterator[tuple[str, str, str]]:
    """Yield each clause's words, the medicine that it names, and whatever it says to take."""
    for clause in _CLAUSES.split(text):
        words, taken = plain(clause), _TAKE.search(clause) or _TIME_FOR.search(clause)
        if not _NOT_TO.match(words):
            found = None if _FETCHING.search(words) else _NAMED.search(words)
            thing = taken[1] if taken and not _NO_MEDICINE.match(plain(taken[1])) else ""
            yield words, _phrase(found) if found else "", thing


def _phrase(named: re.Match[str]) -> str:
    return f"your {named[1] or ''}{named[2]}"
