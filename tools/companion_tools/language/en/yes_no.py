"""A clear yes, a clear no, and everything else. In doubt it is never a yes."""

import re
from typing import Literal

from companion_tools.language.en.words import any_of, plain

Reading = Literal["yes", "no", "unsure"]

_FILLER = any_of(
    r"oh|ah|um|er|well|dear|love|pet|robin|thanks?(?: you)?(?: very much)?|already|just|now|indeed"
)
_YES = r"yes|yeah|yep|yup|aye|certainly|of course|definitely|thats (?:right|correct)|correct"
_NO = re.compile(
    r"(?:no|nope|nah|not|never|wrong|thats (?:not|wrong))\b(?! problem| worries)"
    r"|i (?:havent|have not|didnt|did not|dont want|forgot)\b|dont\b"
)
_TURNS_IT_ROUND = any_of(
    r"no|not|never|nothing|none|\w+nt|cannot|but|except|only|half|some|one of|nearly|almost|if",
    r"think|suppose|believe|expect|maybe|perhaps|might|may|probably|should|must|wait|hang on",
    r"ill|will|shall|going|about to|in a|soon|later|tomorrow|\w*(?<!to)day",
    r"last|need|want|to (?!be)\w+",
    r"forg[eo]t\w*|lost|r[au]n out|dropped|thr[eo]wn?|away|out|spat|stopped|missed|wrong|enough",
)
_TAKEN = r"taken|took|had|done|did|swallowed|eaten|ate|drunk|drank"
_DONE = rf"{_TAKEN}|finished|used"
_HARMLESS = (
    r"(?:with|after|before|at) (?:my |a |some )?(?:cup of |glass of )?"
    r"(?:tea|coffee|water|milk|juice|breakfast|lunch|dinner|supper|porridge|toast)"
    r"|this (?:morning|afternoon|evening)|today|earlier(?: on)?|first thing|(?:\w+ ){1,3}ago"
    r"|at \w+(?: oclock)?|(?:all|both)(?: of them)?|okay|ok|and|as usual"
)
_DEED = any_of(
    rf"(?:said|says|confirm(?:ed|s)) (?:that )?they (?:have |had |already )*(?:{_DONE}|\w+ed)",
    rf"(?:has|have) (?:already )?(?:{_DONE})",
)
_GO_AHEAD = rf"{_YES}|ok|okay|all right|alright|sure|please(?: do)?|do|go (?:on|ahead)"
_NOTED = (
    r"right(?:o| you are)?|good|fine|lovely|done|got it|i (?:know|will|have|did)|will do|ta|cheers"
)
_CALLED_OFF = (
    r"no|stop|cancel(?: it| that)?|never mind|nothing|nobody|forget (?:about )?(?:it|that)"
)


def _bare(answer: str) -> str:
    return " ".join(_FILLER.sub("", plain(answer)).split())


def _is_made_of(phrases: str, answer: str) -> bool:
    words = _bare(answer)
    return len(words) < 60 and bool(re.fullmatch(rf"(?:(?:{phrases}) )+", f"{words} "))


def is_no(answer: str) -> bool:
    return bool(_NO.match(_bare(answer)))


def is_go_ahead(answer: str, also: str = "please") -> bool:
    """The whole answer must be one, so that "Yes, but not today" is not."""
    return _is_made_of(f"{_GO_AHEAD}|thats (?:it|fine)|then|{also}", answer)


def is_noted(answer: str) -> bool:
    thanks = plain(answer).startswith("thank") and not _bare(answer)
    return thanks or _is_made_of(f"{_GO_AHEAD}|{_NOTED}|(?:it|that)|for reminding me", answer)


def is_a_reply(answer: str) -> bool:
    """Return whether it is meant for the question, even if unclear, as "I've lost them" is."""
    words = _bare(answer)
    opens_so = re.match(rf"(?:{_YES}|i|ive|im|ill|they|theyre)\b", words)
    return is_noted(answer) or bool(opens_so and len(words.split()) <= 6)


def is_called_off(answer: str) -> bool:
    return _is_made_of(f"{_CALLED_OFF}|dont bother|it doesnt matter|leave it|not|please", answer)


def needs_confirmation(criteria: str) -> bool:
    """Whether a step is finished only if the resident has done something."""
    words = plain(criteria)
    return bool(_DEED.search(words)) and not re.search(r"\b(?:whether|if|or|what|how)\b", words)


def asks_if_done(question: str, criteria: str) -> bool:
    """An LLM may have strayed to "Shall I wait?" or "Have you had your tea?"."""
    words = plain(question)
    about_it = _things(criteria) & set(words.split()) or re.search(r"\b(?:them|it|that)\b", words)
    return bool(
        about_it
        and re.search(rf"\b(?:have|did) you (?:\w+ ){{0,2}}(?:{_DONE}|take|\w+ed)\b", words)
    )


def confirmation(answer: str, criteria: str, was_asked: bool = True) -> Reading:
    """`was_asked` is whether the last question was this one, so that a bare yes answers it."""
    words = _bare(answer)
    if _NO.match(words):
        return "no"
    if _TURNS_IT_ROUND.search(words) or answer.rstrip().endswith("?"):
        return "unsure"
    verbs = "|".join([_TAKEN, *re.findall(r"\b\w{2,}ed\b(?<!confirmed)", plain(criteria))])
    things = "|".join(["them", "it", "that", "em", "both", *_things(criteria)])
    says_so = (
        rf"(?:(?:i|ive|i have) )?(?:{verbs}) (?:all )?(?:(?:my|the|those) (?:\w+ )?)?(?:{things})"
    )
    plain_yes = rf"{_YES}|i (?:have|did)|(?:all )?(?:done|taken)"
    # Whatever else is in the answer may be the reason why not: "Yes, they're on the table".
    parts = rf"{says_so}|{plain_yes}|{_HARMLESS}"
    if re.match(_YES, words):
        parts += r"|(?:i|ive|i have) (?:had|ate|eaten|drank|drunk)(?: \w+){1,8}"
    whole = len(words) < 100 and re.fullmatch(rf"(?:(?:{parts}) ){{1,6}}", f"{words} ")
    said = any_of(says_so).search(words) or (was_asked and any_of(plain_yes).match(words))
    return "yes" if whole and said else "unsure"


def _things(criteria: str) -> set[str]:
    return set(re.findall(r"\b(?!resident|said|that|they|their|have|with)\w{4,}", plain(criteria)))
