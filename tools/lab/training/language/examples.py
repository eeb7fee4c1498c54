"""Labelled sentences, and the ways in which speech and an ASR vary them."""

import csv
import hashlib
import random
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from companion_tools.language.concern import WINDOW_WORDS
from companion_tools.language.en.words import spoken_words

SENTENCES = Path(__file__).with_name("sentences")
HELD_OUT = Path(__file__).with_name("held_out")
_OPENINGS = ("oh", "well", "um", "yes", "no", "yeah", "hello", "robin", "oh dear", "okay so", "hi")
_FILLERS = ("uh", "um", "er", "like", "you know", "just", "i mean")


class Example(NamedTuple):
    text: str
    label: str
    topic: str


def read(path: Path) -> list[Example]:
    """Return a file's sentences. Its name begins with their label, and `# topic` heads a group."""
    label, topic, found = re.split(r"[-.]", path.name)[0], "", []
    for line in map(str.strip, path.read_text(encoding="utf-8").splitlines()):
        if line.startswith("#"):
            topic = f"{path.stem}:{line[1:].strip()}"
        elif line:
            found.append(Example(line, label, topic))
    return found


def talk_rows(corpus: Path, name: str) -> list[dict[str, str]]:
    with (corpus / "talk" / f"{name}.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def circa(corpus: Path, *, trained_on: bool) -> list[Example]:
    """Return three quarters of Circa's answers, or the other quarter, split by question."""
    answers = (Example(row["text"], "circa", row["question"]) for row in talk_rows(corpus, "circa"))
    return [answer for answer in answers if (share(answer.topic, 4) < 3) == trained_on]


def comments(corpus: Path, *, trained_on: bool) -> list[Example]:
    """Return three quarters of the comments, or the other quarter, with a name for each mask."""
    texts = (row["text"] for row in talk_rows(corpus, "comments"))
    chosen = (text for text in texts if (share(text, 4) < 3) == trained_on)
    found = (Example(re.sub(r"\[[A-Z]+\]", "Sam", text), "comment", "") for text in chosen)
    return [one for one in found if spoken_words(one.text)]


def share(key: str, shares: int) -> int:
    """Return which of so many shares `key` falls in, on any machine."""
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:4], "big") % shares


def varied(example: Example, small_talk: Sequence[str], rng: random.Random) -> str:
    """Return the text as speech and an ASR may vary it, in the same ways for every label."""
    words = spoken_words(example.text)
    if rng.random() < 0.15:
        at = rng.randrange(len(words))
        words.insert(at, rng.choice([words[at], rng.choice(_FILLERS)]))
    if rng.random() < 0.1 and len(words) > 6:
        at = rng.randrange(len(words))
        if len(words[at]) > 3:
            cut = rng.randrange(1, len(words[at]))
            words[at] = words[at][:cut] + words[at][cut + 1 :]
    if rng.random() < 0.12:
        words = rng.choice(_OPENINGS).split() + words
    if rng.random() < 0.22 and small_talk:
        for _ in range(rng.choice([1, 1, 2, 3, 6])):
            more = spoken_words(rng.choice(small_talk))
            if len(words) + len(more) <= WINDOW_WORDS:
                words = rng.choice([more + words, words + more])
    text = " ".join(words)
    return text.replace("'", rng.choice(["", "", " "])) if rng.random() < 0.15 else text
