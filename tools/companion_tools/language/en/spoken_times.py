"""Reads when a reminder is wanted, and accounts for every word about time.

Each phrase is used, or plainly belongs to the subject, or leaves the day or the time unsure.
"""

import re
from dataclasses import replace
from datetime import datetime

from companion_tools.language.en import time_phrases
from companion_tools.language.en.time_phrases import GRAMMAR, Phrase, When, digits, next_weekday
from companion_tools.language.en.words import any_of

__all__ = ["When", "digits", "read"]

_TIMES = ("clock", "number", "after", "length")
_DAYS = ("day", "week", "day?")
# What may stand between a request and its own time
_PADDING = re.compile(
    r"(?:\W|\b(?:please|me|us|up|for|an?|the|my|new|set|again|just|and|but|or|no|um|er|robin|i|you"
    r"|need|want|can|could|would|will|alarm|timer|reminder|notification|on(?= +$)|on the dot"
    r"|(?:to|that|which) (?:go(?:es)? off|ring|sound|wake|remind)(?= me| *$))\b)*"
)
_MORE = re.compile(r"\b(?:and|then)(?:,? (?:again|then|also|another|an?|the|1|2nd|alarm|set))* $")
_NAMES = re.compile(rf" (?!(?:{GRAMMAR}|alarms?|timers?|reminders?|calendar|diary)\b)[a-z]")
_DETERMINER = re.compile(r"(?:\b(?:the|my|your|his|her|our|an?|some)|'s) $")
_LEADS = re.compile(r"(?:at|on|in|for|by|from|until|till|every|each|this|next|after|before)\b")
_TITLE = re.compile(
    r"(?:\w+(?<!Yester)(?<!To)day|Daily|Morning|Evening|Night)(?: Night| Morning)?"
    r" (?!Morning|Afternoon|Evening|Night|\w+(?:ary|ber)|March|April|May|Ju|August)[A-Z][a-z]"
)
_OCCASION = re.compile(
    r"(?: \w+)? (?:meeting|appointment|event|party|class|lesson|service|visit|call|game|match"
    r"|conference|interview|flight|train|bus|club|lunch|dinner|session|show|concert)"
)
_ARRANGES = any_of(r"book|order|reserve|arrange|cancel|confirm|move|change|invite")
_REPORTS = any_of(r"tell|ask|say|know|that|about|of|if|whether|is|are|for")
_CONDITION = re.compile(r"(?:on|when(?! it)|during|once|next|if|unless|whenever|while)\b")
_HINTS = {
    "am": any_of(r"(?<!good )morning|breakfast"),
    "pm": any_of(r"(?<!good )(?:evening|night)|(?:to|for|have|about|a) (?:dinner|supper)|bed"),
}


def read(
    text: str, now: datetime, request: tuple[int, int] | None = None, timer: bool = False
) -> tuple[When, str]:
    """Return the time that `text` gives, and `text` with it blanked. Numbers must be in figures.

    `request` is the span of words such as "remind me". Without one, the text is all about a time.
    """
    reading = _Reading(text, now, request, timer)
    rest, parts = text, []
    for phrase in reading.phrases:
        if (part := reading.meaning(phrase)) is None:
            continue
        parts.append(part)
        if not (request and (reading.is_kept(phrase) or part.unsure)):
            rest = _blanked(rest, phrase)
    when = _completed(_merged([*parts, reading.conflicts()]), now)
    hints = [half for half, words in _HINTS.items() if words.search(text.lower())]
    if when.clock and 7 <= when.clock.hour < 11 and not when.half and len(hints) == 1:
        when = replace(when, half=hints[0])  # "my morning tablets" says which eight o'clock
    return when, rest


def _blanked(text: str, phrase: Phrase) -> str:
    return text[: phrase.start] + " " * (phrase.end - phrase.start) + text[phrase.end :]


