"""Find which of a few expected answers a short sound was, when its transcript is none of them."""

import asyncio
from collections.abc import Sequence

from companion.protocol import RATE
from companion_tools.audio import Samples
from companion_tools.language.en import choices, yes_no
from companion_tools.language.en.day_lines import NOT_YET
from companion_tools.language.en.help_lines import NO
from companion_tools.language.en.interjections import has_no_words
from companion_tools.language.en.words import plain
from companion_tools.language.understanding import Understanding
from companion_tools.speech import utterances
from companion_tools.speech.stages import TranscribingScorer

MAX_WORDS = 2
MAX_SAMPLES = 5 * RATE // 2
# In log probability
LEAST_SCORE = -4.0
LEAST_LEAD = 4.0  # over the other answers
MOST_BEHIND = 1.5  # the ASR's own words


async def likeliest(
    reader: TranscribingScorer,
    samples: Samples,
    heard: Understanding,
    answers: Sequence[str],
    about_help: bool = False,
) -> str | None:
    """Return the answer that should stand in place of the transcript, if one should.

    An answer that declines help, or says yes to anything, needs the ASR's own words to sound
    exactly like it. So does any answer where those were not accepted.
    """
    samples = utterances.trimmed(samples)
    if not (0 < len(samples) <= MAX_SAMPLES and answers and _may_be_misheard(heard, answers)):
        return None
    if await asyncio.to_thread(utterances.voice_likelihood, samples) < utterances.LEAST_VOICE:
        return None
    if NOT_YET in answers:
        answers = [*answers, NO]
    reading = (await reader.read(samples)).strip(" ,.!?")
    if has_no_words(reading):
        return None
    scores = {one: await reader.likelihood(samples, [one, one.lower()]) for one in answers}
    best = max(scores, key=scores.__getitem__)
    weighty = yes_no.is_go_ahead(best) or (about_help and yes_no.is_no(best))
    if (weighty or not heard.text) and not choices.sounds_like(reading, best):
        return None
    rivals = [score + LEAST_LEAD for one, score in scores.items() if one != best]
    own = await reader.likelihood(samples, [reading])
    return best if scores[best] > max(LEAST_SCORE, own - MOST_BEHIND, *rivals) else None


def _may_be_misheard(heard: Understanding, answers: Sequence[str]) -> bool:
    words = plain(heard.text).split()
    if heard.intent or heard.concern != "none" or len(words) > MAX_WORDS:
        return False
    # The likelihood of "Good" is that of "Good grief" too.
    begins_with_one = any(words[:1] == plain(one).split()[:1] for one in answers)
    return not (begins_with_one or choices.meant(heard.text, answers, ""))
