"""The second opinion on a candidate: how likely is it that this sound holds the phrase?

The phrase is scored. A transcript misses far voices, and a prompt makes Whisper hear it anywhere.
"""

from collections.abc import Mapping, Sequence

from companion.protocol import RATE
from companion_tools.audio import Samples
from companion_tools.speech.stages import Scorer

AFTER_MS = 200  # of what follows a candidate, in case the unit did not wait for the last sound
AFTER = AFTER_MS * RATE // 1000
LEAST_SCORE = -7.0


def spellings(phrases: Sequence[str]) -> list[str]:
    """As a sentence's first words or not, and with a comma after the first word or without."""
    found = []
    for phrase in phrases:
        first, *rest = phrase.replace(",", " ").split()
        for start in first[0].upper() + first[1:], first.lower():
            found += [" ".join([start + comma, *rest]) for comma in ("", ",")[: 1 + bool(rest)]]
    return list(dict.fromkeys(found))


async def confirmed(
    scorer: Scorer, samples: Samples, way: str, phrases: Mapping[str, Sequence[str]]
) -> str | None:
    """The way of waking whose phrase was said. The unit may have taken one for the other."""
    for each in sorted(phrases, key=lambda each: each != way):
        if await scorer.score(samples, spellings(phrases[each])) > LEAST_SCORE:
            return each
    return None
