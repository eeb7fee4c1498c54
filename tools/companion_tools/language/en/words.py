"""The one way in which text is made comparable, patterns for its words, and lists of them."""

import re
from collections.abc import Sequence

from anyascii import anyascii


def folded(text: str) -> str:
    """In lower-case ASCII, with its punctuation, for rules that must tell "we'll" from "well"."""
    return anyascii(text).lower().strip()


def plain(text: str) -> str:
    """Only the folded words, with single spaces and no apostrophes."""
    return " ".join(re.findall(r"[a-z0-9]+", folded(text).replace("'", "")))


def listing(names: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")
