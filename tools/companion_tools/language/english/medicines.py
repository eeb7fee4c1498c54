"""Whether the words of a reminder, a message or a plan ask for a medicine to be taken."""

import re

from companion_tools.language.english.intents import MEDICINE
from companion_tools.language.english.words import any_of, plain

_ANY = rf"(?:{MEDICINE}|drops|injection|puffer|vitamins?|patch)"
_NAMED = re.compile(rf"\b(?:(?:your|my|the|their|her|his) ((?:\w+ ){{0,2}}?))?({_ANY})\b")
_TAKE = re.compile(r"\btake (.+?)(?:[,;!?]|\.(?!\d)| and | because | now\b| please\b|$)", re.I)
_NOT_TO = any_of(r"(?:not|never|dont)(?: to)? take")
_ERRAND = any_of(r"collect|order|fetch|buy|pick up|ring|phone|ask|pack|bag")
_NO_MEDICINE = re.compile(
    r"(?:you|me|him|us|care|place|part|it easy|your time|note)\b|.*\b(?:out|off|down|back|in)$"
    r"|(?:(?:an?|the|your) )?(?:\w+ )?(?:walk|bath|shower|nap|rest|break|look|seat|bus|taxi|lift"
    r"|stairs|bins?|rubbish|dog|washing|coat|umbrella|keys?|stick|books?|photo\w*"
    r"|breaths?|sips?|hold|moment|heart|time)\b"
)
_URGES = any_of(r"take|taken|have(?= (?:your|the|an?|one|two))|use|time|forget|remember|due|put")
_ORDER = re.compile(r"(?:^|[.!?,] |\b(?:please|forget to|remember to|time to) )take\b", re.I)


def to_be_taken(subject: str) -> str:
    """Return what is to be taken, such as "your tablets". It may be a medicine by any name."""
    words = plain(subject)
    named, taken = _NAMED.search(words), _TAKE.search(subject)
    if _NOT_TO.search(words):
        return ""
    if taken and (_NAMED.search(plain(taken[1])) or not _NO_MEDICINE.match(plain(taken[1]))):
        return taken[1]
    return f"your {named[1] or ''}{named[2]}" if named and not _ERRAND.search(words) else ""


def dose_in_message(text: str) -> str:
    """Return what somebody else's words urge her to take. "Your pills have come" urges nothing."""
    words = plain(text)
    urged = _ORDER.search(text) or (_NAMED.search(words) and _URGES.search(words))
    return to_be_taken(text) if urged else ""
