"""Which reminder a resident means, and how she wants it changed."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from companion_tools.language.en import reminding, spoken_times
from companion_tools.language.en.spoken_times import When
from companion_tools.language.en.time_phrases import GRAMMAR, LENGTH, length_of
from companion_tools.language.en.words import any_of, plain

SNOOZE = timedelta(minutes=10)  # unless she says how long

_COMMON = any_of(
    GRAMMAR,
    r"remind\w*|alarms?|timers?|countdown|waking|call(?:ed)?|named|cancel|stop|delete|remove|scrap",
    r"forget|need|want|dont|more|any\w*|longer|your?|its|one|1|off|up|all|both|every\w*|them|these",
    r"change|move|make|add|put|take|turn|back|have|got|do|did|was|are|i[vm]e?|what\w*|whens?|which",
    r"how|long|much|time|left|status|there|list|tell|calendar|diary|schedule\w*|coming|day|due|be",
    r"1st|last|other|own|just|now|same|running|current|daily|usual|snooze|pause|resume|robin|get",
    r"(?:in|de)crease|extend|shorten|reduce|see|going|go|whole|lot|you|plan\w*|agenda|date|rest",
    r"does|times|push|bring|reschedule|postpone|delay|skip|unpause|restart|reset|bit|next|start|had",
)
_GENERAL = {"appointment", "meeting", "event", "visit"}
_ALIKE = dict.fromkeys(("pill", "medicine", "medication", "med"), "tablet")
_ALIKE |= {"dr": "doctor", "gp": "doctor", "phone": "ring"}
_ALIKE |= {"haircut": "hair", "hairdresser": "hair"}
_NOUNS = {
    "timer": any_of(r"timers?|countdown"),
    "alarm": any_of(r"alarms?|wak(?:e|ing)|get me up"),
    "reminder": any_of(r"remind\w*"),
}
_NAME = re.compile(
    r"\b(?:my|the|all|an?|that) ((?:\w+ ){1,3})(?:remind|alarm|timer|appointment|1\b)"
    r"|(\w+) (?:timer|alarm)\b"
    r"|\b(?:remind\w*(?: me)?|alarm|timer|1) (?:about|to|for|of|called|named) (.+)"
    r"|^(?:when|what time|what day)\w* (.+)|(?:cancel|move|change) (?:my|the) (\w+)$"
)
_EVERY_ONE = any_of(r"all|every(?:thing| 1| reminder)|the lot|both")


class Which(NamedTuple):
    """What she said of the reminder that she means."""

    when: When = When()
    noun: str = ""  # timer, alarm, reminder or nothing
    words: frozenset[str] = frozenset()  # which may be of its subject
    named: bool = False  # some of them certainly are
    every_one: bool = False


class Change(NamedTuple):
    """Which reminder she wants changed, and how."""

    which: Which = Which()
    how: Literal["move", "snooze", "pause", "resume", "restart", "reword"] = "move"
    to: When = When()
    by: timedelta | None = None  # below zero for sooner
    subject: str = ""


def key_words(text: str) -> frozenset[str]:
    """Return the words by which a subject is known."""
    words = (word.removesuffix("s") for word in _COMMON.sub("", plain(text)).split())
    return frozenset(_ALIKE.get(word, word) for word in words if word)


def which(heard: str, now: datetime) -> Which:
    when, rest = spoken_times.read(spoken_times.digits(heard), now)
    rest = plain(rest)
    if part := re.search(r"\b(?<!good )(morning|afternoon|evening|night)", rest):
        when = replace(when, half=when.half or ("am" if part[1] == "morning" else "pm"))
    noun = next((name for name, words in _NOUNS.items() if words.search(rest)), "")
    words = key_words(rest)
    named = any(key_words(" ".join(groups)) for groups in _NAME.findall(rest))
    return Which(when, noun, words - _GENERAL or words, named, bool(_EVERY_ONE.search(rest)))


_PADDING = (
    r"please|instead|thanks|thank you|robin|dear|love|then|now|rather|actually|sorry|oh|no|but"
    r"|for me|(?:would|will|could|can) you|from now on|in future"
)
_AGAIN = any_of(r"snooze|again|later|more|another|longer|come back|postpone|put (?:it|that) off")
_PUTS_OFF = rf"{_AGAIN.pattern}|(?:remind|ask|tell|wake|nudge|give) me"
_WITH_IT = (
    r"it|that|this|the|my|alarm|timer|reminder|about|for|in|a (?:little )?(?:bit|while)|on|just"
    r"|not (?:yet|now|just now)|i havent|ok(?:ay)?|all right|until|till|by|im busy|hit|press"
)
_SOONER = any_of(
    r"decrease|reduce|shorten|remove|subtract|cut|knock|earlier|sooner|less|shorter|forward",
    r"take(?! (?:my|the|your))",
)
_BY = (
    rf"\bby {LENGTH}",
    rf"\b(?:add|put|give it|remove|subtract|take|knock|cut)(?: on| off| away)? {LENGTH}",
    rf"\b{LENGTH} (?:later|earlier|sooner|more|longer|less|shorter|extra)",
    rf"\b(?:back|forward|another|an extra) {LENGTH}",
    rf"\b(?:extend|delay|postpone|shorten)\b.* {LENGTH}",
)
_REWORDED = re.compile(r"(?i)(.*?)\b(?:(?:to|should|it) (?:say|read)s?|^no,?(?= to | about )) (.+)")
_INSTEAD_OF = re.compile(r"(?i)\b(?:not|instead of|rather than) ")
_LEADS_TO_NEW = re.compile(r"(?i)\b(?:to|until|till|make (?:it|that)|meant|said|be) (?:be )?")


def change(heard: str, now: datetime) -> Change:
    """Return what she asks for. If its time is empty or unsure, that must be asked for."""
    text = _in_figures(heard)
    words = plain(text)
    verb = re.sub(r"\b(?:reminder|alarm|timer)s? (?:to|about) .*", "", words)  # not its subject
    if re.search(r"\b(?:resume|unpause|continue|carry on|back on)\b", verb):
        return Change(which(text, now), "resume")
    if re.search(r"\b(?:restart|start (?:\w+ ){1,3}again)\b", verb):
        return Change(which(text, now), "restart")
    if re.search(r"\b(?:pause|suspend|freeze|hold|skip)\b", verb):
        ends = re.search(r"(?i)\b(?:until|till|for (?=.* (?:day|week|fortnight)))", text)
        when = spoken_times.read(text[ends.start() if ends else 0 :], now)[0]
        return Change(which(text[: ends.start()] if ends else text, now), "pause", when)
    moves = re.search(r"(?:min|hour)\w* later|timer", words)
    if _AGAIN.search(words) and not moves and (to := snooze(heard, now)):
        meant = which(_NOUNS["reminder"].sub("", words), now)
        return Change(meant._replace(when=When()), "snooze", to)
    how: Literal["move", "snooze"] = "snooze" if "snooze" in words else "move"
    rules = (rf"\bfor {LENGTH}", *_BY) if how == "snooze" else _BY
    if found := next(filter(None, (re.search(rule, text, re.IGNORECASE) for rule in rules)), None):
        rest = f"{text[: found.start('length')]} , {text[found.end('length') :]}"
        by = length_of(found["length"]) * (-1 if _SOONER.search(words) else 1)
        meant = which(re.sub(r"(?i)later|earlier|sooner|extra|another", "", rest), now)
        return Change(meant, how, by=by)
    if both := _not_this_but_that(text, now) or _ending_in_a_time(text, now):
        return Change(which(both[0], now), how, both[1])
    if (found := _REWORDED.match(text)) and (subject := reminding.subject_of(found[2])):
        return Change(which(found[1], now), "reword", subject=subject)
    return Change(which(text, now), how, When(after=SNOOZE) if how == "snooze" else When())


def only_a_time(text: str, now: datetime) -> When | None:
    """Return the time that a text with `digits` gives, if it says nothing else."""
    when, rest = spoken_times.read(text, now)
    return when if when != When() and _is_made_of(_PADDING, rest) else None


def snooze(heard: str, now: datetime) -> When | None:
    """Return the new time, if the words only put off a reminder that has just sounded."""
    text = _in_figures(heard)
    when, rest = spoken_times.read(re.sub(r"(?i)\b(?:later|until|till)\b", "for", text), now)
    asks = any_of(_PUTS_OFF).search(plain(text))
    if not _is_made_of(f"{_PADDING}|{_PUTS_OFF}|{_WITH_IT}", rest):
        return None
    if when == When():
        return When(after=SNOOZE) if re.search(r"snooze|later|\bin a ", plain(text)) else None
    waits = when.after and when.after > timedelta(minutes=1) and re.search(r"(?i)\bin\b", text)
    return when if (asks or waits) and not when.repeats else None


def is_again(heard: str, now: datetime) -> bool:
    """Return whether a request for a reminder is for the last one again."""
    return bool(re.search(r"\b(?:again|snooze)\b", plain(heard)) and snooze(heard, now))


def as_new(heard: str, now: datetime) -> reminding.ReminderRequest | None:
    """Return what "Set the timer to 20 minutes" asks for, of somebody who has no timer."""
    if not re.search(r"\bset (?:\w+ ){0,3}(?:timer|alarm)\b", plain(heard)):
        return None
    text = re.sub(r"(?i)\b(timer|alarm) to (?=\d)", r"\1 for ", spoken_times.digits(heard))
    return reminding.request(text, now)


def asks_how_long(heard: str) -> bool:
    return bool(re.search(r"\bhow (?:long|much)|\b(?:left|remaining|to go)\b", plain(heard)))


def correction(heard: str, now: datetime) -> Change | None:
    """Return the change, if the words only say that a read-back was wrong. It may be empty."""
    wrong = (
        r"no|(?:thats|that is) (?:wrong|not (?:right|it|what i said))|(?:cancel|forget) (?:it|that)"
    )
    if _is_made_of(f"{wrong}|oh|sorry|robin|please", heard):
        return Change() if any_of(wrong).search(plain(heard)) else None
    mends = rf"{wrong}|not|(?:make|change|move) (?:it|that)|i (?:said|meant)|actually|instead|sorry"
    wanted, text = change(heard, now), spoken_times.digits(heard)
    if wanted.how == "reword" and not wanted.which.words:
        return wanted
    rest = spoken_times.read(text, now)[1]
    padded = _is_made_of(rf"{mends}|{_PADDING}|its|to|at|of|remind me|wake me|\d+|\w+day", rest)
    return wanted if padded and any_of(mends).search(plain(text)) and wanted.to != When() else None


def _not_this_but_that(text: str, now: datetime) -> tuple[str, When] | None:
    """Return the old time's words and the new time, of "not Thursday, Friday"."""
    if not (found := _INSTEAD_OF.search(text)):
        return None
    before, words = text[: found.start()], text[found.end() :].split()
    for count in range(1, 7):
        old, rest = " ".join(words[:count]), f"{before} {' '.join(words[count:])}"
        new, subject = spoken_times.read(rest, now)
        sure = not (new.unsure or re.search(r"\b[ap]m\b", subject))
        if only_a_time(old, now) and new != When() and sure:
            return f"{old} {subject}", new
    return None


def _ending_in_a_time(text: str, now: datetime) -> tuple[str, When] | None:
    """Return the words for the old one and the new time, of "change my alarm at five to six"."""
    starts = [0, *(found.end() for found in _LEADS_TO_NEW.finditer(text))]
    if not re.search(r"\b(?:change|move|alter)\b", plain(text)):
        starts += [word.start() for word in re.finditer(r"\b\w", text)]
    for start in starts:
        if to := only_a_time(text[start:], now):
            return re.sub(r"(?i)\bfrom\b", "at", text[:start]), to
    return None


def _in_figures(heard: str) -> str:
    """Return the text with `digits`, and with "another 5 minutes" for "five more minutes"."""
    more = r"(?i)\b(\d+) (?:more|extra) (?=min|hour|sec)"
    return re.sub(more, r"another \1 ", spoken_times.digits(heard))


def _is_made_of(phrases: str, text: str) -> bool:
    return not any_of(phrases).sub("", plain(text)).strip()
