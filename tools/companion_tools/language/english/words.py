"""The one way in which text is made comparable, and patterns that match whole words in it."""

import re

from anyascii import anyascii


def folded(text: str) -> str:
    """In lower-case ASCII, with its punctuation, for rules that must tell "we'll" from "well"."""
    return anyascii(text).lower().strip()


def plain(text: str) -> str:
    """Only the folded words, with single spaces and no apostrophes."""
    return " ".join(re.findall(r"[a-z0-9]+", folded(text).replace("'", "")))


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")
