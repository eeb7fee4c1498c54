"""Audio on the host, which is 16 kHz mono 16-bit wherever it is not in a file."""

from array import array
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from companion.hearing import mulaw
from companion.protocol import RATE
from companion_tools.errors import UserError, trying

Samples = NDArray[np.int16]

MAX_FILE_SECONDS = 3600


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
    return _rounded(soxr.resample(samples.astype(np.float32), rate, RATE))


class Resampler:
    """`resample` for sound that comes in pieces, which would click at each join if done apart."""

    def __init__(self, rate: int, to: int = RATE) -> None:
        self._stream = None if rate == to else soxr.ResampleStream(rate, to, 1)

    def add(self, samples: Samples, last: bool = False) -> Samples:
        """Some tens of milliseconds are held back until the `last` piece."""
        if self._stream is None:
            return samples
        return _rounded(self._stream.resample_chunk(samples.astype(np.float32), last))

    def finish(self) -> Samples:
        return self.add(np.zeros(0, np.int16), last=True)


def read_wav(path: Path) -> Samples:
    """Read a recording of any rate, sample width and channel count."""
    try:
        with trying(f"read {path}"), path.open("rb") as file, soundfile.SoundFile(file) as sound:
            if sound.frames > MAX_FILE_SECONDS * sound.samplerate:
                raise UserError(f"{path} is longer than {MAX_FILE_SECONDS // 60} minutes")
            mono = sound.read(dtype="float32", always_2d=True).mean(axis=1)
            return resample(_rounded(mono * 32768), sound.samplerate)
    except soundfile.LibsndfileError as error:
        raise UserError(f"{path} is not a WAV file: {error.error_string}") from error


def write_wav(target: Path | BinaryIO, samples: Samples) -> None:
    soundfile.write(target, samples, RATE, subtype="PCM_16", format="WAV")


def _rounded(values: NDArray[np.float32]) -> Samples:
    return np.clip(np.round(values), -32768, 32767).astype(np.int16)
