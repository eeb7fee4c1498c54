"""Write figures and signs as a person reads them, for voices that would say "one slash two".

Plain numbers stay as they are, since Piper reads those well.
"""

import re
import unicodedata
from collections.abc import Callable

from companion_tools.language.en import dates

Match = re.Match[str]

# Each has its singular and plural.
_UNITS = {
    **dict.fromkeys(("mcg", "µg", "μg", "ug"), ("microgram", "micrograms")),
    **dict.fromkeys(("ml", "mL"), ("millilitre", "millilitres")),
    **dict.fromkeys(("l", "L"), ("litre", "litres")),
    **dict.fromkeys(("lb", "lbs"), ("pound", "pounds")),
    **dict.fromkeys(("h", "hr", "hrs"), ("hour", "hours")),
    **dict.fromkeys(("min", "mins"), ("minute", "minutes")),
    **dict.fromkeys(("tab", "tabs"), ("tablet", "tablets")),
    "mg": ("milligram", "milligrams"),
    "g": ("gram", "grams"),
    "kg": ("kilogram", "kilograms"),
    "oz": ("ounce", "ounces"),
    "tsp": ("teaspoon", "teaspoons"),
    "tbsp": ("tablespoon", "tablespoons"),
    "mm": ("millimetre", "millimetres"),
    "cm": ("centimetre", "centimetres"),
    "km": ("kilometre", "kilometres"),
    "ft": ("foot", "feet"),
    "mph": ("mile an hour", "miles an hour"),
    "mmol": ("millimole", "millimoles"),
    "mmHg": ("millimetre of mercury", "millimetres of mercury"),
    "IU": ("international unit", "international units"),
    "p": ("penny", "pence"),
    "°C": ("degree Celsius", "degrees Celsius"),
    "°F": ("degree Fahrenheit", "degrees Fahrenheit"),
    "°": ("degree", "degrees"),
}
_MONEY = {
    "£": (("pound", "pounds"), ("penny", "pence")),
    "$": (("dollar", "dollars"), ("cent", "cents")),
    "€": (("euro", "euros"), ("cent", "cents")),
}
_ROMAN = {"I": 1, "V": 5, "X": 10}

_START, _END = r"(?<![\w/:])(?<!\d[.,])", r"(?![\w/]|[.,:]\d)"
_AMOUNT = r"(?:\d{1,3}(?:,\d{3}){1,4}|\d{1,12})(?:\.\d{1,6})?"
_UNIT = "|".join(sorted(_UNITS, key=len, reverse=True))
_MONTH = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in dates.MONTHS) + "|Sept"
_HALF_DAY = r"(?i: ?(?P<half>[ap])(?:\.m\.(?= [a-z]|,)|\.?m\b))"
_NUMERAL = r"(?P<numeral>(?=[IVX])X{0,3}(?:IX|IV|V?I{0,3}))(?![\w-])"
_RULERS = "Elizabeth|George|Edward|Henry|Charles|William|Richard|James|Louis|Paul|Pius|Leo|Benedict"


def as_read(text: str) -> str:
    """Return the text with its times, dates, money, doses and telephone numbers in words."""
    for pattern, read in _RULES:
        text = pattern.sub(read, text)
    return text


def _words(figures: int | str, kind: str) -> str:
    from num2words import num2words  # which loads dozens of languages, so not at every start

    return str(num2words(int(figures), to=kind)).replace(",", "").replace("oh-", "oh ")


def _cardinal(value: int | str) -> str:
    """Read a number. Decimals are read here, since the library would round them as a float."""
    whole, _, decimals = str(value).partition(".")
    words = _words(whole, "cardinal")
    return f"{words} point {' '.join(map(_cardinal, decimals))}" if decimals else words


def _ordinal(value: int | str) -> str:
    return _words(value, "ordinal")


def _a(noun: str) -> str:
    return f"an {noun}" if noun.lower().startswith((*"aeiou", "hour")) else f"a {noun}"


def _decade(found: Match) -> str:
    return f"{_cardinal(found[1])} {_cardinal(found[2]).replace('ty', 'tie')}s"


def _digits(figures: str) -> str:
    return " ".join("oh" if figure == "0" else _cardinal(figure) for figure in figures)


def _pair(figures: str) -> str:
    """Read two figures as minutes, or as the end of a year."""
    return _digits(figures) if figures[0] == "0" else _cardinal(figures)


def _year(figures: str) -> str:
    return _pair(figures) if len(figures) == 2 else _words(figures, "year")


def _date(found: Match) -> str:
    lead, year = found.groupdict().get("lead", ""), found.groupdict().get("year")
    match dates.meanings(found):
        case [(day, month)]:
            said = f"{lead.removesuffix('the ')}the {_ordinal(day)} of {month}"
        case _:  # a guess could send somebody out on the wrong day
            said = f"{lead}{_cardinal(found['a'])}, {_cardinal(found['b'])}"
    return f"{said}, {_year(year)}" if year else said


