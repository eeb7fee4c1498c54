"""What an utterance means when it is the one that woke the unit."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from companion_tools.language.en.calls import UP_TO_A_CRY
from companion_tools.language.en.help_answers import BROADCAST_WORDS
from companion_tools.language.en.interjections import has_no_words
from companion_tools.language.en.transcripts import consonants
from companion_tools.language.understanding import Concern, Understanding

NAME_ALONE_MS = 1000  # the wait for a question, before the name gets its short answer

_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")
_MOST_WORDS_BEFORE = 8  # that the pre-roll can hold
_LEAST_LIKENESS = 0.6
_WORDS_OF_A_CRY = 2


def by_name(
    transcript: str, phrases: Sequence[str], understand: Callable[[str], Understanding]
) -> Understanding:
    """Understand what follows the name, or all but the name if the whole transcript is trouble.

    The name was confirmed by its sound, so the transcript may spell it in any way, or not have it.
    What went before it may be a television's.
    """
    start, end = _place(transcript, phrases)
    rest = transcript[end:].lstrip(" ,.!?;:…-–—")
    if (whole := understand(transcript)).concern != "none":
        unnamed = understand(transcript[:start] + rest)
        as_bad = (unnamed.concern, unnamed.suicidal) == (whole.concern, whole.suicidal)
        return replace(whole, text=unnamed.text) if as_bad else whole
    if has_no_words(rest):
        return Understanding(transcript.strip() or phrases[0], "name", wait_ms=NAME_ALONE_MS)
    return understand(rest[0].upper() + rest[1:])


def by_cry(heard: Understanding, scored: bool) -> Understanding:
    """Return what a cry means: at most a reason to ask, since a television cries too.

    If the cry was `scored`, a word or two that are not a call are taken to be misheard.
    """
    misheard = scored and len(_WORD.findall(heard.text)) <= _WORDS_OF_A_CRY
    called = heard.concern != "none" or misheard
    concern: Concern = "ask" if called else "none"
    return Understanding(heard.text, "cry", concern=concern, suicidal=heard.suicidal)


def read_cry(transcript: str, understand: Callable[[str], Understanding]) -> Understanding:
    """Understand the utterance in which the unit heard a cry for help.

    A minute of television drama always holds trouble, so in so much talk only a plain call
    counts, or the words up to the cry.
    """
    whole = understand(transcript)
    if whole.concern != "ask" or len(transcript.split()) <= BROADCAST_WORDS:
        return whole
    first = UP_TO_A_CRY.match(transcript)
    return replace(understand(first[0]), text=whole.text) if first else whole


def _place(transcript: str, phrases: Sequence[str]) -> tuple[int, int]:
    """Return where the early words that are most like a phrase start and end, or (0, 0)."""
    wanted = [_WORD.findall(phrase.lower()) for phrase in phrases]
    longest = max(map(len, wanted)) + 1
    words = list(_WORD.finditer(transcript))[: _MOST_WORDS_BEFORE + longest]
    best, place = _LEAST_LIKENESS, (0, 0)
    for first in range(len(words)):
        for last in range(first, min(first + longest, len(words))):
            said = "".join(word[0].lower() for word in words[first : last + 1])
            likeness = max(_likeness(said, "".join(one)) for one in wanted)
            if likeness > best:
                best, place = likeness, (words[first].start(), words[last].end())
    return place


def _likeness(said: str, phrase: str) -> float:
    spelt = SequenceMatcher(None, said, phrase).ratio()
    sounded = SequenceMatcher(None, consonants(said), consonants(phrase)).ratio()
    return max(spelt, (spelt + sounded) / 2)
