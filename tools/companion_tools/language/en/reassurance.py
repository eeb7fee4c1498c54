"""Which answers to a plan's question are all that she means to say, and which may go on."""

import re

from companion_tools.language.en import grades, medicines, yes_no
from companion_tools.language.en.choices import COURTESY
from companion_tools.language.en.intents import MAY_BEGIN_MORE
from companion_tools.language.en.questions import asks_something_weighty, questions_in
from companion_tools.language.en.words import any_of, plain, without

_YES = re.compile(r"(?:yes|yeah|yep|aye)(?: yes| i (?:have|did|am|do))?|i (?:have|did)")
_NO = any_of(r"no|nope|not|i (?:havent|didnt|dont)")
_WELL = re.compile(
    r"(?:yes )?(?:(?:im|i am) )?(?:(?:very|really) )?(?:well|good|fine|gr(?:eat|and))"
)
_UNFINISHED = re.compile(r"(?:\.\.|[…,?—-])$|\b(?:um+|erm?|uh+)\b|\bwell,(?! thank)", re.IGNORECASE)
# A yes is good news only to a question that is plainly about one of these.
_GOOD_THINGS = any_of(
    r"breakfast|lunch|dinner|supper|(?:a|your) meal|eaten|(?:something|anything|enough) to eat",
    r"(?:a|your) (?:drink|cup\w*|tea|coffee|walk|wash|shower|bath)|(?:enough|something) to drink",
    r"(?:sleep|slept|feeling|keeping|eating) well|(?:good|nice) (?:night|sleep|day|morning|time)",
    r"enjoy\w*|(?:do|did) you like|warm enough|comfortable|been out\w*|dressed",
)
_BAD_THINGS = any_of(
    yes_no.NEGATION,
    r"or|without|miss\w*|skip\w*|forg[eo]t\w*|struggl\w*|difficult\w*|hard|problems?|trouble\w*",
    r"worr\w*|los[est]+|less|too|off|stopped|chok\w*|burn\w*|scald\w*|spil\w*|slip\w*|trip\w*",
    r"sick|tired|lonely|alone|cold|alcohol|need|used to|still in",
)


def reassures(answer: str, said: str, touched: bool = False) -> bool:
    """Return whether the words are only good news, such as "Fine, thanks", in answer to `said`."""
    words = without(COURTESY, plain(answer))
    if _UNFINISHED.search(answer) or medicines.named_in(said):
        return False
    question = "".join(questions_in(said)[-1:])
    if _YES.fullmatch(words):
        is_good = _GOOD_THINGS.search(plain(question)) and not _BAD_THINGS.search(plain(question))
        return bool(is_good) and not asks_something_weighty(question, or_done=False)
    hesitates = words in MAY_BEGIN_MORE and not (touched or "thank" in plain(answer))
    return bool(_WELL.fullmatch(words)) and not (hesitates or asks_something_weighty(said))


def may_go_on(answer: str, question: str) -> bool:
    """Return whether more may follow after a pause, as it may a no, a bare yes or "Poorly"."""
    words, grade = without(COURTESY, plain(answer)), grades.of(answer, "sleep" in plain(question))
    if _YES.fullmatch(words) or words in MAY_BEGIN_MORE:
        return True
    return bool(_NO.match(words)) if grade is None else grade <= grades.MIDDLING
