"""Numbers in British words. The inflect library would add two seconds to every start."""

_SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
_TENS = "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"
_SCALES = {10**12: "trillion", 10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
_ORDINAL_ENDINGS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
    "ty": "tieth",
}


def cardinal(value: int | str) -> str:
    """Figures without a sign, and perhaps with a decimal point."""
    whole, _, decimals = str(value).partition(".")
    point = ["point", *(_SMALL[int(figure)] for figure in decimals)] if decimals else []
    return " ".join([_whole(int(whole)), *point])


def ordinal(value: int | str) -> str:
    words = cardinal(value)
    for ending, changed in _ORDINAL_ENDINGS.items():
        if words.endswith(ending):
            return words.removesuffix(ending) + changed
    return f"{words}th"


def _whole(number: int) -> str:
    for size, name in _SCALES.items():
        if number >= size:
            count, rest = divmod(number, size)
            said = f"{_whole(count)} {name}"
            return f"{said}{' and' if rest < 100 else ''} {_whole(rest)}" if rest else said
    if number < 20:
        return _SMALL[number]
    tens, units = divmod(number, 10)
    return f"{_TENS[tens - 2]}-{_SMALL[units]}" if units else _TENS[tens - 2]
