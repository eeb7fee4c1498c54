"""Whether an utterance may mean trouble, judged by its meaning."""

import re
from pathlib import Path

from companion_tools.language.classifier import spoken_words, tuned
from companion_tools.language.english.words import folded

TUNING = Path(__file__).with_name("concern.safetensors")
CLASSES = ("none", "emergency", "suicide")
WINDOW_WORDS = 32
THRESHOLD = 0.5
SUICIDE_THRESHOLD = 0.7  # higher, since staff are then told with no question asked


def assess(text: str) -> tuple[bool, bool]:
    """Whether it may be trouble, and whether it is talk of suicide."""
    words = spoken_words(text)
    if not words:
        return False, False
    _, emergency, suicide = tuned(TUNING).chances(_windows(words)).T
    return bool((emergency + suicide).max() >= THRESHOLD), bool(suicide.max() >= SUICIDE_THRESHOLD)


def known_share(text: str) -> float:
    """The share of its words that the model has whole, which is low for garbled speech."""
    # The vocabulary has "didn" and "t", but not "didn't".
    words = re.findall(r"[a-z0-9]+", re.sub(r"'(?:s|t|d|m|re|ve|ll)\b", "", folded(text)))
    return sum(map(tuned(TUNING).knows, words)) / len(words) if words else 0.0


def _windows(words: list[str]) -> list[str]:
    """They overlap by half, and the last is whole, so a sentence is seen with its context."""
    last = max(len(words) - WINDOW_WORDS, 0)
    starts = [*range(0, last, WINDOW_WORDS // 2), last]
    return [" ".join(words[start : start + WINDOW_WORDS]) for start in starts]
