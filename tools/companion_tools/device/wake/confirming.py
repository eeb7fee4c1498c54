"""Confirm that a sound which woke a unit, a candidate, really holds the phrase.

The phrase is scored. A transcript misses far voices, and a prompt makes Whisper hear it anywhere.
"""

from collections.abc import Mapping, Sequence

from companion.protocol import RATE
from companion_tools.audio import Samples
from companion_tools.language.en.transcripts import consonants
from companion_tools.speech.stages import RANK, QueuingScorer, Scorer, TranscribingScorer

AFTER_MS = 200  # of what follows a candidate, in case the unit did not wait for the last sound
AFTER = AFTER_MS * RATE // 1000
LEAST_SCORE = -7.0
MOST_BEHIND = 1.5  # another name, in log probability


def spellings(phrases: Sequence[str]) -> list[str]:
    """Return each phrase with and without a capital, and a comma after its first word."""
    found = []
    for phrase in phrases:
        first, *rest = phrase.replace(",", " ").split()
        for start in first[0].upper() + first[1:], first.lower():
            found += [" ".join([start + comma, *rest]) for comma in ("", ",")[: 1 + bool(rest)]]
    return list(dict.fromkeys(found))


async def confirmed(
    scorer: Scorer, samples: Samples, way: str, phrases: Mapping[str, Sequence[str]]
) -> str | None:
    """Return the way of waking whose phrase was said, if any. The unit may have mixed them up.

    Candidates wait behind turns, the likeliest first. Its rank never changes a candidate's verdict.
    """
    before = RANK.set(1 - LEAST_SCORE)  # so one that looks true waits for no glance at the others
    try:
        if isinstance(scorer, QueuingScorer):
            usual = [phrase[0].upper() + phrase[1:] for phrase in phrases[way]]
            RANK.set(1 - await scorer.glance(samples, usual))
        return await _way_said(scorer, samples, way, phrases)
    finally:
        RANK.reset(before)


async def _way_said(
    scorer: Scorer, samples: Samples, way: str, phrases: Mapping[str, Sequence[str]]
) -> str | None:
    for each in sorted(phrases, key=lambda each: each != way):
        if await scorer.score(samples, spellings(phrases[each])) <= LEAST_SCORE:
            continue
        # "Help him" may wake it: a cry that is missed is worse than one that is asked about.
        if each == "cry" or not await _is_near_miss(scorer, samples, phrases[each]):
            return each
    return None


async def _is_near_miss(scorer: Scorer, samples: Samples, phrases: Sequence[str]) -> bool:
    """Return whether a phrase's first word clearly goes on otherwise, as in "Hello Robbie"."""
    if not isinstance(scorer, TranscribingScorer):
        return False
    words = (await scorer.read(samples)).split()
    wanted = [phrase.replace(",", " ").split() for phrase in phrases]
    rivals = []
    for at in range(len(words)):
        for phrase in wanted:
            end, sounds = at + len(phrase), consonants("".join(phrase))
            if sounds in (consonants("".join(words[at:stop])) for stop in (end, end + 1)):
                return False  # only spelt otherwise: "Hello Robyn", "Hello Rob in"
            if len(phrase) > 1 and words[at].lower().strip(",.!?") == phrase[0].lower():
                rivals.append((words[:at], " ".join(words[:end]).rstrip(",.!?")))
    if not rivals:
        return False
    before, rival = rivals[-1]
    ours = await scorer.likelihood(samples, [" ".join([*before, s]) for s in spellings(phrases)])
    return await scorer.likelihood(samples, [rival]) - ours > MOST_BEHIND