class _Reading:
    """The phrases of an utterance, each judged by where it stands."""

    def __init__(
        self, text: str, now: datetime, request: tuple[int, int] | None, timer: bool
    ) -> None:
        self._text = "".join(letter.lower()[0] for letter in text)
        self._cased, self._request, self._timer = text, request, timer
        self._subject_start = request[1] if request else 0
        found = time_phrases.phrases(self._text, now)
        self.phrases = [one for one in found if not self._is_not_a_time(one)]
        self._bare = self._text  # with spaces in place of the phrases, but for those in names
        for one in self.phrases:
            self._bare = self._bare if self._names(one) else _blanked(self._bare, one)
        self._near = [one for one in self.phrases if self._is_near(one)]
        self._near_time = any(one.kind in _TIMES for one in self._near)
        self._near_day = any(one.when.has_day or one.when.after for one in self._near)
        self._clocks = [one for one in self.phrases if one.kind == "clock"]
        self._offset = next((one for one in self.phrases if one.kind == "offset"), None)

    def meaning(self, one: Phrase) -> When | None:
        """Return what a phrase says of the reminder's time, or None if it is of the subject."""
        if one in self._near or one.kind == "end":
            return one.when
        of_day = one.kind in (*_DAYS, "repeat")
        unsure = When(unsure_day=of_day, unsure_clock=not of_day)
        if self._names(one):
            return self._meaning_in_name(one, unsure)
        if one.kind == "repeat":
            return one.when
        is_for = self._words(one).startswith("for ")
        before = self._bare[self._subject_start : one.start]
        if one.kind in _DAYS and self._near_time:
            if self._near_day or (is_for and not self._timer):  # "at four, to book it for Friday"
                return None
            return unsure if self._clocks[1:] or _REPORTS.search(before) else one.when
        if one.kind == "part" and _NAMES.match(self._text, one.end) and self._clocks:
            return None if self._near_time else unsure  # "in the morning room"
        if one.kind == "part":
            return None if self._near_time and (self._clocks[1:] or not self._clocks) else one.when
        if self._near_time:  # "at three, that the doctor comes at four"
            return None if one.kind != "offset" or self._text[one.end :].strip(" .") else unsure
        if one.kind == "length" and not self._timer:  # "to walk for ten minutes"
            return None if is_for else unsure
        if one.kind == "number" and not (self._timer and is_for):  # "a table for two"
            return None if is_for and self._clocks else unsure
        return unsure if is_for and _ARRANGES.search(before) else one.when

    def _meaning_in_name(self, one: Phrase, unsure: When) -> When | None:
        """Return what a phrase in a thing's name says of the time, if nothing else gives that."""
        if one.kind == "clock":  # "the six o'clock news"
            others = (o for o in self.phrases if o.kind in ("clock", "after") and o != one)
            return None if self._near_time or any(others) else one.when
        if self._near_time or self._near_day:
            return None
        owns, occasion = self._words(one).endswith("'s"), _OCCASION.match(self._text, one.end)
        if owns and occasion and not re.search(r"\bto\b", self._subject_before(one)):
            return one.when  # "about tomorrow's meeting at three"
        return unsure if (owns or occasion) and unsure.unsure_day else None

    def is_kept(self, one: Phrase) -> bool:
        """Return whether the subject needs a phrase that is used, as in "the nurse comes at 3"."""
        anchors = self._offset and one.kind == "clock" and one not in self._near
        return bool(anchors) or self._names(one)

    def conflicts(self) -> When:
        """Return what is wrong with the phrases taken together, or with the words between them."""
        kinds = (*_TIMES, "part", "clock?", "count")
        timed = [one for one in self.phrases if one.kind in kinds or one.when.half]
        several = any(_MORE.search(self._text[: one.start]) for one in timed[1:])
        # Of "at two, an hour before the nurse comes", two is not the nurse's time.
        offset, asked_at = self._offset, self._request[0] if self._request else 0
        own = offset in self._near and offset and any(
            one in self._near and asked_at <= one.start < offset.start for one in self._clocks
        )  # fmt: skip
        dated = [one for one in self.phrases if one.kind in _DAYS]
        unknown = any(_MORE.search(self._text[: one.start]) for one in dated[1:])
        if self._request and (padding := _PADDING.match(self._bare, self._request[1])):
            rest = self._bare[padding.end() :]  # "Remind me on pension day to ..."
            linked = self._timer or re.search(r"\b(?:to|that|about)\b", rest)
            unknown |= bool(linked and _CONDITION.match(rest))
        return When(odd_repeat=several, unsure_clock=bool(own), unsure_day=unknown)

    def _words(self, one: Phrase) -> str:
        return self._text[one.start : one.end]

    def _subject_before(self, one: Phrase) -> str:
        return self._text[self._subject_start : one.start]

    def _is_not_a_time(self, one: Phrase) -> bool:
        """Return whether it is a greeting, or a number of something: "2 tablets", "flat 4"."""
        before, words = self._text[: one.start], self._words(one)
        if one.kind not in ("count", "number") or not words.isdigit():
            return one.kind == "greeting"
        if _NAMES.match(self._text, one.end) or re.match(r" (?:alarm|of)", self._text[one.end :]):
            return not re.search(r"\d[ ,]*$", before) or int(words) < 10
        label = re.search(rf"\b(?!(?:{GRAMMAR}|past|around|am|pm|noon)\b)[a-z]+ [£$]?$", before)
        asks = self._request is None or abs(one.start - self._request[1]) < 2
        return bool(label) and not (asks or re.search(r"(?:clock|day|end|up|\dam) $", before))

    def _names(self, one: Phrase) -> bool:
        """Return whether it is part of a thing's name, as in "the Sunday joint"."""
        words = self._words(one)
        if _TITLE.match(self._cased, one.start) and self._subject_before(one).strip(" ,"):
            return True
        if not _NAMES.match(self._text, one.end) or _LEADS.match(words):
            return False
        if words.endswith("'s"):
            return self._request is not None
        feast = words in ("christmas", "xmas", "easter", "halloween")
        return feast or bool(_DETERMINER.search(self._text[: one.start]))

    def _is_near(self, one: Phrase) -> bool:
        """Return whether it is the request's own, with nothing of the subject between them."""
        if self._names(one):
            return False
        if not self._request:
            return True
        start, end = self._request
        if one.start >= start:
            return bool(_PADDING.fullmatch(self._bare[end : one.start]))
        # "The nurse comes at four, remind me at three" has a clause of its own.
        opens = one.kind == "length" or _PADDING.fullmatch(self._bare[: one.start])
        return bool(opens and _PADDING.fullmatch(self._bare[one.end : start]))


