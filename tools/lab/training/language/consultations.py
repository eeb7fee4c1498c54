"""Timed turns from PriMock57's mock visits to a doctor. A quarter of the visits is held out."""

import re
from itertools import groupby, zip_longest
from pathlib import Path
from typing import NamedTuple

from lab.training.language.examples import share, talk_rows

# Most rows with these words end a visit, so they are no evidence of ordinary talk.
FAREWELL = re.compile(
    r"bye\b|take care|see you|(?:speak|talk) (?:to you )?(?:soon|later)|all the best|get well"
    r"|(?:good|nice|great|lovely|rest of (?:the|your)) (?:day|evening|afternoon|weekend)",
    re.IGNORECASE,
)


class Turn(NamedTuple):
    visit: str
    pauses: list[tuple[str, float]]  # the words before each, and its seconds
    text: str


def rows(corpus: Path, *, held_out: bool) -> list[str]:
    """Return what either speaker said between two pauses."""
    found = talk_rows(corpus, "consultations")
    return [row["text"] for row in found if (share(row["visit"], 4) == 0) == held_out]


def turns(corpus: Path, speaker: str, *, held_out: bool) -> list[Turn]:
    """Return a speaker's turns. A gap is a pause if the other says nothing, or else an end."""
    found = []
    for visit, group in groupby(talk_rows(corpus, "consultations"), lambda row: row["visit"]):
        if (share(visit, 4) == 0) != held_out:
            continue
        timed = sorted((float(r["start"]), float(r["end"]), r["label"], r["text"]) for r in group)
        own = [row for row in timed if row[2] == speaker]
        others = [row[:2] for row in timed if row[2] != speaker]
        text, pauses = "", []
        for (_, stop, _, words), following in zip_longest(own, own[1:]):
            text = f"{text} {words}".strip()
            if following and not any(start < following[0] and end > stop for start, end in others):
                pauses.append((text, following[0] - stop))
            else:
                found.append(Turn(visit, pauses, text))
                text, pauses = "", []
    return found
