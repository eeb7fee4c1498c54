"""Audio on the host, which is 16 kHz mono 16-bit wherever it is not in a file."""

from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from companion.audio import mulaw
from companion.protocol import RATE
from companion_tools.errors import UserError, trying

Samples = NDArray[np.int16]
Block = tuple[int, NDArray[np.float32]]  # a rate, and frames with a column for each channel

MAX_FILE_SECONDS = 3600
FILE_RATES = range(4000, 384_001)
_BLOCK_FRAMES = 1 << 16
# Not playlists, which would have FFmpeg open other files and addresses.
_FFMPEG_FORMATS = "wav,mov,aac,matroska,amr,caf,asf"


def _mulaw_tables() -> tuple[NDArray[np.uint8], Samples]:
    """Tabulate the firmware's own codec, so that the two ends cannot disagree."""
    codes, samples = bytearray(1 << 16), array("h", bytes(512))
    mulaw.encode(codes, 0, array("H", range(1 << 16)), 1 << 16)
    mulaw.decode(samples, bytearray(range(256)), 256)
    return np.frombuffer(codes, np.uint8), np.frombuffer(samples, np.int16)


_CODES, _SAMPLES = _mulaw_tables()


def to_mulaw(samples: Samples) -> bytes:
    return _CODES[samples.view(np.uint16)].tobytes()


def from_mulaw(codes: bytes | bytearray) -> Samples:
    return _SAMPLES[np.frombuffer(codes, np.uint8)]


def resample(samples: Samples, rate: int) -> Samples:
    """Convert from `rate` to the unit's rate."""
    if rate == RATE:
        return samples
    return rounded(soxr.resample(samples.astype(np.float32), rate, RATE))


class Resampler:
    """Resamples sound that comes in pieces, which would click at each join if done apart."""

    def __init__(self, rate: int, to: int = RATE) -> None:
        self._stream = None if rate == to else soxr.ResampleStream(rate, to, 1)

    def add(self, samples: Samples, last: bool = False) -> Samples:
        """Return the piece resampled. Some tens of milliseconds are held back until the `last`."""
        if self._stream is None:
            return samples
        return rounded(self._stream.resample_chunk(samples.astype(np.float32), last))

    def finish(self) -> Samples:
        return self.add(np.zeros(0, np.int16), last=True)


def read_wav(path: Path) -> Samples:
    """Read a recording in any usual format. Only the result is ever held whole."""
    pieces, seconds, resampler = [], 0.0, None
    with trying(f"read {path}"), path.open("rb") as file:
        for rate, frames in _blocks(file, path):
            if rate not in FILE_RATES:
                limits = f"{FILE_RATES[0]:,} to {FILE_RATES[-1]:,} Hz"
                raise UserError(f"{path} is sampled at {rate:,} Hz; save it again at {limits}")
            if (seconds := seconds + len(frames) / rate) > MAX_FILE_SECONDS + 1:
                raise UserError(f"{path} is longer than {MAX_FILE_SECONDS // 60} minutes; split it")
            resampler = resampler or Resampler(rate)
            pieces.append(resampler.add(mono(frames)))
    return np.concatenate([*pieces, resampler.finish()]) if resampler else np.zeros(0, np.int16)


def _blocks(file: BinaryIO, path: Path) -> Iterator[Block]:
    """Decode a file with libsndfile, or else FFmpeg: an m4a, or a WAV that states no length."""
    found = False
    try:
        with soundfile.SoundFile(file) as sound:
            while len(frames := sound.read(_BLOCK_FRAMES, "float32", always_2d=True)):
                found = True
                yield sound.samplerate, frames
    except soundfile.LibsndfileError:
        if found:
            raise UserError(f"{path} is damaged part of the way through; copy it again") from None
    if not found:
        file.seek(0)
        yield from _ffmpeg_blocks(file, path)


def _ffmpeg_blocks(file: BinaryIO, path: Path) -> Iterator[Block]:
    import av

    try:
        with av.open(file, "r", options={"format_whitelist": _FFMPEG_FORMATS}) as container:
            floats = av.AudioResampler("fltp")
            for frame in container.decode(audio=0):
                for block in floats.resample(frame):
                    yield block.sample_rate, np.asarray(block.to_ndarray().T, np.float32)
    except (av.FFmpegError, IndexError, OSError, ValueError):
        raise UserError(
            f"{path} is damaged, or is not a recording; give a WAV, FLAC, MP3, Ogg or m4a file"
        ) from None


def write_wav(target: Path | BinaryIO, samples: Samples) -> None:
    soundfile.write(target, samples, RATE, subtype="PCM_16", format="WAV")


def mono(frames: NDArray[np.float32]) -> Samples:
    """Mix frames of floats, with a column for each channel, down to samples."""
    return rounded(np.nan_to_num(frames.mean(axis=1)).clip(-1, 1) * 32768)


def rounded(values: NDArray[np.floating]) -> Samples:
    return np.clip(np.round(values), -32768, 32767).astype(np.int16)
