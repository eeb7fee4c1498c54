"""What is worth keeping from an utterance: lasting facts, in the resident's own words.

No model writes a memory, so none is invented.
"""

import re

from companion_tools.language.en.sentences import split_sentences
from companion_tools.language.en.words import any_of, plain

MAX_CHARS = 200

_PEOPLE = (
    r"(?:(?:great )?grand ?)?(?:daughter|son|child|children|mother|father|kids)|husband|wife"
    r"|partner|sister|brother|niece|nephew|cousin|friend|neighbou?r|carer|cat|dog|budgie"
)
_LASTING = re.compile(
    r"^(?:please )?remember (?:that|my|i)\b|\b(?:"
    rf"(?:my|our|i have|ive got|i had) (?:\w+ ){{0,2}}(?:{_PEOPLE})s?"
    r"|my (?:name|birthday|favou?rite|hobby|job)|call me"
    r"|i(?:ve| have)? (?:really |always |dont |do not |never )?"
    r"(?:like|love|enjoy|prefer|hate|dislike|cant stand)d? (?!(?:it|that|this|them|you)\b)\w+"
    r"|i (?:used to|grew up|was born|worked|lived|married|retired|come from|am from|was an?)"
    r"|(?:im|i am) allergic"
    r")\b"
)
_PASSING = any_of(
    r"today|tonight|tomorrow|yesterday|later|soon|just|now|at the moment|will|remind\w*",
    r"(?:this|last|next) (?:morning|afternoon|evening|night|week\w*)",
    r"at (?:half|\d+)|on (?:mon|tues|wednes|thurs|fri|satur|sun)day",
    r"(?:is|are|\w+s|will be) (?:coming|going|visiting|due|bringing|taking|popping)",
)


def worth_keeping(heard: str) -> tuple[str, ...]:
    """Return the sentences that state a lasting fact."""
    return tuple(
        sentence
        for sentence in split_sentences(heard)
        if len(sentence) <= MAX_CHARS
        and not sentence.endswith("?")
        and _LASTING.search(plain(sentence))
        and not _PASSING.search(plain(sentence))
    )
