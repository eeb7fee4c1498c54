"""What an ASR writes for a sound that has no words."""

import re

from companion_tools.language.english.words import plain

_SOUND_LABEL = re.compile(r"\[[^\]]*]|\([^)]*\)|\*[^*]*\*")
_INTERJECTION = re.compile(r"a+h*|a+r+g+h*|o+h*|o+w+|ouch|u+g*h+|u+m+|h*m+|e+h+")


def has_no_words(heard: str) -> bool:
    return all(map(_INTERJECTION.fullmatch, plain(_SOUND_LABEL.sub(" ", heard)).split()))
