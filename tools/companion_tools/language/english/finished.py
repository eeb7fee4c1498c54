"""Whether the words before a pause are clearly a whole answer.

Whisper puts a full stop on any fragment, so a full stop proves nothing. Only a few shapes count,
and everything else gets the resident's full patience.
"""

import re
from collections.abc import Sequence

from companion_tools.language.english.intents import PUZZLED, Intent
from companion_tools.language.english.words import plain

_DEGREE = r"(?:(?:very|quite|really|pretty|fairly|rather|so|much|not|too|just|a bit|a little) )*"
_STATE = (
    r"(?:well|fine|good|bad|badly|poorly|all right|alright|okay|ok|better|worse|tired|lovely"
    r"|great|wonderful|terrible|terribly|soundly|like a log)"
)
_ANSWER = re.compile(
    r"(?:oh )?(?:"
    r"(?:yes|yeah|no|nope)(?: i (?:did|have|do|am|will|would|didnt|havent|dont|did not|have not))?"
    r"|(?:no )?not (?:yet|really|today|at all)|of course|thats right|thats all"
    rf"|(?:(?:yes|no) )?(?:i slept|im|i am|i feel|(?:im|i am) (?:feeling|doing)) {_DEGREE}{_STATE}"
    rf"|(?:very|quite|pretty|not|much) {_DEGREE}{_STATE}|fine|badly"
    r"|(?:(?:yes|no) )?(?:i|ive|i have) (?:already )?(?:took|taken|had) "
    r"(?:them|my (?:tablets|pills|medicine|breakfast|lunch|dinner))(?: already)?"
    r"|hello|good (?:morning|afternoon|evening)"
    r")(?: today| last night| this morning)?"
)
_SIGN_OFF = re.compile(
    r"(?:^|, |\. |\b(?:yes|no|well|fine) )(?:thank you(?: very much)?|thanks)[.!]?$"
    r"|(?:\w+ \w+, |\byes,? )please[.!?]?$",
    re.IGNORECASE,
)
_QUESTION = re.compile(
    r"(?:(?:and|so|well|hello|oh|good morning) )?"
    r"(?:(?:whats?|whos?|wheres?|when|why|hows?|which)(?! (?:i|you|he|she|we|they|a|an) )"
    r"|(?:is|are|was|were|do|does|did|can|could|will|would|shall|should|have|has) "
    r"(?:i|you|it|we|he|she|they|there|the|my|that|this)) \w+ \w+|(?:how|who) are you"
    r"|whats the \w+|hows the \w+"
)
# A question that stops on one of these has more to come.
_DANGLING = re.compile(
    r"\b(?:a|an|the|my|your|his|her|our|their|some|any|and|or|but|if|that|because|than|as|of|to"
    r"|in|on|at|for|with|from|by|about|very|so|not|i|we|he|she|they|was|were|are|be|been|have|has"
    r"|had|will|would|can|could|should|what|who|when|where|why|how|which|whether|know|think"
    r"|remember|tell|(?:tell|give|help|remind) me|(?:would|do) you (?:like|want|mind)|um|uh|er)$"
)
MAX_WORDS = 16  # someone who has said more is telling a story, and may well go on


def clearly_finished(heard: str, intent: Intent | None, choices: Sequence[str]) -> bool:
    words = plain(heard)
    if not words or len(words.split()) > MAX_WORDS or heard.endswith(("..", "…", ",", "-", "—")):
        return False
    if intent == "help":
        return False  # "with the crossword" or "asleep" may follow, and an alarm cannot be unsent
    if words in PUZZLED:
        return False
    if intent not in (None, "dose") or _ANSWER.fullmatch(words) or _SIGN_OFF.search(heard):
        return True
    if words != "well" and words in map(plain, choices):
        return True
    # A question that follows more than a greeting or a short answer may be part of a story.
    *before, last = map(plain, re.split(r"[.!?] ", heard))
    alone = all(_ANSWER.fullmatch(sentence) for sentence in before)
    return alone and heard[-1] == "?" and bool(_QUESTION.match(last)) and not _DANGLING.search(last)
