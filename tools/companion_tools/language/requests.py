"""Which request an utterance makes, if any, judged by its meaning."""

from pathlib import Path

from companion_tools.language.classifier import tuned
from companion_tools.language.en.intents import GREETS, Intent
from companion_tools.language.en.sentences import split_sentences
from companion_tools.language.en.words import spoken_words

TUNING = Path(__file__).with_name("requests.safetensors")
REQUESTS: tuple[Intent, ...] = (
    *("time", "day", "agenda", "remind", "reminders", "cancel", "change", "message", "goodbye"),
    *("unable", "louder", "quieter", "volume", "slower", "faster", "speed", "again", "taken"),
    *("call_me", "pause"),
)
CLASSES = ("none", *REQUESTS)
THRESHOLD = 0.55
# Other talk is most often taken for these, so the model must be surer of them.
THRESHOLDS = dict.fromkeys(("time", "agenda", "change", "message", "goodbye", "unable"), 0.8)
THRESHOLDS["cancel"] = 0.7
MOST_WORDS, MOST_SENTENCES = 48, 5


def judged_part(text: str) -> str:
    """Return the words to classify: of a long story, only its last sentence."""
    words, sentences = spoken_words(text), split_sentences(text)
    if len(words) > MOST_WORDS or len(sentences) > MOST_SENTENCES:
        words = spoken_words(sentences[-1])[-MOST_WORDS:]
    return " ".join(words)


def request(text: str) -> Intent | None:
    if not (words := judged_part(text)):
        return None
    [chances] = tuned(TUNING).chances([words])[:, 1:]
    found = REQUESTS[chances.argmax()]
    greeting = found == "goodbye" and GREETS.match(words)
    return found if chances.max() >= THRESHOLDS.get(found, THRESHOLD) and not greeting else None
