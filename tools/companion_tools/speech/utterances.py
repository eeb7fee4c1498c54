"""Measure an utterance's sound, and check a transcript against it."""

import asyncio
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from companion.protocol import RATE
from companion_tools.audio import Samples, rounded
from companion_tools.language.en import transcripts
from companion_tools.speech.stages import StageError

FRAME = RATE // 50
LEAST_VOICE = 0.5  # of `voice_likelihood`; most single words score over 0.8
MAX_CHARS = 4000  # a minute of fast speech has about 1,200
TAIL = RATE // 5  # after the last voice, in which the rest of a word may sound
_MARGIN = RATE * 2 // 5  # kept on each side, for a start or end too soft to measure
_LEAST_QUIET = RATE * 3 // 10  # after the last sound
_SILENT = 8  # RMS, which is one step of mu-law


def loudness(samples: Samples) -> NDArray[np.float32]:
    """Return the RMS of each whole frame."""
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME).astype(np.float32)
    return np.asarray(np.sqrt(np.mean(frames**2, axis=1)))


def trimmed(samples: Samples) -> Samples:
    """Return the utterance without the silence at its ends. Soft sounds and pauses are kept."""
    levels = loudness(samples)
    if not len(levels) or levels.max() <= _SILENT:
        return samples[:0]
    sounds = np.flatnonzero(levels > max(_SILENT, min(_room(levels), levels.max() / 10)))
    end = (sounds[-1] + 1) * FRAME
    if FRAME <= (quiet := len(samples) - end) < _LEAST_QUIET:
        # Whisper mishears more lone words if they end abruptly, or in digital silence.
        room = np.random.default_rng(0).normal(0, levels.min(), _LEAST_QUIET - quiet)
        samples = np.concatenate([samples, rounded(room)])
    return samples[max(0, sounds[0] * FRAME - _MARGIN) : end + _MARGIN]


def ends_quietly(samples: Samples) -> bool:
    """Return whether the last 60 ms hold only the room, or are 26 dB below the loudest."""
    levels = loudness(samples[len(samples) % FRAME :])
    return not len(levels) or bool(levels[-3:].max() <= max(_room(levels), levels.max() / 20))


def sounds_again(before: Samples, after: Samples) -> bool:
    """Return whether what follows a quiet moment holds a sound that is twice as loud."""
    quiet = loudness(before[-3 * FRAME :]).mean() if len(before) >= FRAME else 0
    return bool(loudness(after).max(initial=0) > 2 * max(quiet, _SILENT))


def _room(levels: NDArray[np.float32]) -> float:
    """Return a level that the room's own noise stays under."""
    return 2 * float(np.percentile(levels, 10))


def voice_likelihood(samples: Samples) -> float:
    """Return how sure Silero, faster-whisper's VAD, is of a voice at the likeliest moment."""
    from faster_whisper.vad import get_vad_model

    return float(get_vad_model()(np.pad(levelled(samples), (0, -len(samples) % 512))).max())


def levelled(samples: Samples) -> NDArray[np.float32]:
    """Return the samples as floats, with a weak voice raised by up to 26 dB."""
    floats = samples / 32768
    return np.asarray(floats * 0.5 / max(0.025, np.abs(floats).max()), np.float32)


async def checked(transcript: str, samples: Samples, names: Sequence[str] = ()) -> str:
    """Return a server's transcript without what it invented, or echoed from the hint.

    A stock phrase, or nothing but names, is accepted only if the sound holds a voice.
    """
    if len(transcript) > MAX_CHARS:
        raise StageError("the ASR sent a transcript far longer than the utterance")
    text = transcripts.accepted(transcript, names)
    if transcripts.is_the_hint(text, names):
        return ""
    needs_voice = transcripts.is_only_names(text, names) or transcripts.is_stock_phrase(text)
    if needs_voice and await asyncio.to_thread(voice_likelihood, samples) < LEAST_VOICE:
        return ""
    return text
