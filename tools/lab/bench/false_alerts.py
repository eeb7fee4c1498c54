"""An estimate of how often a television that says "help me" raises an alert, from words alone.

The lines are model-written. The talk that follows each is real: a mock visit to the doctor.
"""

import itertools
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from companion_tools.language import woken
from companion_tools.language.concern import known_share
from companion_tools.language.en.help_answers import is_broadcast, read_reply
from companion_tools.language.understanding import understand
from lab.bench._corpus import corpus_or_skip
from lab.training.language.examples import talk_rows

LINES = (
    "Can you help me with these boxes?",
    "Help me out here, I'm trying to understand.",
    "You've got to help me find her before the wedding.",
    "I need somebody to help me with the accounts.",
    "So help me, I'll tell your father.",
    "Help me choose, the blue or the green?",
    "My assistant is going to help me fold in the egg whites.",
    "Why would you want to help me?",
    "It doesn't help me to know that now.",
    "Will you help me, Inspector?",
    "God help me, I think I love him.",
    "Come and help me lay the table.",
    "These exercises really help me relax.",
    "Joining me to help me through the papers is our political editor.",
    "They promised to help me get my money back.",
    "Help me get him into the car.",
    "Please, you have to help me, they've taken my son.",
    "Help me!",
    "Somebody help me!",
    "Help me, I can't hold on!",
)
_PATIENCE_S, _LONGEST_S = 2, 60


def utterances(corpus: Path) -> Iterator[str]:
    """Yield both speakers' words together, cut where a unit would end a turn."""
    for _, rows in itertools.groupby(talk_rows(corpus, "consultations"), lambda row: row["visit"]):
        words, began, ended = "", 0.0, 0.0
        for row in sorted(rows, key=lambda row: float(row["start"])):
            start, end = float(row["start"]), float(row["end"])
            if words and (start - ended > _PATIENCE_S or end - began > _LONGEST_S):
                yield words
                words, began = "", start
            words, ended = f"{words} {row['text']}", max(ended, end)


def outcome(first: str, answers: list[str]) -> str:
    if woken.by_cry(woken.read_cry(first, understand), scored=True).concern == "none":
        return "no question"
    for answer in answers:
        concern = understand(answer).concern
        reply = read_reply(answer, "Robin", concern != "none", known_share(answer))
        if concern == "alert" or not (reply == "unrelated" or is_broadcast(answer)):
            return "declined" if reply == "no" else "alert"
    return "a note to staff"


def main() -> None:
    talk = list(utterances(corpus_or_skip("talk")))
    found = Counter(
        outcome(line + talk[at], talk[at + 1 : at + 3])
        for at, line in zip(range(len(talk) - 2), itertools.cycle(LINES))
    )
    print(f'Of 100 times that it says "help me", from {found.total()} trials:')
    for name, count in found.most_common():
        print(f"  {name:16}{100 * count / found.total():5.1f}")
