"""Which request an utterance makes, if any, judged by its meaning."""

from pathlib import Path

from companion_tools.language.classifier import spoken_words, tuned
from companion_tools.language.english.intents import GREETS, Intent
from companion_tools.speech.text import split_sentences

TUNING = Path(__file__).with_name("requests.safetensors")
REQUESTS: tuple[Intent, ...] = (
    *("time", "day", "agenda", "remind", "reminders", "cancel", "change", "message", "goodbye"),
    *("unable", "louder", "quieter", "volume", "slower", "faster", "speed", "again", "taken"),
    *("call_me", "pause"),
)
CLASSES = ("none", *REQUESTS)
THRESHOLD = 0.8
MOST_WORDS = 48


def judged_part(text: str) -> str:
    """Of a long story only the last sentence counts, which is where a request would be."""
    words = spoken_words(text)
    if len(words) > MOST_WORDS:
        words = spoken_words(split_sentences(text)[-1])[-MOST_WORDS:]
    return " ".join(words)


def request(text: str) -> Intent | None:
    if not (words := judged_part(text)):
        return None
    [chances] = tuned(TUNING).chances([words])[:, 1:]
    found = REQUESTS[chances.argmax()] if chances.max() >= THRESHOLD else None
    return None if found == "goodbye" and GREETS.match(words) else found
