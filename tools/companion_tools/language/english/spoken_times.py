"""Finds when a reminder is wanted. text2num reads the numbers, and dateparser the calendar.

No library that we tried reads "half four" or "ten to six", so the clock has rules here.
"""

import re
from dataclasses import dataclass, fields, replace
from datetime import date, datetime, time, timedelta

from text_to_num import alpha2digit

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


@dataclass(frozen=True)
class When:
    """As much as was said."""

    after: timedelta | None = None
    clock: time | None = None
    half: str = ""  # "am" or "pm", if anything said which
    day: date | None = None
    weekday: int | None = None  # which may be today's
    every: tuple[int, ...] = ()  # Monday is 0
    weekly: bool = False
    odd_repeat: bool = False  # such as every four hours, or twice a day

    def over(self, earlier: "When") -> "When":
        """What is said later corrects what was said before."""
        if self.after:
            return When(self.after)
        moved = self.day or self.every or self.weekday is not None
        base = replace(earlier, day=None, weekday=None) if moved else earlier
        said = {f.name: getattr(self, f.name) for f in fields(self)}
        changes = {name: value for name, value in said.items() if value != getattr(When(), name)}
        return replace(base, after=None, **changes)


_DAY = "|".join(WEEKDAYS)
_MONTH = "january|february|march|april|may|june|july|august|september|october|november|december"
_PART = r"morning|afternoon|evening|night"
_ABOUT = r"(?:(?:about|around|roughly|exactly|another|just) )?"
_SECONDS = {"second": 1, "min": 60, "minute": 60, "hour": 3600}
_AMOUNTS = {"a": 1, "an": 1, "a couple of": 2, "a few": 5, "half a": 0.5, "half an": 0.5}
_AMOUNTS |= {
    "a half": 0.5,
    "quarter of an": 0.25,
    "a quarter of an": 0.25,
    "3 quarters of an": 0.75,
}
_PIECE = (
    rf"({'|'.join(sorted(_AMOUNTS, key=len, reverse=True))}|\d{{1,4}}(?:\.\d)?)( and a half)?[ -]"
    r"(second|minute|min|hour)s?\b'?s?( and a half)?"
)
_LENGTH = rf"{_ABOUT}(?P<length>{_PIECE}(?:,?(?: and)? {_PIECE}|(?<=hour) and [1-5]?[05]\b)?)"
TIMES_IT = re.compile(r"\btimer|\btime (?:me|my|it|that|\d)", re.IGNORECASE)
# "Walk for ten minutes" says how long, and not when.
_AFTER = (
    rf"(?:in|after) {_LENGTH}(?: time| from now)?",
    rf"(?:(?<=alarm )|(?<=reminder ))(?:for|of) {_LENGTH}",
    rf"{_LENGTH}(?: (?:is|are|has|have))? (?:up|gone|passed)\b",
    rf"{_LENGTH} from now",
    rf"^\W*(?:for )?{_LENGTH}(?=\W*(?:please\W*)?$)",
)
_AT = rf"(?:(?:at|for|by) )?{_ABOUT}"
_HOUR = r"(?P<hour>[01]?\d|2[0-3])"
_HALF = r"(?: ?(?P<half>[ap])\.? ?m\b\.?)"
_NOT_A_COUNT = (
    r"(?=\W*$|[,.?!]| (?:to|in the|at night|tomorrow|tonight|today|this|on|every|please)\b)"
)
_CLOCKS = (
    rf"{_AT}(?:a )?(?P<minutes>quarter|half|5|10|20|25|\d\d?(?= minutes))(?: minutes)?"
    rf" (?P<way>past|after|to|till) {_HOUR}\b(?: o'?clock)?{_HALF}?",
    rf"{_AT}(?P<minutes>half) {_HOUR}\b{_HALF}?",
    rf"{_AT}{_HOUR}[:.](?P<minutes>[0-5]\d)(?!\d){_HALF}?",
    rf"(?:(?:at|for|by) |^){_ABOUT}{_HOUR}"
    rf"(?:[ -]?(?=\d\d)| oh? )(?P<minutes>[0-5]?\d)(?!\d){_HALF}?",
    rf"{_AT}{_HOUR}(?: o'?clock{_HALF.replace('half', 'also')}?|{_HALF})",
    rf"(?:at|by) {_ABOUT}{_HOUR}(?:ish| sharp)?\b",
    rf"(?:for |about |around |(?<=it's )|^\W*(?:no,? )?(?:make it |i said )?){_HOUR}{_NOT_A_COUNT}",
    rf"{_AT}(?:12 )?(?P<named>noon|midday|midnight)\b",
)
_SEVERAL = (
    r"every (?:other|\d+|few|half|hour|month|year|fortnight)|hourly|monthly",
    rf"twice|times a day|(?:except|apart from|but not)(?: on)? (?:{_DAY})",
    rf"(?:{_PART}) and (?:{_PART})",
    r"at \d[\d:.]*(?: ?[ap]\.?m\.?| o'?clock| in the \w+)?,? and (?:again )?(?:at )?\d",
)
# "The taxi for Friday" says what, and not when.
_FOR = r"(?:(?:(?<=reminder )|(?<=alarm )|(?<= in )|(?<=  )|^)for |(?<!for ))"
_REPEATS = {"weekday": range(5), "weekend": range(5, 7)}