def _iso_date(found: Match) -> str:
    month = dates.MONTHS[int(found["month"]) - 1]
    return f"the {_ordinal(found['day'])} of {month}, {_year(found['year'])}"


def _month(short: str) -> str:
    return next(month for month in dates.MONTHS if month.startswith(short))


def _telephone(found: Match) -> str:
    groups = re.findall(r"\d+", found[0])
    if not 7 <= len("".join(groups)) <= 15:
        return found[0]
    # A listener needs a breath to write down a long run.
    groups = [part for group in groups for part in re.findall(r"\d{1,5}$|\d{3}", group)]
    return ("plus " if found[0][0] == "+" else "") + ", ".join(map(_digits, groups))


def _time(found: Match) -> str:
    hour, minutes = int(found["hour"]), found["minutes"] or "00"
    half = (found.groupdict().get("half") or "").upper()
    if not half and (hour > 12 or found["hour"][0] == "0"):
        half = "P" if 12 <= hour < 24 else "A"
    said = _cardinal(hour % 12 or 12)
    if minutes != "00":
        said += f" {_pair(minutes)}"
    elif not half:
        said += " o'clock"
    return f"{said} {half}M" if half else said


def _money(found: Match) -> str:
    large, small = _MONEY[found["sign"]]
    amount = found["amount"].replace(",", "")
    whole, _, part = amount.partition(".")
    if found["scale"] or len(part) > 2:
        scale = found["scale"] or ""
        scale = {"k": " thousand", "m": " million", "bn": " billion"}.get(scale, scale)
        return f"{_cardinal(amount)}{scale} {large[1]}"
    units, cents = int(whole), int(part.ljust(2, "0"))
    said = f"{_cardinal(units)} {large[units != 1]}"
    if not cents:
        return said
    change = f"{_cardinal(cents)} {small[cents != 1]}"
    if not units:
        return change
    return f"{said} {_cardinal(cents)}" if cents >= 10 else f"{said} and {change}"


def _unit(found: Match) -> str:
    amount = found["amount"]
    several = amount != "1" and not re.fullmatch(r"\d/\d", amount)
    said = f"{amount} {_UNITS[found['unit']][several]}"
    if not (per := found["per"]):
        return said
    each = found["each"]
    name = _UNITS[per][each not in (None, "1")] if per in _UNITS else per
    return f"{said} per {each} {name}" if each else f"{said} per {name}"


def _fraction(found: Match) -> str:
    above, below, whole = int(found["above"]), int(found["below"]), found["whole"]
    following = found["following"] or ""
    if (above, below) == (24, 7):
        return f"twenty-four seven{following}"
    if not 0 < above < below <= 8:
        link = "out of" if above <= below and below in (5, 10, 100) else "over"
        return f"{whole or ''} {above} {link} {below}{following}".lstrip()
    part = {2: "half", 4: "quarter"}.get(below) or _ordinal(below)
    said = _a(part) if above == 1 else f"{_cardinal(above)} {part}s"
    if whole:
        return f"{_cardinal(whole)} and {said}{following}"
    said = "half" if below == 2 else said
    if following.strip() in ("", "of"):
        return said + following
    thing = following.strip() if following.strip() in ("a", "an") else _a(following.strip())
    return f"{said} {thing}" if below == 2 else f"{said} of {thing}"


def _roman(numeral: str) -> int:
    values = [_ROMAN[letter] for letter in numeral]
    return sum(-v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True))


def _plain_fraction(found: Match) -> str:
    return (" " if found[1] else "").join([found[1], unicodedata.normalize("NFKC", found[2])])


