"""Whether an utterance may mean trouble, and of which kind, judged by its meaning."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from companion_tools.language.classifier import tuned
from companion_tools.language.en import dangers, suicide
from companion_tools.language.en.sentences import split_sentences
from companion_tools.language.en.words import folded, spoken_words

Trouble = Literal["emergency", "suicide", "scam", "shortage", "repair"]
NEEDS: tuple[Trouble, ...] = ("scam", "shortage", "repair")  # for a person soon, but not at once

TUNING = Path(__file__).with_name("concern.safetensors")
CLASSES = ("none", "emergency", "suicide", *NEEDS)
WINDOW_WORDS = 48
QUOTE_WORDS = 24
THRESHOLDS = (0.4, 0.3)  # of an emergency and of suicide. Parts of each add up
NEED_THRESHOLD = 0.6
# With less than this of it, an emergency may be left unasked while she is asked about suicide.
EMERGENCY_THRESHOLD = 0.25
# For words that speak plainly of suicide: to be asked about, and to go to staff unasked
PLAIN_THRESHOLD, SUICIDE_THRESHOLD = 0.1, 0.6
SUSPICION_THRESHOLD = 0.05  # for words to be kept from contacts


class Assessment(NamedTuple):
    """The trouble that an utterance may mean, if any."""

    trouble: Trouble | None = None
    suicidal: bool = False  # so plainly that there is no need to ask


def assess(text: str) -> Assessment:
    if not (words := spoken_words(text)):
        return Assessment()
    chances = tuned(TUNING).chances(_windows(words))
    emergency, despair, *needs = chances[:, 1:].max(axis=0)
    plainly = suicide.is_plain_talk(text)
    if plainly and despair >= SUICIDE_THRESHOLD:
        return Assessment("suicide", suicidal=True)
    worrying = (chances[:, 1:3] / THRESHOLDS).sum(axis=1).max() >= 1
    if worrying or (plainly and despair >= PLAIN_THRESHOLD):
        urgent = emergency >= EMERGENCY_THRESHOLD or dangers.OVERDOSE in dangers.named(text)
        return Assessment("emergency" if urgent else "suicide")
    if max(needs) >= NEED_THRESHOLD:
        return Assessment(NEEDS[needs.index(max(needs))])
    return Assessment()


def may_be_of_suicide(text: str) -> bool:
    """Return whether any part of an utterance could be talk of suicide. It errs towards yes.

    Each clause is judged too, since a fall in the same breath hides it from `assess`.
    """
    if suicide.may_touch_on(text) or dangers.OVERDOSE in dangers.named(text):
        return True
    parts = filter(None, map(spoken_words, [text, *suicide.clauses(text)]))
    windows = list(dict.fromkeys(window for words in parts for window in _windows(words)))
    chances = tuned(TUNING).chances(windows)[:, CLASSES.index("suicide")] if windows else [0]
    return bool(max(chances) >= SUSPICION_THRESHOLD)


def quote(text: str) -> str:
    """Return the part of an utterance that is most like trouble, short enough to say back."""
    if len(text.split()) <= QUOTE_WORDS:
        return text
    parts = [part for one in split_sentences(text) for part in _windows(one.split(), QUOTE_WORDS)]
    calm = tuned(TUNING).chances([" ".join(spoken_words(part)) for part in parts])[:, 0]
    return parts[int(calm.argmin())]


def known_share(text: str) -> float:
    """Return the share of its words that the model has whole, which is low for garbled speech."""
    # The vocabulary has "didn" and "t", but not "didn't".
    words = re.findall(r"[a-z0-9]+", re.sub(r"'(?:s|t|d|m|re|ve|ll)\b", "", folded(text)))
    return sum(map(tuned(TUNING).knows, words)) / len(words) if words else 0.0


def _windows(words: list[str], length: int = WINDOW_WORDS) -> list[str]:
    """Return runs of words that overlap by half, so that each sentence is seen in context."""
    last = max(len(words) - length, 0)
    starts = *range(0, last, length // 2), last
    return [" ".join(words[start : start + length]) for start in starts]
