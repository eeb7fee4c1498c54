"""Find dates in figures. 3/4/2027 is in April in Britain and in March in America."""

import re

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)

_END = r"(?!\w|[/.-]\d)"
# With dashes or dots, a short year could as well be a dose (1-2-10) or a version.
WITH_YEAR = re.compile(
    r"(?<![\w/.-])(?P<a>\d\d?)(?P<mark>[/.-])(?P<b>\d\d?)(?P=mark)"
    rf"(?P<year>(?:19|20)\d\d|(?<=/)\d\d){_END}"
)
# Only the words around it tell "on 3/4" from "on 3/4 of a tablet".
WITHOUT_YEAR = re.compile(
    r"\b(?P<lead>(?:on|until|till|from|before|after|due|dated?|(?!today)\w{3,6}day),? (?:the )?)"
    rf"(?P<a>\d\d?)/(?P<b>\d\d?){_END}"
    r"(?! ?(?:of|an?|tab\w*|pills?|doses?|cups?|glass|\w*spoon\w*|tb?sp|mc?g|ml|inch|miles?|hours?"
    r"|strength|full|to \d+(?![\d/]))\b)",
    re.IGNORECASE,
)


def meanings(date: re.Match[str]) -> list[tuple[int, str]]:
    """Return each day and month that a match of either pattern could stand for."""
    a, b = int(date["a"]), int(date["b"])
    orders = dict.fromkeys([(a, b), (b, a)])
    return [(day, MONTHS[month - 1]) for day, month in orders if 0 < month <= 12 and 0 < day <= 31]


def ambiguity(text: str) -> str | None:
    """Return what to tell the writer, if the text holds a date with two meanings."""
    for date in (*WITH_YEAR.finditer(text), *WITHOUT_YEAR.finditer(text)):
        if len(both := meanings(date)) > 1:
            either = " or ".join(f"{day} {month}" for day, month in both)
            written = text[date.start("a") : date.end()]
            return f"the date {written} could be {either}; name the month"
    return None
