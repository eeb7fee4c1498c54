"""Which whole number a spoken answer gives. An unclear one gives none."""

import re

from companion_tools.language.en.judge_rules import statements
from companion_tools.language.en.time_phrases import digits
from companion_tools.language.en.words import any_of, plain, stem, without

_NONE = r"none|nought|nil|never|nothing|not (?:once|at all|any)|no (?:pain|effort|falls)"
_NO_FIGURE = {
    # Only at the end of a clause, since "Never been so bad" is no zero.
    "0": any_of(rf"(?:{_NONE})(?: at all)?(?= *(?:[.,;!]|$| thank))"),
    "1": any_of(r"once(?! (?:more|again|in a))"),
    "2": any_of(r"twice"),
    "3": any_of(r"thrice"),
}
# How an ASR spells a number that is said alone
_SOUNDS_LIKE = {"won": 1, "to": 2, "too": 2, "for": 4, "fore": 4, "ate": 8, "nein": 9}
_FRAME = (
    r"put it at|at the moment|this morning|lets|go with|somewhere|rate|got|hmm"
    r"|oh|ah|um|erm?|well|yes|dear|love|please|thanks|thank you|about|around|roughly|maybe|perhaps"
    r"|probably|i|id|ill|im|ive|would|will|say|think|suppose|reckon|guess|give|have|had|put|am|it"
    r"|its|is|was|be|been|a|an|the|just|only|times?|number|today|now|so|far|about|or so|of them"
    r"|in all|altogether|good|solid|all|really|me|my|for|to be honest|then"
)
_DOUBT = any_of(r"no|not|\w+nt|but|or|half|more|less|worse|better|now|again|another")


def meant(answer: str, question: str) -> int | None:
    """Return the one number that an answer gives. One in talk of something else does not count."""
    if plain(answer) in _SOUNDS_LIKE:
        return _SOUNDS_LIKE[plain(answer)]
    text = digits(statements(answer) or answer).lower()
    if re.search(r"\d[.:,]\d|(?:^|\s)-\d", text):
        return None
    text = re.sub(r"\s*(?:out of |/)\d+|on a scale of \d+ to \d+", "", text)
    for figure, words in _NO_FIGURE.items():
        text = words.sub(figure, text)
    clauses = [plain(clause) for clause in re.split(r"[.,;!]", text)]
    found = set(re.findall(r"\b\d{1,6}\b", " ".join(clauses)))
    asked = set(map(stem, plain(question).split()))
    for clause in clauses:
        rest = without(_FRAME, clause).split()
        if found & set(rest):
            if any(word not in found and stem(word) not in asked for word in rest):
                return None
        elif _DOUBT.search(clause) and (found, rest) != ({"0"}, ["no"]):
            return None
    return int(found.pop()) if len(found) == 1 else None
