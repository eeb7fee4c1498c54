"""What a resident wants to be reminded of, and which reminder they mean."""

import re
from datetime import date
from typing import NamedTuple

from companion_tools.language.english import spoken_times
from companion_tools.language.english.spoken_times import When
from companion_tools.language.english.words import any_of, plain

_REMINDS = re.compile(r"\bremind(?:er|ing|ed)?s?\b(?: (?:me|us)\b)?", re.IGNORECASE)
_ASKS = re.compile(
    r"\b(?:forget|remember|timer|alarm|wak(?:e|ing)(?:[- ]up call)?"
    r"|let me know|make sure|time(?= my| it| \d)"
    r"|(?:tell|nudge|prompt|call|time|buzz|warn|get|alert|\w+ at) me|jog my memory"
    r"|give (?:me|us) a \w+)\b(?: (?:me|us)\b)?(?: up\b)?",
    re.IGNORECASE,
)
_WAKES = any_of(r"wak(?:e|ing)|(?<!smoke )alarm|get me up|oversleep")
_COURTESY = re.compile(
    r"\b(?:please|thanks|thank you|(?:would|will|could|can) you(?: mind)?"
    r"|if you (?:would|can|could)"
    r"|for (?:me|us)|robin|um|er|love(?=\W*$)|dear(?=\W*$))\b(?!')",
    re.IGNORECASE,
)
_LINK = re.compile(
    r"(?:(?:on|in|up|when it's(?! time))\b\W*)*"
    r"(?:(?:(?:when |that )?it(?:'s| is) time |that i (?:need|have|ought) (?=to))?"
    r"(?P<link>to|that|about|of|for)\b(?!')(?:\W+(?P=link)\b)*)?\W*",
    re.IGNORECASE,
)
_YOURS = {"i": "you", "me": "you", "my": "your", "mine": "yours", "myself": "yourself"}
_YOURS |= {"i'm": "you're", "i've": "you've", "i'll": "you'll", "i'd": "you'd", "our": "your"}
_YOURS |= {"i am": "you are", "i was": "you were", "we": "you"}
_AS_WORDS = {"1": "one", "1st": "first", "2nd": "second"}
_COMMON = any_of(
    r"remind\w*|cancel|stop|delete|remove|scrap|forget|need|want|dont|more|any|longer|about|that",
    r"the|your?|me|my|i|to|of|for|a|an|one|it|is|please|can|could|would|off|and|at|on|in|set|no",
)
EVERY_ONE = any_of(r"all|every(?:thing| one| reminder)|the lot|both")


class Wish(NamedTuple):
    when: When
    subject: str  # in the companion's mouth: "to ring your sister", "the bins", or nothing
    timer: bool  # or an alarm, which needs no subject
    to_wake: bool


def wish(heard: str, today: date) -> Wish:
    text = spoken_times.digits(heard)
    reminds = _REMINDS.search(text)
    asks = reminds or _ASKS.search(text)
    when, rest = spoken_times.read(text, today, asks.start() if asks else 0)
    to_wake = bool(_WAKES.search(plain(heard))) and not reminds
    timer = to_wake or (not reminds and bool(spoken_times.TIMES_IT.search(text)))
    subject = _subject(rest[asks.end() :], linked=timer) if asks else ""
    if asks and not (subject or timer):  # "The nurse is coming, so remind me at four"
        subject = _subject(re.sub(r"[^,.;]*$", "", rest[: asks.start()]), fewest_words=3)
    for number, word in _AS_WORDS.items():
        if not re.search(rf"\b{number}\b", heard):
            subject = re.sub(rf"\b{number}\b(?![:.]\d)", word, subject)
    return Wish(when, subject, timer, to_wake)


def correction(heard: str, today: date) -> When | None:
    """The new time, if any, of an answer that only says that a read-back was wrong."""
    when, rest = spoken_times.read(spoken_times.digits(heard), today)
    wrong = (
        r"no|(?:thats|that is) (?:wrong|not (?:right|it|what i said))|(?:cancel|forget) (?:it|that)"
    )
    if when != When():
        wrong += (
            r"|not(?: at)?(?: \d+)*|(?:make|change) (?:it|that)(?: to)?|i (?:said|meant)|actually"
        )
    with_it = r"oh|sorry|robin|please|instead|its|remind me"
    only_that = re.fullmatch(rf"(?:(?:{wrong}|{with_it}) ){{1,8}}", f"{plain(rest)} ")
    return when if only_that and any_of(wrong).search(plain(rest)) else None


def subject_of(answer: str) -> str:
    """From an answer to "What shall I remind you about?"."""
    return _subject(_REMINDS.split(answer)[-1])


def _subject(words: str, linked: bool = False, fewest_words: int = 1) -> str:
    sentences = (_tidy(one) for one in re.split(r"[.?!;](?!\d)", _COURTESY.sub(" ", words)))
    words = next(filter(None, sentences), "")
    lead_in = _LINK.match(words)
    assert lead_in
    link, words = (lead_in["link"] or "").lower(), words[lead_in.end() :]
    empty = plain(words) in ("", "it", "that", "this", "then", "again", "something", "do it")
    if (
        empty
        or words.startswith("when ")
        or (linked and not link)
        or len(words.split()) < fewest_words
    ):
        return ""
    pronoun = "|".join(sorted(_YOURS, key=len, reverse=True))
    words = re.sub(rf"(?i)\b(?:{pronoun})\b", lambda found: _YOURS[found[0].lower()], words)
    return f"{'about' if link in ('of', 'for') else link} {words}".strip()


def _tidy(words: str) -> str:
    words = re.sub(r"(?: ?,)+", ",", " ".join(words.split()))
    return re.sub(r"(?: (?:so|and|at|for|because|when|that's))*$", "", words.strip(" ,:-")).strip(
        ","
    )


def key_words(text: str) -> set[str]:
    return {word.rstrip("s") for word in _COMMON.sub("", plain(text)).split()}
