"""Decode a TTS server's sound into the unit's samples, whatever its format and rate."""

# All text in this file is for staff.

import io
import re
from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import dataclass

import numpy as np
import soundfile

from companion_tools.audio import Block, Resampler, Samples, mono

PCM_RATE = 24000
RATES = range(8000, 192_001)
MAX_CHANNELS = 8
MAX_SECONDS = 180  # of a compressed sound, which the limit on bytes does not bound

_BARE_TYPE = re.compile(r"(audio/(x-)?(pcm|raw|l16|wave?)|\w+/octet-stream)?\s*(;.*)?", re.I)
# A label is not to be trusted: FLAC, Ogg, MP3, AAC, WebM, MP4 and AIFF, by how they begin.
_COMPRESSED = re.compile(
    rb"fLaC|OggS|ID3|\xff[\xfb\xfa\xf3\xf2\xe3\xf1\xf9]|\x1aE\xdf\xa3|....ftyp|FORM|RF64|RIFX", re.S
)
_WIDTHS = {"PCM_U8": 1, "ULAW": 1, "ALAW": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4}
_WIDTHS |= {"FLOAT": 4, "DOUBLE": 8}


class NotAudioError(Exception):
    """An answer is not sound. Played as samples, it would be a loud noise in someone's home."""


@dataclass(frozen=True)
class _Format:
    rate: int
    channels: int
    subtype: str = "PCM_16"

    def __post_init__(self) -> None:
        if self.rate not in RATES or not 1 <= self.channels <= MAX_CHANNELS:
            raise NotAudioError


class _Body:
    def __init__(self, pieces: AsyncIterator[bytes]) -> None:
        self._pieces, self.held = pieces, bytearray()

    async def fill(self, size: float) -> bool:
        """Read until `size` bytes are held. Return False if the body ends first."""
        while len(self.held) < size:
            if (piece := await anext(self._pieces, None)) is None:
                return False
            self.held += piece
        return True

    def take(self, size: int) -> bytes:
        taken = bytes(self.held[:size])
        del self.held[:size]
        return taken


async def decoded(pieces: AsyncIterator[bytes], content_type: str) -> AsyncGenerator[Samples, None]:
    """Yield the samples: WAV and bare PCM as they arrive, and other formats at their end."""
    resampler = None
    try:
        async for rate, frames in _frames(_Body(pieces), content_type):
            resampler = resampler or Resampler(rate)
            yield resampler.add(mono(frames))
    except soundfile.LibsndfileError:
        raise NotAudioError from None
    if not resampler:
        raise NotAudioError
    yield resampler.finish()


async def _frames(body: _Body, content_type: str) -> AsyncIterator[Block]:
    await body.fill(12)
    if body.held.startswith(b"RIFF"):
        async for part in _wav(body):
            yield part
    elif _BARE_TYPE.fullmatch(content_type) and not _COMPRESSED.match(body.held):
        stated = dict(re.findall(r"(rate|channels)\s*=\s*\"?(\d{1,9})", content_type.lower()))
        form = _Format(int(stated.get("rate", PCM_RATE)), int(stated.get("channels", 1)))
        async for part in _raw(body, form, np.inf):
            yield part
    else:
        await body.fill(np.inf)
        with soundfile.SoundFile(io.BytesIO(body.held)) as sound:
            rate, seconds = _Format(sound.samplerate, sound.channels).rate, 0
            while len(frames := sound.read(rate, "float32", always_2d=True)):
                if (seconds := seconds + 1) > MAX_SECONDS:
                    raise NotAudioError
                yield rate, frames


async def _wav(body: _Body) -> AsyncIterator[Block]:
    """Decode a WAV whose stated length may be wrong, or several whole ones in a row."""
    while body.held.startswith(b"RIFF"):
        form, size = await _wav_header(body)
        async for part in _raw(body, form, size):
            yield part
        await body.fill(5)
        if size % 2 and re.match(rb"\0(RIFF|LIST|id3 |$)", body.held):
            body.take(1)
        if re.match(rb"LIST|id3 |ID3 ", body.held):
            return
        if not body.held.startswith(b"RIFF"):
            async for part in _raw(body, form, np.inf):
                yield part


async def _wav_header(body: _Body) -> tuple[_Format, int]:
    at = 12
    while await body.fill(at + 8):
        size = int.from_bytes(body.held[at + 4 : at + 8], "little")
        if body.held[at : at + 4] == b"data":
            info = soundfile.info(io.BytesIO(body.take(at + 8)))
            if info.subtype in _WIDTHS:
                return _Format(info.samplerate, info.channels, info.subtype), size
            break
        at += 8 + size + size % 2
    raise NotAudioError


async def _raw(body: _Body, form: _Format, size: float) -> AsyncIterator[Block]:
    width = _WIDTHS[form.subtype] * form.channels
    while size >= width and await body.fill(width):
        codes = body.take(int(min(size, len(body.held))) // width * width)
        size -= len(codes)
        with soundfile.SoundFile(
            io.BytesIO(codes), "r", form.rate, form.channels, form.subtype, "LITTLE", "RAW"
        ) as sound:
            frames = sound.read(dtype="float32", always_2d=True)
        yield form.rate, frames
