"""The embedded judge's rules: what the form of an answer says, whatever its subject."""

import re
from collections.abc import Sequence

from companion_tools.language.en import yes_no
from companion_tools.language.en.words import any_of, folded

_WORD = re.compile(r"[\w']+")
_FILLER = any_of(
    r"o+h+|a+h+|u+m+|e+r+m?|u+h+|h?m+|dear|love|sorry|hello|hi|good (?:morning|afternoon|evening)",
    r"thanks?(?: you)?|please|goodness(?: me)?|^well(?=,)",
)
_NO_ANSWER = any_of(
    r"(?:don't|do not|can't|cannot|couldn't|didn't) (?:\w+ )?"
    r"(?:know|remember|recall|say|tell|hear|catch|understand)",
    r"not sure|no idea|i forget|haven't decided|lost count|tip of my tongue|my memory",
    r"(?:rather|sooner|prefer) not|don't want to (?:say|talk|tell)",
    r"(?:own|my) business|never (?:you )?mind",
    r"stop \w+ing|leave me|go away|something else|another time|not now|ask me",
    r"(?:hold|hang) on|wait|(?:just a|give me a|one) (?:minute|moment|second)|let me",
    r"pardon|come again|say (?:that |it )?again|repeat|speak (?:up|slower|louder)|missed that",
)
_UNFINISHED = re.compile(r"\b(?:i|the|a|and|but|because|my)$")
_YES = re.compile(
    r"(?:yes|yeah|yep|aye|ok|okay|all ?right|right\w*|sure|certainly|of course|why not|go on)\b"
    r"|i (?:have|did|do|am|will|was|can|suppose so|think so)$"
)
_NO = re.compile(r"(?:no|nope|not|none|nothing|never)\b|i (?:haven't|didn't|don't|am not|won't)\b")
_NEGATED = re.compile(r"n't\b|\b(?:no(?! problem)|not|never|cannot|forgot|too)\b")
_HEDGE = any_of("think|maybe|perhaps|might|probably|we'll see|later|tomorrow")
_WELCOME = any_of("lovely|good|nice|fine|thanks?|i know|i'll")
_NUMBER = any_of(
    r"\d+|none|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen",
    "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|couple|dozen|once|twice",
)

# What the success criteria ask for.
_ANY_WORDS = any_of(r"greet\w*|hello|goodbye|(?:replied|responded|said anything)(?=\W*$)")
_EITHER_WAY = any_of(r"whether|(?:said|told \w+) if|yes or no")
_A_NUMBER = any_of("how many|number|rated|score")
_ASSENT = any_of(r"agree[ds]?|accept\w*|promise[ds]?")
_RECEIPT = any_of(r"acknowledge[ds]?|underst[oa]\w+|heard|knows")
_CONFIRMATION = any_of(r"confirm\w*|sa(?:id|ys) (?:that )?they|has (?:eaten|drunk)")
_OFFER = any_of("will|would|shall|can|could|want|going to")
_YES_NO_QUESTION = re.compile(r"(?:did|do|does|have|has|are|is|was|were|will|would|can|shall)\b")


def statements(answer: str) -> str:
    """Return the answer without the questions that the resident asked back."""
    kept = []
    for sentence in re.findall(r"[^.!?]+[.!?]*", answer):
        kept.append(sentence.rpartition(",")[0] if sentence.endswith("?") else sentence)
    return "".join(kept).strip()


def evades(answer: str) -> bool:
    """Return whether the words answer nothing: they put it off, ask back, or break off."""
    said = folded(statements(answer))
    core = _core(said)
    # In a long story, "I don't know" and "wait" are only turns of phrase.
    is_short = len(core.split()) <= 14
    return bool((_NO_ANSWER.search(said) and is_short) or _UNFINISHED.search(core) or not core)


def _core(said: str) -> str:
    return " ".join(_WORD.findall(_FILLER.sub("", said)))


def by_form(success: str, choices: Sequence[str], question: str, answer: str) -> bool | None:
    """Return whether the answer finishes the step, or None if that depends on its subject."""
    criteria, said = folded(success), folded(statements(answer))
    core = _core(said)
    if _ANY_WORDS.search(criteria):
        return True
    is_choice = any(_WORD.findall(said) == _WORD.findall(folded(choice)) for choice in choices)
    if is_choice and not (_ASSENT.search(criteria) or _CONFIRMATION.search(criteria)):
        return True
    if evades(answer):
        return False
    yes, no = bool(_YES.match(core)), bool(_NO.match(core))
    if _EITHER_WAY.search(criteria):
        return True if yes or no else None
    if _A_NUMBER.search(criteria):
        return bool(_NUMBER.search(core))
    if _RECEIPT.search(criteria):
        return True if yes or _WELCOME.search(said) else None
    if _ASSENT.search(criteria):
        refused = _NEGATED.search(core.replace("why not", "")) or _HEDGE.search(core)
        return not refused and bool(yes or _WELCOME.search(core))
    if _CONFIRMATION.search(criteria):
        return yes_no.confirmation(said, success, not _OFFER.search(folded(question))) == "yes"
    if core in ("yes", "no", "ok", "okay"):
        return "how" in criteria.split() and bool(_YES_NO_QUESTION.match(folded(question)))
    # A few words with no subject of their own can only be an answer: "Badly", "Soup".
    is_fragment = len(core.split()) <= 3 and not re.search(r"\b(?:i|my|is|was|are)\b|'s", core)
    return True if no or is_fragment else None
