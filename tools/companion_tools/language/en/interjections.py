"""What an ASR writes for a sound that has no words."""

import re

from companion_tools.language.en.words import plain

HESITATIONS = {"um", "uh", "oh", "ohh", "er", "erm", "hmm", "mm", "mmm", "ah"}
_SOUND_LABEL = re.compile(r"\[[^\]]*]|\([^)]*\)|\*[^*]*\*")
# "Ha ha" is laughter, and "uh-huh", "mm-hmm" and "uh-uh" are answers, so they count as words.
_ANSWER = re.compile(r"uh huh|m+ ?hm+|uh uh|nuh uh")
_INTERJECTION = re.compile(
    r"[aeou]+(?:r*g+)?h*|[aeo]+w+|[ae]+r+h*m*(?<!ear)|[uh]*m+|n+[ug]+h+|wa+[ah]h*|ouch|oof|hu+h"
)


def has_no_words(heard: str) -> bool:
    words = plain(_SOUND_LABEL.sub(" ", heard))
    return all(map(_INTERJECTION.fullmatch, words.split())) and not _ANSWER.fullmatch(words)
