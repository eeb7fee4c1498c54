"""The month's shared state: the time, what is happening in the home, and any faults."""

import random

now = 0  # ms
problems: "dict[str, int]" = {}  # each with the time at which it was first seen
touch = (0, 0)
_ends: "dict[str, int]" = {}


def begin(what: str, ms: int) -> None:
    _ends[what] = now + ms


def during(what: str) -> bool:
    return _ends.get(what, 0) > now


def all_over() -> bool:
    return max(_ends.values()) <= now


def problem(text: str) -> None:
    if len(problems) < 20:
        problems.setdefault(text, now)


def chance(percent: int) -> bool:
    return random.randrange(100) < percent
