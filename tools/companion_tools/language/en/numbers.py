"""Which whole number a spoken answer gives. An unclear one gives none."""

import re

from companion_tools.language.en.judge_rules import statements
from companion_tools.language.en.time_phrases import digits
from companion_tools.language.en.words import any_of, plain, without

_NO_FIGURE = {
    "0": any_of(r"none(?: at all)?|nought|nil|never|not (?:once|at all|any)|nothing"),
    "1": any_of(r"once(?! (?:more|again|in|a while))"),
    "2": any_of(r"twice"),
    "3": any_of(r"thrice"),
}
# How an ASR spells a number that is said alone
_SOUNDS_LIKE = {"won": 1, "to": 2, "too": 2, "for": 4, "fore": 4, "ate": 8, "nein": 9}
_FRAME = (
    r"oh|ah|um|erm?|well|yes|dear|love|please|thanks|thank you|about|around|roughly|maybe|perhaps"
    r"|probably|i|id|ill|im|ive|would|will|say|think|suppose|reckon|guess|give|have|had|put|am|it"
    r"|its|is|was|be|been|a|an|the|at|just|only|times?|number|today|now|so|far|about|or so|of them"
    r"|in all|altogether|good|solid|all|really|me|my|for|to be honest|then"
)
_DOUBT = any_of(r"no|not|\w+nt|but|or|half|maybe|perhaps|more|less|worse|better")


def meant(answer: str, question: str) -> int | None:
    """Return the one number that an answer gives. One in talk of something else does not count."""
    if plain(answer) in _SOUNDS_LIKE:
        return _SOUNDS_LIKE[plain(answer)]
    text = digits(statements(answer) or answer).lower()
    if re.search(r"\d[.:,]\d|(?:^|\s)-\d", text):
        return None
    text = re.sub(r"\s*(?:out of |/)\d+", "", text)
    for figure, words in _NO_FIGURE.items():
        text = words.sub(figure, text)
    clauses = [plain(clause) for clause in re.split(r"[.,;!]", text)]
    found = set(re.findall(r"\b\d{1,6}\b", " ".join(clauses)))
    asked = {word[:4] for word in plain(question).split()}
    for clause in clauses:
        rest = without(_FRAME, clause).split()
        if found & set(rest):
            if any(word not in found and word[:4] not in asked for word in rest):
                return None
        elif _DOUBT.search(" ".join(rest)) and (found, rest) != ({"0"}, ["no"]):
            return None
    return int(found.pop()) if len(found) == 1 else None