def digits(text: str) -> str:
    return str(alpha2digit(text.replace("’", "'"), "en", threshold=0))


class _Reader:
    """Takes each phrase out of the text as it reads it. One after `start` is preferred."""

    def __init__(self, text: str, start: int) -> None:
        self.text, self._start = text, start

    def take(self, *patterns: str) -> dict[str, str] | None:
        for start in self._start, 0:
            rules = (re.compile(rf"(?<![\w:.]){one}", re.IGNORECASE) for one in patterns)
            if found := [match for rule in rules if (match := rule.search(self.text, start))]:
                first = min(found, key=lambda match: (match.start(), -match.end()))
                self.text = self.text.replace(first[0], " " * len(first[0]), 1)
                return {name: (words or "").lower() for name, words in first.groupdict().items()}
        return None


def read(text: str, today: date, start: int = 0) -> tuple[When, str]:
    """When `text`, which has `digits`, says; and the text with spaces in place of that."""
    reader = _Reader(text, start)
    if reader.take(*_SEVERAL) is not None:
        return When(odd_repeat=True), reader.text
    any_length = [rf"(?:(?:for|of) )?{_LENGTH}"] if TIMES_IT.search(text) else []
    if found := reader.take(*_AFTER, *any_length):
        return When(_length(found["length"])), reader.text
    when = _clock(reader.take(*_CLOCKS))
    daily = reader.take(rf"(?:every|each) (?:single )?(?P<unit>day|weekday|weekend|{_PART})\b")
    daily = daily or reader.take(r"(?:(?:on|at) )?(?P<unit>daily|nightly|weekdays|weekends)\b")
    days = rf"(?:{_DAY})s?(?:(?:,| and|, and| to) (?:{_DAY})s?)*"
    named = reader.take(
        rf"(?:every|each) (?P<days>{days})",
        rf"(?:on )?(?=\w+days|\w+day to \w+day)(?P<days>{days})",
    )
    if named:
        when = replace(when, every=_weekdays(named["days"]))
    elif daily:
        when = replace(when, every=tuple(_REPEATS.get(daily["unit"].rstrip("s"), range(7))))
    else:
        when = replace(
            _day(reader, when, today), weekly=reader.take("every week|weekly") is not None
        )
    tonight = reader.take(r"(?P<part>tonight)\b")
    # "My morning tablets" keeps its word, but says which eight o'clock is meant.
    part = tonight or reader.take(rf"(?:in the |at |this |(?<=  ))(?P<part>{_PART})s?\b")
    in_passing = text.lower() if when.clock and 7 <= when.clock.hour < 11 else ""
    words = part["part"] if part else f"{(daily or {}).get('unit', '')} {in_passing}"
    hint = re.search(rf"(?<!good )(?:{_PART})", words)
    if hint and not when.half:
        small_hours = hint[0] == "night" and when.clock and when.clock.hour % 12 < 5
        when = replace(when, half="am" if hint[0] == "morning" or small_hours else "pm")
    return when, reader.text


