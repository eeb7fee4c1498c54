"""Keeping an ASR honest: it invents words for silence and noise, mostly from film subtitles."""

import asyncio
import re

import numpy as np
from numpy.typing import NDArray

from companion.protocol import RATE
from companion_tools.audio import Samples
from companion_tools.plain_text import printable
from companion_tools.speech.stages import StageError

FRAME = RATE // 50
LEAST_VOICE = 0.5  # of `voice_likelihood`; most single words score over 0.8
MAX_CHARS = 4000  # a minute of fast speech has about 1,200
_MARGIN = RATE * 2 // 5  # kept on each side, for a start or end too soft to measure
_SILENT = 8  # RMS, which is one step of mu-law

_SOUND_LABEL = re.compile(r"\[[^\]]*]|\([^)]*\)|\*[^*]*\*|[♪♫]")
_CREDIT = re.compile(
    r"(?:and )?(?:thanks|thank you)(?: all| guys)?(?: so much| very much)? for watching"
    r"(?: (?:this|the|my) video)?(?: and .*(?:subscribe|next (?:time|video|one)).*| please subs.*)?"
    r"|(?:\w+ )?(?:subtitle[sd]|subs|caption(?:s|ed|ing)|transcri(?:bed|ption|pt)|translat\w+)"
    r"(?: (?:made|created|provided|and \w+))? by .*"
    r"|(?:please |don't forget to )*(?:like (?:and )?)?subscribe(?: to (?:my|our|the) channel.*)?"
    r"|(?:i'll )?see you in (?:the|my) next (?:video|one)|.*amara org.*|www .*"
)
_NOISE = re.compile(r"(?:(?:you|ahem|a?choo|pf+t?) ?)+")
_STOCK = re.compile(r"(?:(?:thank you(?: very much)?|thanks|bye|okay|so|oh|uh|um|hm+|the end) ?)+")


def loudness(samples: Samples) -> NDArray[np.float32]:
    """The RMS of each whole frame."""
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME).astype(np.float32)
    return np.asarray(np.sqrt(np.mean(frames**2, axis=1)))


def trimmed(samples: Samples) -> Samples:
    """The utterance without the silence at its ends. In doubt it is kept; pauses always are."""
    levels = loudness(samples)
    if not len(levels) or levels.max() <= _SILENT:
        return samples[:0]
    room = np.percentile(levels, 10)
    sounds = np.flatnonzero(levels > max(_SILENT, min(2 * room, levels.max() / 10)))
    return samples[max(0, sounds[0] * FRAME - _MARGIN) : (sounds[-1] + 1) * FRAME + _MARGIN]


def believed(transcript: str) -> str:
    """The transcript without sound labels and subtitle credits, or "" if no word is left."""
    text = " ".join(_SOUND_LABEL.sub(" ", printable(transcript)).split())
    # An initial, as in "Subtitles by J. Smith", does not end a sentence.
    parts = re.split(r"(?<=[.!?])(?<!\b[A-Z]\.) ", text)
    kept = " ".join(part for part in parts if not _CREDIT.fullmatch(_plain(part)))
    words = _plain(kept)
    sign_off = kept != text and is_stock_phrase(kept)
    return "" if not words or sign_off or _NOISE.fullmatch(words) else kept


async def checked(transcript: str, samples: Samples) -> str:
    """A server's transcript as it is `believed`. A stock phrase also needs a voice."""
    if len(transcript) > MAX_CHARS:
        raise StageError("the ASR sent a transcript far longer than the utterance")
    text = believed(transcript)
    if is_stock_phrase(text) and await asyncio.to_thread(voice_likelihood, samples) < LEAST_VOICE:
        return ""
    return text


def is_stock_phrase(transcript: str) -> bool:
    """Whether it is what an ASR writes for a noise, and yet what a resident might well say."""
    return bool(_STOCK.fullmatch(_plain(transcript)))


def voice_likelihood(samples: Samples) -> float:
    """How sure Silero, which comes with faster-whisper, is of a voice at the likeliest moment."""
    from faster_whisper.vad import get_vad_model

    return float(get_vad_model()(np.pad(levelled(samples), (0, -len(samples) % 512))).max())


def levelled(samples: Samples) -> NDArray[np.float32]:
    """The samples as floats, with a weak voice raised by up to 26 dB."""
    floats = samples / 32768
    return np.asarray(floats * 0.5 / max(0.025, np.abs(floats).max()), np.float32)


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w[\w']*", text.lower().replace("’", "'")))
