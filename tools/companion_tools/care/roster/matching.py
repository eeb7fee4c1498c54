"""Deciding which stored resident each person in a spreadsheet is, in linear time."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from difflib import SequenceMatcher
from itertools import chain, islice, product
from typing import Generic, NamedTuple, TypeVar

from companion_tools.store.models import Resident
from companion_tools.store.residents import folded

T = TypeVar("T", bound=Hashable)
Pattern = tuple[str | None, ...]  # a name, a flat and a full name, where None fits any

RESPELT = 0.8  # as alike as Smith and Smyth
_NAMESAKE = "another resident has this name; give each a flat or a full name"


class Identity(NamedTuple):
    name: str
    flat: str
    full_name: str


class Matches(NamedTuple):
    found: dict[Identity, Resident]
    mistakes: dict[Identity, str]
    similar: dict[Identity, str]  # for a new person, somebody here whom the file does not list


def person(name: str, flat: str, full_name: str) -> Identity:
    """Return an identity in comparable form, without the zeros that a spreadsheet may drop."""
    return Identity(folded(name), re.sub(r"^0+(?=\d)", "", folded(flat)), folded(full_name))


def described(resident: Resident) -> str:
    return ", ".join(filter(None, (resident.full_name or resident.name, resident.flat)))


def match(
    here: Iterable[Resident], moved_out: Iterable[Resident], rows: dict[Identity, int]
) -> Matches:
    """Match people, given with their number of rows, to residents. The closest likeness wins."""
    free, gone = (_Index({one: _of(one) for one in each}) for each in (here, moved_out))
    listed, matches = _Index({one: one for one in rows}), Matches({}, {}, {})
    for one, count in rows.items():
        if (count > 1 and not any(one[1:])) or listed.find(_agreeing(one))[1:]:
            matches.mistakes[one] = _NAMESAKE
    for patterns in _same, _agreeing, _moved, _same_flat:
        for one in rows:
            if one in matches.found or not (alike := free.find(patterns(one))):
                continue
            if alike[1:]:
                matches.mistakes[one] = _NAMESAKE
            elif patterns is _same_flat and not _is_respelt(one, _of(alike[0])):
                matches.mistakes[one] = (
                    f"{described(alike[0])}, is here as {alike[0].name}; for the same person,"
                    " change the name on their page first, and for another, move them out first"
                )
            matches.found[one] = free.take(alike[0])
    for one in (one for one in rows if one not in matches.found):
        if left := gone.find(_returning(one)):
            matches.mistakes[one] = (
                f"{described(left[0])}, has moved out; delete the row, or undo that on their page"
            )
        elif alike := free.find(_sharing(one)):
            matches.similar[one] = described(alike[0])
    return matches


class _Index(Generic[T]):
    """Finds people by any part of their name, flat and full name."""

    def __init__(self, people: dict[T, Identity]) -> None:
        self._people = people
        self._fitting: dict[Pattern, dict[T, None]] = defaultdict(dict)
        for one in people:
            for pattern in self._patterns(one):
                self._fitting[pattern][one] = None

    def find(self, patterns: Iterable[Pattern]) -> list[T]:
        """Return up to two people who fit, which is enough to show an ambiguity."""
        return list(islice(chain.from_iterable(self._fitting[each] for each in patterns), 2))

    def take(self, one: T) -> T:
        for pattern in self._patterns(one):
            del self._fitting[pattern][one]
        return one

    def _patterns(self, one: T) -> Iterable[Pattern]:
        return product(*((part, None) for part in self._people[one]))


def _of(resident: Resident) -> Identity:
    return person(resident.name, resident.flat, resident.full_name)


def _same(one: Identity) -> Iterable[Pattern]:
    return [one]


def _agreeing(one: Identity) -> Iterable[Pattern]:
    """Match the same name, with a flat and a full name that are each the same or missing."""
    return product([one.name], *((part, "") if part else (None,) for part in one[1:]))


def _moved(one: Identity) -> Iterable[Pattern]:
    return [(one.name, None, one.full_name)] if one.full_name else []


def _same_flat(one: Identity) -> Iterable[Pattern]:
    """Match the same flat, with the same name or the same full name."""
    return [(one.name, one.flat, None), (None, one.flat, one.full_name)] if all(one) else []


def _returning(one: Identity) -> Iterable[Pattern]:
    return [*_moved(one), (one.name, one.flat, "" if one.full_name else None)]


def _sharing(one: Identity) -> Iterable[Pattern]:
    """Match the same full name, flat or name."""
    patterns = (None, None, one.full_name), (None, one.flat, None), (one.name, None, None)
    return filter(any, patterns)


def _is_respelt(row: Identity, stored: Identity) -> bool:
    """Return whether the name that differs has only gained or lost words, or a letter or two."""
    pair = (row.full_name, stored.full_name) if row.name == stored.name else (row.name, stored.name)
    ours, theirs = (text.split() for text in pair)
    new = " ".join(word for word in ours if word not in theirs)
    old = " ".join(word for word in theirs if word not in ours)
    return not (new and old) or SequenceMatcher(None, new[:80], old).ratio() >= RESPELT