def _weekdays(words: str) -> tuple[int, ...]:
    days = [WEEKDAYS.index(name) for name in re.findall(_DAY, words)]
    if " to " in words:
        days += [(days[0] + ahead) % 7 for ahead in range((days[1] - days[0]) % 7)]
    return tuple(sorted(set(days)))


def _length(words: str) -> timedelta:
    pieces = re.findall(_PIECE, words + " minutes")  # as in "an hour and ten"
    return timedelta(
        seconds=sum(
            ((_AMOUNTS.get(amount) or float(amount)) + 0.5 * bool(half or also)) * _SECONDS[unit]
            for amount, half, unit, also in pieces
        )
    )


def _clock(found: dict[str, str] | None) -> When:
    if found is None:
        return When()
    if named := found.get("named"):
        return When(clock=time(12), half="am" if named == "midnight" else "pm")
    hour, said = int(found["hour"]), found.get("minutes") or "0"
    minutes = {"quarter": 15, "half": 30}.get(said) or int(said)
    half = found.get("half") or found.get("also") or ""
    half = "p" if hour > 12 else "a" if found["hour"].startswith("0") and not half else half
    hour, minutes = divmod(
        hour * 60 + (-minutes if found.get("way") in ("to", "till") else minutes), 60
    )
    return When(clock=time(hour % 24, minutes), half=half and f"{half}m")


def _day(reader: _Reader, when: When, today: date) -> When:
    import dateparser  # which is slow to import

    said = reader.text.lower()
    nth = r"(?:the )?\d\d?(?:st|nd|rd|th)"
    next_week = reader.take(rf"(?:a week (?:on |from )?|next week,? (?:on )?)(?P<day>{_DAY})\b")
    if next_week:
        ahead = WEEKDAYS.index(next_week["day"]) - today.weekday()
        return replace(
            when, day=today + timedelta(7 + (ahead if "next week" in said else ahead % 7))
        )
    on = rf"(?:on |{_FOR})(?:(?:{_DAY}),? )?"
    dated = reader.take(
        rf"{on}(?P<date>{nth}?(?: of)? (?:{_MONTH})|(?:{_MONTH}) {nth}?)\b",
        rf"{_FOR}(?:the )?(?P<date>day after tomorrow|tomorrow|today|next week)\b(?!')",
        r"(?P<date>in (?:\d+|a) (?:day|week)s?)\b'?s?(?: time)?",
    )
    if dated:
        # It takes today's own date for next year's.
        base = today - timedelta(bool(re.search(_MONTH, dated["date"])))
        settings = {"RELATIVE_BASE": datetime.combine(base, time()), "PREFER_DATES_FROM": "future"}
        found = dateparser.parse(dated["date"], languages=["en"], settings=settings)
        return replace(when, day=found.date() if found else date.min)
    if dated := reader.take(rf"on (?:(?:{_DAY}),? )?the (?P<number>\d\d?)(?:st|nd|rd|th)\b"):
        coming = (today + timedelta(days) for days in range(63))
        return replace(
            when, day=next((d for d in coming if d.day == int(dated["number"])), date.min)
        )
    if named := reader.take(rf"(?:on |{_FOR})(?:this )?(?P<next>next )?(?P<day>{_DAY})\b(?!')"):
        weekday = WEEKDAYS.index(named["day"])
        if named["next"] and weekday == today.weekday():
            return replace(when, day=today + timedelta(7))
        return replace(when, weekday=weekday)
    return when
