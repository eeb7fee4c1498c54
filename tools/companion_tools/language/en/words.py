"""Helpers that every rule shares: normalising text, building patterns and joining lists."""

import re
from collections.abc import Sequence

from anyascii import anyascii


def folded(text: str) -> str:
    """Return the text in lower-case ASCII, with the punctuation that tells "we'll" from "well"."""
    return anyascii(text).lower().strip()


def plain(text: str) -> str:
    """Return only the folded words, with single spaces and no apostrophes."""
    return " ".join(re.findall(r"[a-z0-9]+", folded(text).replace("'", "")))


def spoken_words(text: str) -> list[str]:
    """Return the words as the models read them. Capitals and stops say little about the speaker."""
    return re.findall(r"[a-z0-9]+(?:'[a-z]+)?", folded(text))


def stem(word: str) -> str:
    """Return enough of a plain word to match its other forms, as "cup" does "cups"."""
    return word.removesuffix("s")[:4]


def without(phrases: str, words: str) -> str:
    """Return plain words with every match of the pattern `phrases` left out."""
    return " ".join(any_of(phrases).sub("", words).split())


def without_name(text: str, name: str) -> str:
    """Return the plain words of a text, but for those of a name."""
    return without("|".join(plain(name).split()), plain(text))


def listing(names: Sequence[str], last: str = "and") -> str:
    """Return the names joined as in "Tom, Sue and Eve"."""
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def any_of(*patterns: str) -> re.Pattern[str]:
    """Return a pattern that finds any of these as whole words."""
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")
