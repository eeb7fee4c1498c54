"""The volume that a resident asks for, and the name by which she would like to be called."""

import re

from companion.settings import DEFAULTS
from companion_tools.language.en.words import any_of, folded, plain

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
_NUMBERS = {word: number for number, word in enumerate(_UNITS.split())} | {
    word: 10 * number for number, word in enumerate(_TENS.split(), 2)
}
_NUMBER = any_of(rf"\d{{1,3}}|{'|'.join(_NUMBERS)}")
# A step, the level that it is leaving, and the part of a number that cannot change the level
_NOT_THE_LEVEL = any_of(
    r"(?:by|from|not|out of) \w+|(?:up|down) (?:one|two|[12])$|\w+ notch(?:es)?",
    r"(?<=ty )(?:one|two|three|four|five|six|seven|eight|nine)",
)
_NAMED_LEVELS = {
    any_of(r"lowest|min(?:imum)?|quietest|way down|right down|as (?:quiet|low|soft)\w* as"): 1,
    any_of(r"full|max(?:imum)?|top|highest|loudest|way up|right up|as (?:loud|high)\w* as"): 10,
    any_of(r"half(?:way)?|medium|middle"): 5,
    any_of(r"normal|usual|default"): DEFAULTS["volume"],
    re.compile(r"volume for$"): 4,  # as an ASR may spell it
}

_BEFORE_A_NAME = re.compile(
    r"(?<!n't )(?<!not )(?<!never )\b(?:call(?:ed)? me|(?:be|being) (?:called|known as)|go by"
    r"|(?:address(?:ed)?|refer to)(?: me)? as|name (?:to|is)|it'?s|i'm|i prefer|i'd prefer) "
    r"(?!to be|being|to go)"
)
_AFTER_A_NAME = re.compile(
    r"[,;!?]|(?<!\bmr)(?<!\bmrs)(?<!\bms)(?<!\bdr)\.|$| (?:please|from now|in future|instead|to you"
    r"|not|and|so|if|like|as|because|then|now|dear|thank|will you|would you|everyone|everybody)\b"
)
_NO_NAME = any_of(
    r"an?|at|in|on|by|the|my|that|this|it|me|you|i|when|what|later|back|tomorrow|something"
    r"|anything|nothing|yes|no|not|dont|never"
)
_MOST_WORDS, _MOST_LETTERS = 3, 40


def level(heard: str) -> int | None:
    """Return the volume that is asked for, out of ten. A larger number is a percentage."""
    words = _NOT_THE_LEVEL.sub("", plain(heard))
    if not (numbers := _NUMBER.findall(words)):
        return next((value for rule, value in _NAMED_LEVELS.items() if rule.search(words)), None)
    number = int(_NUMBERS.get(numbers[-1], numbers[-1]))
    is_share = number > 12 or "%" in heard or re.search("per ?cent", words)
    return (number + 5) // 10 if is_share else number


def name(heard: str, alone: bool = False) -> str:
    """Return the name in "Call me Mrs Byron", or none. In an answer it may stand `alone`."""
    text = heard.replace("’", "'").strip()
    starts = [found.end() for found in _BEFORE_A_NAME.finditer(text.lower())]
    for start in reversed(starts or [0] * alone):
        end = _AFTER_A_NAME.search(text.lower(), start)
        words = text[start : end.start() if end else None].replace(".", "").split()
        found = " ".join(word[0].upper() + word[1:] for word in words)
        fits = len(words) <= _MOST_WORDS and len(found) <= _MOST_LETTERS
        if fits and re.fullmatch(r"[a-z' -]+", folded(found)) and not _NO_NAME.search(plain(found)):
            return found
    return ""
