"""Fits text to the screen, in the largest type that holds it."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Measure = Callable[[str, int], int]  # the width of a text in a size

LINE_HEIGHT = {40: 42, 24: 25, 18: 18}
LONG_WORD_SIZE = 24  # for a word that is too wide for its line
MAX_CHARACTERS = 400


def drawable(text: str) -> str:
    """Blank what the fonts lack. The gateway has already transliterated what it can."""
    return "".join(c if " " <= c <= "~" else " " for c in text[:MAX_CHARACTERS])


def wrap(text: str, size: int, width: int, measure: "Measure") -> "list[str]":
    """Return the lines. A word is broken only if it is too wide even in smaller type."""
    lines: list[str] = []
    least = min(size, LONG_WORD_SIZE)
    for word in text.split():
        if lines and measure(lines[-1] + " " + word, size) <= width:
            lines[-1] += " " + word
            continue
        while measure(word, least) > width:
            cut = 1
            while measure(word[: cut + 1] + "-", least) <= width:
                cut += 1
            cut = min(cut, max(len(word) - 3, 1))  # a stranded letter is hard to read
            lines.append(word[:cut] + "-")
            word = word[cut:]
        lines.append(word)
    return lines


def fit(
    text: str, width: int, height: int, measure: "Measure", sizes: "tuple[int, ...]"
) -> "tuple[int, list[str]]":
    """Return a size and the lines. What even the smallest size cannot hold ends in dots."""
    for size in sizes:
        lines, room = wrap(text, size, width, measure), height // LINE_HEIGHT[size]
        whole = all(measure(word, size) <= width for word in text.split())
        if len(lines) <= room and whole:
            return size, lines
    if len(lines) > room:
        lines = lines[:room]
        while measure(lines[-1] + "...", size) > width:
            lines[-1] = lines[-1][:-1]
        lines[-1] += "..."
    return size, lines
