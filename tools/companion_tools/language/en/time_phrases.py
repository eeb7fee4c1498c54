"""Finds each phrase about time in an utterance, including those whose meaning is not known.

No library that we tried reads "half four" or "ten to six", or says which words it passed over.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta
from text_to_num import alpha2digit

from companion_tools.language.en.dates import MONTHS, WEEKDAYS

DAWN = 4  # before this hour, "tomorrow" is the day that is about to begin


@dataclass(frozen=True)
class When:
    """As much of a time as was said."""

    after: timedelta | None = None
    clock: time | None = None
    half: str = ""  # "am" or "pm", if anything said which
    night: bool = False  # so its small hours are on the next day
    offset: timedelta | None = None  # from the time that was named
    day: date | None = None  # of a repeat, its first
    weekday: int | None = None  # which may be today's
    every: tuple[int, ...] = ()  # Monday is 0
    but: tuple[int, ...] = ()
    weeks: int = 0  # between repeats
    months: int = 0
    until: date | None = None
    lasts: timedelta | None = None  # as in "for five days"
    # What must be asked for, since a word about it was not understood
    unsure_day: bool = False
    unsure_clock: bool = False
    odd_repeat: bool = False  # such as every four hours, or twice a day

    @property
    def repeats(self) -> bool:
        return bool(self.every or self.weeks or self.months)

    @property
    def has_day(self) -> bool:
        return bool(self.day) or self.weekday is not None or self.repeats

    @property
    def unsure(self) -> bool:
        return self.unsure_day or self.unsure_clock

    @property
    def said(self) -> dict[str, object]:
        return {name: v for name, v in vars(self).items() if v != getattr(When, name)}

    def over(self, earlier: "When") -> "When":
        """Return `earlier`, corrected by this."""
        if self.after:
            return self
        if self.has_day:
            earlier = replace(earlier, day=None, weekday=None, unsure_day=False)
        if self.clock:
            earlier = replace(earlier, offset=None, unsure_clock=False)
        return replace(earlier, **{"after": None} | self.said)  # type: ignore[arg-type]


class Phrase(NamedTuple):
    """A run of words about time, with its place in the text and what it says."""

    kind: str  # as in `_RULES`
    start: int
    end: int
    when: When


_MONTHS = [month.lower() for month in MONTHS]
_FEASTS = {"christmas eve": (12, 24), "christmas day": (12, 25), "boxing day": (12, 26)}
_FEASTS |= {"new year's eve": (12, 31), "new year's day": (1, 1)}
_DAY, _PART = "|".join(WEEKDAYS), "morning|afternoon|evening|night"
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS) + "|sept"
_ABOUT = r"(?:(?:about|around|roughly|exactly|another|just) )?"
# A word that follows a number or a day, and shows that it does not count or name anything
GRAMMAR = (
    r"to|that|about|of|for|at|on|in|by|from|and|or|but|so|then|the|a|an|my|i|me|it|is|with|when"
    r"|around|if|because|please|thanks?|instead|again|not|no|o'?clock|until|till|every|each|next|this"
    rf"|tomorrow|today|tonight|daily|(?:{_DAY}|{_PART})s?|remind|wake|set|can|could|will|would"
)
_ENDS = rf"(?! (?!(?:{GRAMMAR})\b)[a-z])"

_SECONDS = {"sec": 1, "min": 60, "hour": 3600, "hr": 3600, "day": 86400, "night": 86400}
_SECONDS |= {"week": 7 * 86400, "fortnight": 14 * 86400}
_AMOUNTS = {"a": 1, "an": 1, "a couple of": 2, "a couple": 2, "a few": 5, "half a": 0.5}
_AMOUNTS |= {"half an": 0.5, "a half": 0.5, "half": 0.5, "3 quarters of an": 0.75}
_AMOUNTS |= dict.fromkeys(("quarter of an", "a quarter of an", "a quarter", "quarter"), 0.25)
_FRACTIONS = {"a half": 0.5, "a quarter": 0.25, "3 quarters": 0.75}
_AMOUNT = rf"{'|'.join(sorted(_AMOUNTS, key=len, reverse=True))}|\d{{1,3}}(?:\.\d\d?)?"
_AND_A = rf"(?: and ({'|'.join(_FRACTIONS)}))?"
_PIECE = rf"({_AMOUNT}){_AND_A}[ -]?(sec|min|hour|hr)(?:ond|ute)?s?\b(?:'s?)?{_AND_A}"
LENGTH = (
    rf"{_ABOUT}(?P<length>{_PIECE}(?:,?(?: and)? {_PIECE}){{0,2}}"
    rf"(?:(?:(?<=hour)|(?<=hours))(?: and)? [1-5]?[05]\b{_ENDS})?)"
)
_DAYS = r"(?P<count>\d{1,3}|a couple of|a|the(?= (?:day|week) before)) (?P<unit>day|week|fortnight)"
_DAYS += r"s?\b(?:'s?)?"

_AT = rf"(?:(?:at|for|by) )?{_ABOUT}"
_HOUR = r"(?P<hour>[01]?\d|2[0-3])"
_NAMED = r"(?:12 (?:o'?clock )?)?(?P<named>noon|mid[ -]?day|midnight)"
_HALF = r"(?:,? ?(?P<half>[ap])\.? ?m\b(?:\.(?= (?-i:[a-z])|,))?)"
_OCLOCK = r"(?: ?o'? ?clock)"
_MINUTES = r"(?:[:.]|[ -]?(?=\d\d)| oh? | 0 )(?P<minutes>[0-5]?\d)(?![\d/])"
_CLOCKS = (
    rf"{_AT}(?:a )?(?P<minutes>quarter|half(?![ -]t)|5|10|20|25|[1-5]?\d(?= min| past))"
    rf"(?: min(?:ute)?s?)?[ -](?P<way>past|after|to|till)[ -](?:{_NAMED}|{_HOUR}(?![:.]\d))"
    rf"{_OCLOCK}?{_HALF}?",
    rf"{_AT}(?P<minutes>half) {_HOUR}{_HALF}?",
    rf"{_AT}{_HOUR}[:.](?P<minutes>[0-5]\d)(?::00)?{_OCLOCK}?{_HALF}?",
    rf"(?:at|by) {_ABOUT}{_HOUR}{_MINUTES}(?P<full> hours)?",
    rf"{_AT}{_HOUR}(?:{_MINUTES})?(?:{_OCLOCK}?{_HALF}|{_OCLOCK}|(?= in the (?:{_PART})))",
    rf"(?:at|by) {_ABOUT}{_HOUR}(?:-?ish| sharp)?",
    rf"{_AT}{_HOUR}(?P<minutes>00)(?P<full> hours)",
    rf"{_AT}{_NAMED}",
)

_LOOSELY = r"(?:later (?:on )?|early )?"
_ON = rf"{_LOOSELY}(?:(?P<lead>on|for|by|until|till|from|(?:starting|beginning)(?: on| from)?) )?"
_NTH = r"(?P<nth>\d\d?)(?:st|nd|rd|th)"
_OF_WEEK = rf"(?:(?:this |next )?(?P<weekday>{_DAY}),? )?"
_YEAR = r"(?:,? (?P<year>20\d\d))?"
_NEAR_DAY = (
    rf"(?:(?:(?:this )?coming|this|(?P<next>next)) )?(?P<weekday>{_DAY})"
    r"|(?P<near>(?:the )?day after tomorrow|tomm?orr?ow|today|yesterday)"
)
_SOME_DAYS = rf"(?:{_DAY}|week ?day|weekend|work(?:ing )?day)s?"
_LIST = rf"(?P<days>{_SOME_DAYS}(?:(?:,? and|,| or| to| through|)(?: on)? {_SOME_DAYS})*)"
_EVERY = r"(?:every ?|each )(?:single )?(?:(?P<gap>other|2nd|[1-9]) )?"
_HYPHENED = re.compile(r"(?i)\b(one|two|three|four|five|six|eight|nine|\w*(?:te?en|ty|lve|ven))-")
_MEALS = r"breakfast|lunch|dinner|tea|supper|bed|meals?"


def digits(text: str) -> str:
    """Return the text with its numbers in figures."""
    text = _HYPHENED.sub(r"\1 ", " ".join(text.replace("’", "'").split()))
    text = re.sub(r"(?<=\d) 2nd\b", " second", alpha2digit(text, "en", threshold=0))
    return re.sub(r"\b(\d)2nd(?= timer| countdown)", r"\g<1>0 second", text)


def length_of(words: str) -> timedelta:
    pieces = re.findall(_PIECE, re.sub(r"(?<=\d)$", " minutes", words.lower()))  # "an hour and 10"
    seconds = sum(
        ((_AMOUNTS.get(amount) or float(amount)) + _FRACTIONS.get(part or more, 0)) * _SECONDS[unit]
        for amount, part, unit, more in pieces
    )
    return timedelta(seconds=seconds)


Found = dict[str, str]


def _length(found: Found, now: datetime) -> When:
    return When(after=length_of(found["length"]))


def _count(found: Found) -> timedelta:
    count = {"a": 1, "the": 1, "a couple of": 2}.get(found["count"]) or int(found["count"])
    return timedelta(seconds=count * _SECONDS[found["unit"]])


def _offset(found: Found, now: datetime) -> When:
    length = length_of(found["length"]) if "length" in found else _count(found)
    return When(offset=length if found["way"] == "after" else -length)


def _clock(found: Found, now: datetime) -> When:
    said, named = found.get("minutes", "0"), found.get("named")
    minutes = {"quarter": 15, "half": 30}.get(said) or int(said)
    hour, half = int(found.get("hour", 12)), found.get("half", "")
    if named or hour > 12:
        half = "a" if named == "midnight" else "p"
    elif found["hour"].startswith("0") or ("full" in found and hour < 12):
        half = half or "a"
    past = -minutes if found.get("way") in ("to", "till") else minutes
    hour, minutes = divmod((hour % 12 + 12 * (half == "p")) * 60 + past, 60)
    half = half and ("am", "pm")[hour % 24 >= 12]
    return When(clock=time(hour % 12, minutes), half=half, night=named == "midnight")


def _part(found: Found, now: datetime) -> When:
    day = now.date() if "today" in found else None
    late = found["part"] in ("evening", "night")
    return When(half="am" if found["part"] == "morning" else "pm", night=late, day=day)


def next_weekday(weekday: int, today: date) -> date:
    """Return the first day, from today on, that is that day of the week."""
    return today + timedelta((weekday - today.weekday()) % 7)


def _day(found: Found, now: datetime) -> When:
    today, name = now.date(), found.get("weekday")
    weekday = WEEKDAYS.index(name) if name else None
    is_end = found.get("lead") in ("until", "till")
    if near := found.get("near"):
        ahead = {"today": 0, "yesterday": -1}.get(near, 1 + ("after" in near) - (now.hour < DAWN))
        day = today + timedelta(ahead)
    elif weekday is None:
        day = today
    elif found.keys() & {"count", "week"} or is_end:
        day = next_weekday(weekday, today)
    elif "next" in found and weekday == today.weekday():
        day = today + timedelta(7)
    else:
        return When(weekday=weekday)
    day += _count(found) if "count" in found else timedelta(7 * ("week" in found))
    return When(until=day) if is_end else When(day=day)


def _date(found: Found, now: datetime) -> When:
    month, nth = _FEASTS.get(found.get("feast", ""), (0, int(found.get("nth", 0))))
    if name := found.get("month"):
        month = [one[:3] for one in _MONTHS].index(name[:3]) + 1
    elif which := found.get("which"):
        month = (now + relativedelta(months=which == "next")).month
    coming = (now.date() + timedelta(days) for days in range(366))
    day = next((one for one in coming if one.day == nth and month in (0, one.month)), None)
    wrong_weekday = day and found.get("weekday") not in (None, WEEKDAYS[day.weekday()])
    if not day or wrong_weekday or int(found.get("year", day.year)) != day.year:
        return When(unsure_day=True)
    if found.get("lead") in ("until", "till"):
        return When(until=day)
    return When(day=day, months=int("monthly" in found))


def _week(found: Found, now: datetime) -> When:
    sunday = next_weekday(6, now.date()) + timedelta(7 * ("next" in found))
    first = sunday - timedelta(1 if "end" in found else 6)
    return When(day=max(first, now.date()), until=sunday)


def _weekdays(words: str) -> tuple[int, ...]:
    days = [WEEKDAYS.index(name) for name in re.findall(_DAY, words)]
    if days[1:] and re.search(" (?:to|through) ", words):
        days += [(days[0] + ahead) % 7 for ahead in range((days[1] - days[0]) % 7)]
    days += [5, 6] * ("weekend" in words) + [*range(5)] * bool(re.search("k ?day|work", words))
    return tuple(sorted(set(days)))


def _repeat(found: Found, now: datetime) -> When:
    said, unit = found.get("gap", "1"), found.get("unit", "")
    gap = int(said) if said.isdigit() else 2
    if "days" in found:
        return When(every=_weekdays(found["days"]), weeks=gap * (gap > 1))
    if unit == "month":
        return When(months=gap)
    if unit in ("week", "fortnight"):
        return When(weeks=gap * (1 + (unit == "fortnight")))
    part = _part({"part": unit}, now) if unit in _PART.split("|") else When()
    return replace(part, every=tuple(range(7)), odd_repeat=gap > 1)


def _some_days(found: Found, now: datetime) -> When:
    days, tomorrow = _weekdays(found["days"]), now.date() + timedelta(1)
    return When(every=days, until=max(next_weekday(day, tomorrow) for day in days))


Meaning = Callable[[Found, datetime], When] | When
_RULES: tuple[tuple[str, Meaning, tuple[str, ...]], ...] = (
    ("greeting", When(), (rf"good (?:{_PART})|my day|for the day",)),
    ("clock", _clock, _CLOCKS),
    ("after", _length, (
        rf"(?:in|after|when it(?:'s| has) been) {LENGTH}(?: time| from now)?",
        rf"(?:for )?{LENGTH} from now",
        rf"(?:when )?{LENGTH}(?: (?:is|are|has|have))? (?:up|gone(?: by)?|passed)",
    )),
    ("length", _length, (rf"(?:(?:for|of|from) )?{LENGTH}",)),
    ("number", _clock, (rf"(?:for )?{_ABOUT}{_HOUR}(?:{_MINUTES})?{_ENDS}",)),
    ("offset", _offset, tuple(
        rf"(?:for )?{amount} (?P<way>before(?:hand)?|prior(?: to)?|ahead of|in advance(?: of)?"
        r"|early|after)" for amount in (LENGTH, _DAYS)
    )),
    ("part", _part, (
        rf"{_LOOSELY}(?:for )?(?P<today>this |to)(?P<part>{_PART})",
        rf"{_LOOSELY}(?:in the |at )?(?P<part>{_PART})s?",
    )),
    ("day", _day, (
        rf"{_ON}(?:{_NEAR_DAY})(?:'s?)?",
        rf"{_ON}(?:in )?{_DAYS}(?: on| from)? (?:{_NEAR_DAY}|now)",
        rf"{_ON}(?:{_NEAR_DAY}) (?P<week>week)",
        rf"in {_DAYS}(?: time)?",
    )),
    ("day", _date, (
        rf"{_ON}{_OF_WEEK}(?:the )?{_NTH}?(?: of)? (?P<month>{_MONTH}){_YEAR}",
        rf"{_ON}{_OF_WEEK}(?P<month>{_MONTH})\.? (?:the )?{_NTH}?(?![:.]\d| ?[ap]\.?m\b){_YEAR}",
        rf"{_ON}{_OF_WEEK}(?:the )?{_NTH}(?: of)? (?P<which>this|next) month",
        rf"{_ON}(?:the )?{_NTH}(?: day)? of (?P<monthly>each|every) month",
        rf"(?=on |the |until |till |from |for |{_DAY}){_ON}{_OF_WEEK}(?:the )?{_NTH}{_ENDS}",
        rf"{_ON}(?P<feast>{'|'.join(_FEASTS)})",
    )),
    ("week", _week, (
        r"(?:(?:for|of|on|at|over) )?(?:the rest of )?(?:this|(?P<next>next)) week(?P<end>end)?",
        r"(?:(?:for|at|over) )?the (?:rest of the week|week(?P<end>end))",
    )),
    ("repeat", _repeat, (
        rf"(?:(?:for|on) )?{_EVERY}{_LIST}",
        rf"(?:(?:on|at|for|from) )?(?=\w+(?:day|end)s|\w+day (?:to|through) |week ?day){_LIST}",
        rf"(?:for )?(?:{_EVERY}|once a )(?P<unit>day|week|fortnight|month|{_PART})s?"
        r"(?: of the week)?",
        r"(?P<unit>dai|night|week|fortnight|month)ly",
    )),
    ("repeat", _some_days, (rf"(?:on |for )?(?=\w+day(?: and|, \w+day,? and) ){_LIST}(?<!and)",)),
    ("end", lambda found, now: When(but=_weekdays(found["days"])), (
        rf"(?:but(?: not)?|except|apart from|other than|not)(?: on| for| at)?(?: the)? {_LIST}",
    )),
    ("end", lambda found, now: When(lasts=_count(found)), (rf"for (?:the next )?{_DAYS}",)),
    # The others are about time, and mean nothing that can be set.
    ("end", When(odd_repeat=True), (
        r"(?:every|each) (?:\w+ ){0,4}?(?:min(?:ute)?|hour|day|week|month|year|time|meal)s?",
        rf"(?:every|each) (?:\w+ )?(?:{_DAY}|{_MONTH}|{_MEALS}|christmas|\w+time|\d\w*)",
        rf"(?:on )?(?:the )?(?:\d\w\w|last) (?:{_DAY}|day) (?:of|in) (?:each|every) month",
        r"hourly|yearly|annually|twice|thrice|\d+ times|alternate|regularly|bi-?(?:week|month)ly",
    )),
    ("day?", When(unsure_day=True), (
        r"(?:days?|weeks?|weekend|fortnight|months?|years?|eve|tues?|weds?|thur?s?|fri|mon)(?:'s)?",
        r"christmas|xmas|easter|halloween|thanksgiving|\d+(?:st|nd|rd|th)|\d+/\d+(?:/\d+)?|20\d\d",
        rf"(?:in|on|of|by|this|next|until|till|during|early|late|mid) (?:{_MONTH})(?!')",
        r"on (?:[\w']+ ){0,2}(?:(?:birth|holi|pay)days?|anniversary)|on the \d+(?:st|nd|rd|th)",
        rf"(?:last|following|after next|not(?: on)?) (?:{_DAY}|today|tomorrow|tonight)|after next",
        r"(?:this|next|in) (?:the )?(?:spring|summer|autumn|winter)|tom+or+ows|recurring|repeating",
        rf"(?:on )?(?:the )?\d\w\w (?:{_DAY})|on (?!this|next|every|each)[a-z]+(?<!day) (?:{_DAY})",
        rf"(?:good|bank holiday|easter|shrove|pancake|ash|palm|mothering|remembrance) (?:{_DAY})",
        r"until|till|except|always|from now on|every|often|sometimes|occasionally|now and then",
    )),
    ("clock?", When(unsure_clock=True), (
        r"before(?:hand)?|after(?:wards)?|prior|advance|ahead|earl(?:y|ier)|later?|soon|between",
        r"hours?|min(?:ute)?s?|seconds?|o'?clock|[ap]\.m|pm|past|ago",
        r"(?:half|quarter)(?! an?\b| of (?:an?|the|my)\b)",
        rf"(?:at|by|around|after|before) (?:{_MEALS})(?: ?time)?|(?:{_MEALS})[ -]?time|1st thing",
        r"dawn|dusk|sunrise|sunset|overnight|[ecmp][sd]t|gmt|utc|bst|eastern|pacific|time ?zone",
        r"(?:at )?(?:5|10|20|25) to(?=\W*$| to\b)|(?:when|once|as soon as) (?:i|we|she|he|they)",
        r"(?:from|not(?: at)?) (?=\d)\S+(?: to \d+)?",
    )),
    ("count", When(unsure_clock=True), (r"\d+(?:[:.]\d+)*",)),
)  # fmt: skip
_COMPILED = [
    (kind, meaning, re.compile(rf"(?:{pattern})(?![\w/]|[:.]\d)", re.IGNORECASE))
    for kind, meaning, patterns in _RULES
    for pattern in patterns
]


def phrases(text: str, now: datetime) -> Iterator[Phrase]:
    """Yield the phrases of a text that has `digits`. Of those that overlap, the longest counts."""
    reached = 0
    for start in (word.start() for word in re.finditer(r"(?<!\w')\b\w", text)):
        if start < reached:
            continue
        found = [
            (m, kind, means) for kind, means, rule in _COMPILED if (m := rule.match(text, start))
        ]
        if found:
            match, kind, means = max(found, key=lambda one: one[0].end())
            groups = {name: words.lower() for name, words in match.groupdict().items() if words}
            reached = match.end()
            yield Phrase(kind, start, reached, means(groups, now) if callable(means) else means)
