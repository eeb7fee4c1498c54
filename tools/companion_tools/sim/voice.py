"""Synthesizes what a simulated resident says."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress

from companion_tools.audio import Samples
from companion_tools.errors import UserError
from companion_tools.speech.loading import load_embedded_tts, load_tts
from companion_tools.speech.stages import StageError, Tts
from companion_tools.speech.utterances import LEAST_VOICE, voice_likelihood

_TTS_WAIT_S = 60  # nobody is listening yet


def synthesize(texts: Iterable[str]) -> dict[str, Samples]:
    """Return each line in the configured voice. Call it before a run, which it would delay.

    The TTS under test may be broken, or a mock whose tones the unit rightly ignores. The resident
    then has the embedded voice.
    """
    longest_first = sorted(dict.fromkeys(texts), key=len, reverse=True)
    if not longest_first:
        return {}

    async def speak(tts: Tts, wait_s: float | None = None) -> dict[str, Samples]:
        return {text: await asyncio.wait_for(tts.speak(text), wait_s) for text in longest_first}

    with suppress(StageError, TimeoutError):
        lines = asyncio.run(speak(load_tts(), _TTS_WAIT_S))
        longest = lines[longest_first[0]]  # a very short line may not sound like a voice
        if len(longest) and voice_likelihood(longest) >= LEAST_VOICE:
            return lines
    try:
        return asyncio.run(speak(load_embedded_tts()))
    except StageError as error:
        raise UserError(f"cannot synthesize the resident's words: {error}") from error
