"""Ranges of whole numbers as a plan writes them: `3`, `0-10`, or `6+`."""

import functools
import math
import re
from collections.abc import Iterable
from typing import NamedTuple


class Range(NamedTuple):
    low: int
    high: float

    def __str__(self) -> str:
        return f"{self.low}+" if self.high == math.inf else f"{self.low}-{self.high}"

    def holds(self, low: int, high: float) -> bool:
        return self.low <= low and high <= self.high


@functools.lru_cache(maxsize=1024)
def parse(text: str) -> Range | None:
    """Return the range that a text means, or None if it is none."""
    found = re.fullmatch(r"([0-9]{1,6}) ?(?:(\+)|(?:[-\u2013]|to) ?([0-9]{1,6}))?", text.strip())
    if not found:
        return None
    low, high = int(found[1]), math.inf if found[2] else int(found[3] or found[1])
    return Range(low, high) if low <= high else None


def find(keys: Iterable[str], low: int, high: int) -> str | None:
    """Return the key whose range holds every number from `low` to `high`."""
    return next((key for key in keys if (one := parse(key)) and one.holds(low, high)), None)


def check(keys: Iterable[str], within: Range, words: tuple[str, ...]) -> None:
    """Raise ValueError unless each key is one of `words`, or a range that overlaps no other."""
    seen: dict[str, Range] = {}
    for key in (key for key in keys if key not in words):
        if not (one := parse(key)) or not within.low <= one.low <= within.high:
            others = "".join(f", or {word}" for word in words)
            raise ValueError(f"has no '{key}', only numbers or ranges within {within}{others}")
        for earlier, other in seen.items():
            if one.low <= other.high and other.low <= one.high:
                raise ValueError(f"has '{earlier}' and '{key}', which overlap")
        seen[key] = one
