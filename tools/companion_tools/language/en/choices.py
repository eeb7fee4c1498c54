"""Which of a step's choices a spoken answer means. An unclear one means none."""

import re
from collections.abc import Sequence
from functools import partial

from companion_tools.language.en import grades, numbers, yes_no
from companion_tools.language.en.day_lines import NOT_YET
from companion_tools.language.en.judge_rules import statements
from companion_tools.language.en.words import any_of, plain, stem, without

_TOO_FAR = 4  # from a choice, on either scale of grades

COURTESY = r"oh|ah|um|erm?|dear|love|pet|robin|thanks|thank you|please"
_AROUND_A_CHOICE = (
    r"i|im|id|ill|ive|its|it|is|was|am|be|have|had|would|will|can|could|do|like|love|want|prefer"
    r"|think|say|suppose|feel|go|for|with|that|the|an?|some|one|nice|cup of|just|quite|pretty"
    r"|only|suits?|best|really|very|totally|definitely|probably|well|yes|now|today|then|me"
)
_NO_SUBJECT = any_of(
    r"have|your|what|that|this|today|last|were|been|with|like|would|morning|good|well|badly|very"
)


def exactly(answer: str, choices: Sequence[str]) -> str | None:
    """Return the choice whose words are the whole answer, courtesies apart."""
    words = without(COURTESY, plain(answer))
    return next((choice for choice in choices if plain(choice) in (words, plain(answer))), None)


def sounds_like(words: str, choice: str) -> bool:
    """Return whether the words are the choice, as an ASR may spell it."""
    return re.sub(r"^(?:(?:i |you )?know|noh|noe)$", "no", plain(words)) == plain(choice)


def says_where_it_is(answer: str, choices: Sequence[str]) -> bool:
    """Return whether it only says in which room the thing is that she has yet to take or do."""
    where = r"in the (?:kitchen|hall|lounge|\w* ?room)|upstairs|downstairs"
    only_that = re.fullmatch(rf"(?:they ?a?re|it ?i?s) (?:still )?(?:{where})", plain(answer))
    return bool(only_that) and NOT_YET in choices


def names_subject(answer: str, question: str) -> bool:
    """Return whether they share a word that matters, as "I slept well" and "Did you sleep?" do."""

    def stems(text: str) -> set[str]:
        words = _NO_SUBJECT.sub("", plain(text)).replace("slept", "sleep").split()
        return {word[:4] for word in words if len(word) > 3}

    return bool(stems(answer) & stems(question))


def meant(answer: str, choices: Sequence[str], question: str) -> str | None:
    """Return the choice that the answer clearly means: by its words, a yes or no, or a grade."""
    if choice := exactly(answer, choices):
        return choice
    if all(map(str.isdecimal, choices)):
        return exactly(str(numbers.meant(answer, question)), choices)
    readings = ["no" if plain(one) == "not now" else _yes_or_no(one, "") for one in choices]
    if readings.count("yes") == readings.count("no") == 1:
        by_reading = dict(zip(readings, choices, strict=True))
        reading = _yes_or_no(answer, question)
        # Beside a third choice, the rest of "Yes, now and then" may mean that one.
        if len(choices) == 2 or (reading != "unsure" and _is_bare(answer)):
            return by_reading.get(reading)
    often = partial(grades.how_often, question=question)
    for scale in often, partial(grades.of, of_sleep="sleep" in plain(question)):
        by_grade = {grade: choice for choice in choices if (grade := scale(choice)) is not None}
        # "Well" and "good" are too often said in passing to count wherever they are.
        if len(by_grade) == len(choices) > 1 and (scale(answer) is not None or scale is not often):
            return _nearest(scale(answer), by_grade)
    painful = [choice for choice in choices if _is_in_pain(choice)]
    if len(painful) == 1 and any(map(_is_in_pain, _clauses(answer))):
        return painful[0]
    return _named(answer, choices, question)


def _named(answer: str, choices: Sequence[str], question: str) -> str | None:
    """Return the one choice that the answer names, unless its clause is about something else.

    "I never stop worrying" is not Never, and "Anything but tea" is not Tea.
    """
    said = f" {plain(statements(answer))} "
    found = [choice for choice in choices if f" {plain(choice)} " in said]
    # "Strongly agree" is not also "Agree".
    named = [one for one in found if sum(f" {plain(one)} " in f" {plain(b)} " for b in found) == 1]
    if len(named) != 1 or any_of(yes_no.NEGATION).search(without(plain(named[0]), plain(answer))):
        return None
    name = plain(named[0])
    clause = next((one for one in _clauses(answer) if f" {name} " in f" {one} "), said)
    rest = without(f"{COURTESY}|{_AROUND_A_CHOICE}", without(name, clause))
    echoes = _stems(question) - _stems(" ".join(choices))
    return named[0] if _stems(rest) <= echoes else None


def _clauses(answer: str) -> list[str]:
    return [plain(clause) for clause in re.split(r"[.,;!?]", answer)]


def _stems(text: str) -> set[str]:
    return set(map(stem, plain(text).split()))


def _is_bare(answer: str) -> bool:
    words = yes_no.bare(answer, yes_no.for_record(""))
    return bool(re.fullmatch(r"(?:\w+ )?i (?:have|did|do|am)(?:nt| not)?|\w+", words))


def _is_in_pain(words: str) -> bool:
    pain = any_of(r"hurts?|hurting|pain(?:s|ful)?|sore|ach(?:es?|ing)|twinge|ow|ouch")
    denial = any_of(yes_no.NEGATION, "nothing|gone$")
    return bool(pain.search(plain(words))) and not denial.search(plain(words))


def _nearest(grade: int | None, choices: dict[int, str]) -> str | None:
    if grade is None:
        return None
    first, second = sorted(choices, key=lambda theirs: abs(theirs - grade))[:2]
    return choices[first] if abs(first - grade) < min(abs(second - grade), _TOO_FAR) else None


def _yes_or_no(answer: str, question: str) -> yes_no.Reading:
    conclusion = re.split(r"\b(?:but|so) (?=I\b|I've\b|yes\b)", statements(answer))[-1]
    return yes_no.read(conclusion, yes_no.for_record(question))