# In order: each rule takes its figures out of the way of those below it.
_TABLE: list[tuple[str | re.Pattern[str], str | Callable[[Match], str]]] = [
    (r"(\d?)([¼-¾⅐-⅞])", _plain_fraction),
    ("⁄", "/"),
    (r"\b(?P<year>(?:19|20)\d\d)-(?P<month>0[1-9]|1[0-2])-(?P<day>[0-3]\d)\b", _iso_date),
    (dates.WITH_YEAR, _date),
    (dates.WITHOUT_YEAR, _date),
    # Telephone numbers. 500-1000 is a range, so a local one needs a word that announces it.
    (
        rf"{_START}(?:\+\d|\(?0\d{{1,4}}\)?)(?:[ -]?\(?\d\)?){{4,13}}(?<=\d){_END}"
        rf"|{_START}(?:1-)?(?:\(\d{{3}}\) ?|\d{{3}}[ .-])\d{{3}}[ .-]\d{{4}}{_END}",
        _telephone,
    ),
    (
        r"(?i)\b((?:call|ring|dial|phone|tel|number|ext|extension|NHS)"
        r"(?: \w+ (?:on|at)| is)?[.:]? )"
        rf"(\d{{3,11}}(?:[ -]\d{{3,4}})?){_END}(?! (?:times|people|minutes))",
        lambda found: found[1] + ", ".join(map(_digits, re.split("[ -]", found[2]))),
    ),
    (
        rf"{_START}(?<![£$€])(?:999|911|111){_END}(?! ?(?:{_UNIT}|years|people|pounds|steps)\b)",
        lambda found: _digits(found[0]),
    ),
    # Ranges. Three figures in a row, as in the dose 1-0-1, are not one.
    (r"(?<![\d-])(\d)-(\d)-(\d)(?![\d-])", r"\1, \2, \3"),
    (r"(?<![\d/])(\d)-(?=[1-7]/[2-8](?!\d))", r"\1 "),
    (rf"([£$€])({_AMOUNT}) ?[-–] ?(?=\d)", r"\1\2 to \1"),
    (
        rf"(\d(?: ?(?:[ap]m|{_UNIT}))?)(?:[-–]| [-–] (?=[\d:.]+ ?(?:[ap]m|:)))(?=[£$€]?\d)",
        r"\1 to ",
    ),
    (r"(?<![^\s(])[-−](?=\d+(?:\.\d+)? ?(?:°|degrees))", "minus "),
    (rf"(?P<sign>[£$€]) ?(?P<amount>{_AMOUNT})(?P<scale>k|m|bn| [mb]illion| thousand)?\b", _money),
    (rf"{_START}(?P<hour>[01]?\d|2[0-3])(?:[:.]?(?P<minutes>[0-5]\d))?{_HALF_DAY}", _time),
    (
        rf"{_START}(?P<hour>[01]?\d|2[0-4]):(?P<minutes>[0-5]\d)(?::00)?{_END}(?: o['’]clock)?",
        _time,
    ),
    (
        r"(?i)(?:(?<=\bat )|(?<=\buntil ))(?P<hour>[01]?\d|2[0-3])\.(?P<minutes>[0-5][05])"
        rf"{_END}(?! ?(?:{_UNIT}|%|per|each)(?!\w))",
        _time,
    ),
    (
        rf"{_START}(?P<amount>\d \d/\d|\d/\d|{_AMOUNT}) ?(?P<unit>{_UNIT})"
        rf"(?:/(?P<each>{_AMOUNT})? ?(?P<per>{_UNIT}|day|week|dose|hour))?(?![\w'’])",
        _unit,
    ),
    (r"(?<=\d) ?[x×] ?(?=\d|daily|a day)", " times "),
    (
        rf"{_START}(?:(?P<whole>\d\d?) (?=\d/[2-8]\b))?(?P<above>\d{{1,3}})/(?P<below>\d{{1,3}})"
        rf"{_END}(?P<following> (?:of|an?|tablet|pill|dose|cup|glass|pint|\w*spoon|\w*gram|\w*litre"
        r"|pound|ounce|inch|mile|hour)\b)?",
        _fraction,
    ),
    (
        rf"(?:\b[Tt]he )?{_START}([0-3]?\d)(?:st|nd|rd|th)? (?:of )?({_MONTH})\b",
        lambda found: f"the {_ordinal(found[1])} of {_month(found[2])}",
    ),
    (
        rf"\b({_MONTH})\.? ([0-3]?\d)(?:st|nd|rd|th)?{_END}",
        lambda found: f"{_month(found[1])} the {_ordinal(found[2])}",
    ),
    (r"\b(1[89]|20)([1-9]0)['’]?s\b", _decade),
    (
        rf"{_START}(?:1[89]|20)\d\d{_END}(?! (?:\w*grams|\w*litres|pounds|steps|calories|people))",
        lambda found: _year(found[0]),
    ),
    # A lone I, V or X is a numeral only after certain words: "Tell George I called."
    (
        r"\b((?:King|Queen|Pope) [A-Z]\w+(?! I (?!was|died|and))"
        rf"|(?:{_RULERS})(?! I\b)) {_NUMERAL}",
        lambda found: f"{found[1]} the {_ordinal(_roman(found['numeral']))}",
    ),
    (
        rf"\b(World War |(?:Type|Stage|Part|Grade|Chapter|Act|Ward) (?!I [a-z'’]{{1,5}}\b)"
        rf"|(?=[IVX]{{2}})(?!IV|XX+\b)|(?<=[Ss]tage )(?=IV)){_NUMERAL}",
        lambda found: found[1] + _cardinal(_roman(found["numeral"])),
    ),
]
_RULES = [(re.compile(pattern), read) for pattern, read in _TABLE]