def _merged(parts: list[When]) -> When:
    """Return all that the parts say. Two that disagree leave it unsure."""
    when = When()
    for part in parts:
        said = part.said
        if when.every and part.every:  # "every morning on weekdays"
            said["every"] = tuple(day for day in when.every if day in part.every)
            said["odd_repeat"] = when.odd_repeat or part.odd_repeat or not said["every"]
        for name in said.keys() & when.said.keys() - {"every", "odd_repeat"}:
            if said[name] != getattr(when, name) and not (name == "half" and when.night):
                timed = name in ("after", "clock", "half", "offset")
                said["unsure_clock" if timed else "unsure_day"] = True
        at_night = part.night and not part.clock and when.clock and when.clock.hour < 5
        if at_night and when.half == "am":  # "2 am tonight"
            said |= {"half": "am", "unsure_clock": when.unsure_clock}
        when = replace(when, **said)  # type: ignore[arg-type]
    return when


def _completed(when: When, now: datetime) -> When:
    """Return the time that the parts make together, marked unsure if they make none."""
    if when.after and (when.clock or when.offset or when.half or when.has_day):
        today = when == When(after=when.after, day=now.date())
        return when if today else replace(when, after=None, unsure_clock=True)
    if when.weekday is not None and when.day:  # "on Friday next week"
        day = next_weekday(when.weekday, when.day)
        fits = when.repeats or day <= (when.until or when.day)
        until, unsure = when.until if when.repeats else None, when.unsure_day or not fits
        when = replace(when, day=day, weekday=None, until=until, unsure_day=unsure)
    if when.every and when.but:
        every = tuple(day for day in when.every if day not in when.but)
        when = replace(when, every=every, but=(), odd_repeat=when.odd_repeat or not every)
    loose = when.but or ((when.until or when.lasts) and not when.repeats)
    return replace(when, unsure_day=True) if loose or (when.months and not when.day) else when
