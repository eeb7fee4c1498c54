"""Make text from a model, a unit or a file safe to print, store and send on."""

_CONTROLS = dict.fromkeys([*range(10), *range(11, 32), *range(127, 160)], " ")


def printable(text: str) -> str:
    """Return the text without terminal escapes, or half a surrogate pair.

    JSON and YAML can carry such a half, and UTF-8 cannot. Two halves that meet are joined.
    """
    whole = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
    return whole.translate(_CONTROLS)
