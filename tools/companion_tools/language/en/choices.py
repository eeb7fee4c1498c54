"""Which of a step's choices a spoken answer means. In doubt it is none of them."""

import re
from collections.abc import Sequence
from functools import partial

from companion_tools.language.en import grades
from companion_tools.language.en.day_lines import NOT_YET
from companion_tools.language.en.judge_rules import statements
from companion_tools.language.en.words import any_of, plain

_TOO_FAR = 4  # from a choice, on either scale of grades

_COURTESY = any_of(r"oh|ah|um|erm?|dear|love|pet|robin|thanks|thank you|please")
_NO_SUBJECT = any_of(
    r"have|your|what|that|this|today|last|were|been|with|like|would|morning|good|well|badly|very"
)
_NEGATION = any_of(r"no|not|never|nor|\w+nt|cannot|instead of|rather than")
_CANNOT_SAY = any_of(
    r"(?:dont|do not|cant|cannot) (?:know|remember|recall|say)|no idea|not (?:sure|now)"
)
_YES = re.compile(r"(?:yes|yeah|yep|aye|(?:of )?course|certainly|i (?:have|did|do|am|will)$)\b")
_IS_DONE = re.compile(r"(?:have|did) you\b")
_DONE = any_of(
    r"(?:i|ive|i have) (?:just |already )?(?:this minute )?"
    r"(?:ate|eaten|finished|(?:took|taken) them)",
    r"(?<!nt )(?<!not )(?:had|done) (?:it|them|mine|some$|one$|"
    r"(?:my )?(?:breakfast|lunch|dinner))",
    r"^(?:\w+ ){0,3}(?:hours?|minutes|ages|while) ago|all done",
)
_A_MEAL = any_of(r"breakfast|lunch|dinner|supper|eaten")
_FOOD = any_of(r"porridge|toast|cereal|\w+flakes|weetabix|eggs?|bacon|bread|soup|sandwich|banana")
_BESIDE_FOOD = any_of(
    r"i|ive|have|had|ate|just|some|a|an|my|the|of|and|with|on|two|bit|nice|lovely|boiled|poached",
    r"scrambled|fried|tea|coffee|cup|bowl|slices?|pieces?|marmalade|jam|honey|milk|at \w+",
)
_TO_COME = any_of(
    r"(?:i|ive|i have) (?:havent|have not|forgot)|^ive not|not yet|couldnt face|about to",
    r"(?:ill|going to) (?:have|eat|get|make)|still waiting|in a (?:minute|moment|bit|while)",
    r"(?:nothing|nowt)(?: yet| at all| so far)?$|^(?:no )?(?:im )?not hungry$",
)
_PLAIN_NO = re.compile(
    r"(?:oh |well )?(?:no(?: no)*|no not yet|nope|nah"
    r"|not (?:yet|really|today|at all|so far|just yet|this morning)"
    r"|(?:no )?(?:im afraid |afraid )not|(?:no )?i (?:havent|didnt|dont|have not|did not|am not))"
    r"(?: (?:yet|dear|love|thanks|thank you))*"
)
_HEDGED = any_of(
    r"only|yesterday|last|think|maybe|suppose|usually|always",
    r"like|love|want|fancy|ill|will|would|no more|out of|gone to|\w+ing",
)


def exactly(answer: str, choices: Sequence[str]) -> str | None:
    words = " ".join(_COURTESY.sub("", plain(answer)).split())
    return next((choice for choice in choices if plain(choice) in (words, plain(answer))), None)


def sounds_like(words: str, choice: str) -> bool:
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
    if choice := exactly(answer, choices):
        return choice
    words = " ".join(_COURTESY.sub("", plain(answer)).split())
    by_assent = {_yes_or_no(choice, ""): choice for choice in choices}
    if by_assent.keys() == {True, False} and len(choices) == 2:
        return by_assent.get(said) if (said := _yes_or_no(answer, question)) is not None else None
    for scale in grades.how_often, partial(grades.of, of_sleep="sleep" in plain(question)):
        by_grade = {grade: choice for choice in choices if (grade := scale(choice)) is not None}
        if len(by_grade) == len(choices) > 1:
            return _nearest(scale(answer), by_grade)
    named = [
        choice for choice in choices if f" {plain(choice)} " in f" {plain(statements(answer))} "
    ]
    if len(named) == 1 and not _NEGATION.search(words.replace(plain(named[0]), "")):
        return named[0]
    return None


def _nearest(grade: int | None, choices: dict[int, str]) -> str | None:
    if grade is None:
        return None
    first, second = sorted(choices, key=lambda theirs: abs(theirs - grade))[:2]
    return choices[first] if abs(first - grade) < min(abs(second - grade), _TOO_FAR) else None


def _yes_or_no(answer: str, question: str) -> bool | None:
    said = re.split(r"\b(?:but|so) (?=I\b|I've\b|yes\b)", statements(answer))[-1]
    words = " ".join(_COURTESY.sub("", plain(said)).split()).removeprefix("well ")
    if _CANNOT_SAY.search(words):
        return None
    of_a_deed = bool(_IS_DONE.match(plain(question)))
    done, to_come = of_a_deed and _DONE.search(words), of_a_deed and _TO_COME.search(words)
    food = _A_MEAL.search(plain(question)) and _FOOD.search(words)
    done = done or (not _BESIDE_FOOD.sub("", _FOOD.sub("", words)).strip() and food)
    if _YES.match(words):
        return None if to_come or _HEDGED.search(words) or _NEGATION.search(words) else True
    # "No need to ask" and "Never miss it" only begin like a no.
    if to_come or _PLAIN_NO.fullmatch(plain(re.split(r"(?<![Oo]h)(?<![Ww]ell)[,.;!]", said)[0])):
        return None if done else False
    return True if done and not _HEDGED.search(words) and not _NEGATION.search(words) else None
