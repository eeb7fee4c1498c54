"""Which part of a story of trouble may be about the present.

The rules lean towards the present, since a needless question costs less than a missed one.
"""

import re

from companion_tools.language.en import dangers, yes_no
from companion_tools.language.en.words import any_of, plain

_CLAUSE = re.compile(r"(?i)[.,;:!?]|\b(?=(?:and|but|so|because|though)\b)")
_SAME_SUBJECT = re.compile(r"and(?! (?:i|the|my|its?|theres|no|nobody|every\w+)\b)")
_PAST = any_of(
    r"was(?:nt)?|were(?:nt)?|did(?:nt)?|had(?:nt)?|could(?:nt)?|would(?:nt)?|used to",
    r"fell|fallen|went|came|got|took|gave|lost|hit|hurt|cut|broke|caught|slid|lay|sat|stood|felt",
    r"found|rang|put|made|said|told|thought|kept|left|saw|woke|bled|\w{2,}[a-df-z]ed|ago|last \w+",
    r"(?:two|three|four|five|few|several) falls",
)
# She speaks of how she is, of today, or calls for somebody.
_PRESENT = any_of(
    r"im|i am|cant|cannot|can not|wont|need|i feel|ive got|i have got|ive been|i have been|i keep",
    r"still|now|here|since|today|tonight|this (?:morning|afternoon|evening)|earlier|please|hurry",
    r"(?:hours?|minutes?) ago|(?:ive|i have) just|hurts|aches|quick",
    r"(?:is|are|its|theyre|hes|shes|theres) (?:\w+ )?(?:\w{3,}ing|broken)",
    r"(?:havent|have not) (?:been able|moved|got up|managed)|(?!was)\w+s gone (?!away|down)\w+",
    r"(?!was)\w+s getting|(?:^|(?<=, ))(?:call|ring|phone|send|fetch)",
    r"(?<!to )(?<!for )(?<!the )(?<!no )(?<!any )(?<!some )(?<!nt )(?<!their )help",
    r"(?<!to )(?<!and )(?<!nt )(?:call|ring|phone|get|send|fetch) (?:an?|the|some\w*|my \w+)",
    r"(?:ive|i have) fallen(?!.* (?:once|twice|times|before|lately|recently|year|month|week))",
)
_PRESENT_VERB = any_of(
    r"am|is|are|has|have|can|isnt|arent|hasnt|keeps?|ive|weve|theyre|theyve|like this",
    r"(?:it|he|she|there|that|someone|somebody)s",
)
# However they are told, these are not over unless they were long ago.
_LASTING = any_of(r"swallow\w*|swig|drank|poison\w*|bleach|\w+killer|(?:stopped|not) breathing")
_DATED = any_of(r"(?:days?|weeks?|months?|years?) ago|last (?!night)\w+|once|when i was|in \d{4}")
_IN_PASSING = any_of(
    r"im afraid i (?:have|did)$",
    r"i (?:dont|do not|cant|cannot) (?:really |quite )?(?:remember|recall|know|say|think)",
    r"i (?:think|suppose|remember|believe)|im (?:afraid|sure|not sure|told|glad to say|sorry)",
    r"^(?:yes|no|oh|well|i (?:have|did))$|so (?:they|im) (?:tell me|say|told)",
    r"(?:yes )?(?:ive|i have) (?:only )?fallen (?:over )?(?:once|twice|(?:a )?\w+ times|before)",
    r"you (?:know|see)|let me (?:see|think)|^(?:and |but )?now(?= let)",
    rf"(?:{yes_no.ALL_WELL})(?: now| today)?|(?:its|it is|it has|they are) (?:all )?(?:healed"
    r"|mended|better|fine)(?: now)?",
)
_PLACE_OR_TIME = re.compile(
    r"(?:(?:yes|oh|well) )*(?:in|on|at|by|down|off|out|over|near|outside)\b"
)
_JUST_NOW = any_of(
    r"(?<!not )(?:just|right) now|this (?:very )?minute",
    r"^(?!no\b).*(?<!not )\b(?:today|this (?:morning|afternoon|evening))",
    r"(?:hours?|minutes?|moments?|seconds?) ago|only just$|im (?:down|lying|stuck)",
    r"(?:its|it has|it) just happened|still (?:here|there|down|lying|on|in|stuck)",
)
_OWN_FALL = any_of(
    r"i(?:ve| have)? (?:fell|fallen|slipped|tripped|had (?:a|another) (?:\w+ )?(?:fall|tumble))"
)
_A_FALL = any_of(r"fell|fallen|slipped|tripped|collapsed|had|took|taken|hit|banged")
_ABOUT_HERSELF = any_of(r"i|ive|my|me|nobodys?|no ones?")
_SUPPOSED = any_of(r"(?:i|we) would|id")


def present_part(story: str) -> str:
    """Return the clauses that are not plainly about the past. "And" may carry the tense on."""
    kept, is_past = [], False
    for clause in _CLAUSE.split(story):
        if words := _IN_PASSING.sub("", plain(clause)).strip():
            goes_on = is_past and _SAME_SUBJECT.match(words)
            is_past = bool(goes_on or _PAST.search(words) or _PLACE_OR_TIME.match(words))
            if not is_past or _has_present_verb(clause) or _PRESENT.search(words):
                kept.append(words)
    return ", ".join(kept)


def speaks_of_now(story: str) -> bool:
    """Return whether any of it says how she is, is about today, calls, or cannot be over."""
    lasts = _LASTING.search(words := plain(story)) and not _DATED.search(words)
    return bool(lasts or _PRESENT.search(present_part(story)))


def may_go_on(story: str) -> bool:
    """Return whether a clause in the present tense may be part of the trouble.

    After a mere fall, only one about herself may: "that floor is always wet" is not.
    """
    if _ABOUT_HERSELF.search(present_part(story)):
        return True
    return not is_only_a_fall(story) and any(map(_has_present_verb, _CLAUSE.split(story)))


def is_only_a_fall(story: str) -> bool:
    """Return whether it tells of the speaker's own fall, and names no other danger."""
    return dangers.named(story) == {"fall"} and bool(_OWN_FALL.search(plain(story)))


def _has_present_verb(clause: str) -> bool:
    short_for_is = re.search(r"\w['’]s (?:\w+(?:ed|ing)|all|not)\b", clause)
    return bool(short_for_is or _PRESENT_VERB.search(_IN_PASSING.sub("", plain(clause))))


def has_just_happened(answer: str) -> bool:
    return bool(_JUST_NOW.search(_IN_PASSING.sub("", plain(answer))))


def says_it_happened(answer: str, question: str) -> bool:
    """Return whether a story is a yes: it opens with one, or tells of the fall that was meant."""
    words = plain(answer)
    has_fallen = _OWN_FALL.search(words) and re.search(
        r"\b(?:have|did) you.* fall", plain(question)
    )
    doubt = any_of(r"no|not|never|nearly|almost|maybe|think|but|years?|asleep")
    return bool(has_fallen or re.match(r"(?:oh |well )?yes\b", words)) and not doubt.search(words)


def without_the_fall(words: str) -> str:
    """Return plain words without those that tell of a fall, which alone would be a call."""
    return _A_FALL.sub("", words)


def without_suppositions(text: str) -> str:
    """Return the sentences that do not say what the speaker would do."""
    sentences = re.findall(r"[^.!?]+[.!?]*", text)
    return "".join(one for one in sentences if not _SUPPOSED.search(plain(one)))
