"""Which of a step's choices a spoken answer means. In doubt it is none of them."""

import re
from collections.abc import Sequence

from companion_tools.language.english import assent, grades
from companion_tools.language.english.answers import statements
from companion_tools.language.english.words import any_of, plain

_COURTESY = any_of(r"oh|ah|um|erm?|dear|love|pet|robin|thanks|thank you|please")
_NEGATION = any_of(r"no|not|never|nor|\w+nt|cannot|instead of|rather than")
_CANNOT_SAY = any_of(
    r"(?:dont|do not|cant|cannot) (?:know|remember|recall|say)|no idea|not (?:sure|now)"
)
_YES = re.compile(r"(?:yes|yeah|yep|aye|(?:of )?course|certainly|i (?:have|did|do|am|will)$)\b")
_IS_DONE = re.compile(r"(?:have|did) you\b")
_DONE = any_of(
    r"(?:i|ive|i have) (?:just |already )?(?:this minute )?(?:ate|eaten|finished|took|taken)",
    r"(?:had|done) (?:it|them|mine|some|one|my (?:breakfast|lunch|dinner|tablets?|pills?))",
    r"(?:hours?|minutes|ages|while) ago|all done",
)
_A_MEAL = any_of(r"breakfast|lunch|dinner|supper|eaten")
_FOOD = any_of(r"porridge|toast|cereal|\w+flakes|weetabix|eggs?|bacon|bread|soup|sandwich|banana")
_TO_COME = any_of(
    r"(?:i|ive|i have) (?:havent|have not|didnt|did not|not|forgot)|not yet|couldnt face",
    r"about to|going to|ill have|still waiting|in a (?:minute|bit|while)|nothing|nowt|not hungry",
)
_HEDGED = any_of(
    r"only|yesterday|last|think|maybe|suppose|usually|always",
    r"like|love|want|fancy|ill|will|would|no more|out of|gone to|\w+ing",
)


def meant(answer: str, choices: Sequence[str], question: str) -> str | None:
    words = " ".join(_COURTESY.sub("", plain(answer)).split())
    for choice in choices:
        if plain(choice) in (words, plain(answer)):
            return choice
    by_assent = {_yes_or_no(choice, ""): choice for choice in choices}
    if by_assent.keys() == {True, False} and len(choices) == 2:
        return by_assent.get(said) if (said := _yes_or_no(answer, question)) is not None else None
    by_grade = {grade: choice for choice in choices if (grade := grades.of(choice)) is not None}
    if len(by_grade) == len(choices) > 1:
        return _nearest(grades.of(answer, of_sleep="sleep" in plain(question)), by_grade)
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
    return choices[first] if abs(first - grade) < abs(second - grade) else None


def _yes_or_no(answer: str, question: str) -> bool | None:
    said = re.split(r"\b(?:but|so) (?=I\b|I've\b|yes\b)", statements(answer))[-1]
    words = " ".join(_COURTESY.sub("", plain(said)).split()).removeprefix("well ")
    if _CANNOT_SAY.search(words):
        return None
    of_a_deed = bool(_IS_DONE.match(plain(question)))
    done, to_come = of_a_deed and _DONE.search(words), of_a_deed and _TO_COME.search(words)
    done = done or (_A_MEAL.search(plain(question)) and not to_come and _FOOD.search(words))
    if _YES.match(words):
        return None if to_come or _HEDGED.search(words) else True
    if assent.is_no(said) or to_come:
        return None if done else False
    return True if done and not _HEDGED.search(words) and not _NEGATION.search(words) else None
