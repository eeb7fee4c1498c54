"""Which answers to a plan's question are all that she means to say, and which may go on."""

import re

from companion_tools.language.en import grades, medicines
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
# A yes is good news only if the whole question is one of these. With any other word in it, it may
# be "Did you cough during your meal?".
_TO_HAVE = (
    r"(?:(?:a|your|some|any) )?(?:(?:good|nice|hot|proper|little) )?(?:(?:bite|cup|glass) of )?"
    r"(?:breakfast|lunch|dinner|supper|meal|drink|cuppa|tea|coffee|water|walk|wash|shower|bath)"
    r"|(?:something|anything|enough) to (?:eat|drink)"
    r"|a (?:good|nice) (?:night|nights sleep|sleep|day|morning|time)"
)
_GOOD_QUESTION = re.compile(
    r"(?:and |so |now )?(?:have|did|do|are) you (?:managed? to )?"
    rf"(?:(?:had|have|got|eat|eaten|go for|been for) (?:{_TO_HAVE})|eaten|been out|warm enough"
    r"|(?:sleep|slept|feeling|keeping|eating) well|comfortable|(?:up and )?dressed"
    r"|(?<=did you )enjoy (?:the|your) \w+)"
    r"(?: (?:yet|today|this (?:morning|afternoon|evening)|last night|within reach|nearby))*"
)
_HER_NAME = re.compile(r", [A-Z]\w+(?=\?)")


def reassures(answer: str, choice: str, said: str, touched: bool = False) -> bool:
    """Return whether words that mean `choice` are only good news, in answer to `said`."""
    words = without(COURTESY, plain(answer))
    if _UNFINISHED.search(answer) or medicines.named_in(said):
        return False
    question = _HER_NAME.sub("", "".join(questions_in(said)[-1:]))
    if _YES.fullmatch(words):
        return bool(_GOOD_QUESTION.fullmatch(plain(question)))
    hesitates = words in MAY_BEGIN_MORE and not (touched or "thank" in plain(answer))
    # "Fine" to "Would you like the nurse to call?" is a yes, and no news.
    is_well = _WELL.fullmatch(words) and (grades.of(choice) or 0) >= grades.FAIR
    return bool(is_well) and not (hesitates or asks_something_weighty(said))


def may_go_on(answer: str, question: str) -> bool:
    """Return whether more may follow after a pause, as it may a no, a bare yes or "Poorly"."""
    words, grade = without(COURTESY, plain(answer)), grades.of(answer, "sleep" in plain(question))
    if _YES.fullmatch(words) or words in MAY_BEGIN_MORE:
        return True
    return bool(_NO.match(words)) if grade is None else grade <= grades.MIDDLING
