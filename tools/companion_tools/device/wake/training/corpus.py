"""Read the real speech and noise that a phrase is told apart from."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from companion.protocol import RATE
from companion_tools.audio import read_wav
from companion_tools.device.wake.training.signals import Signal
from companion_tools.errors import UserError

_SUFFIXES = (".wav", ".flac", ".opus", ".ogg", ".mp3")
_SHORTEST = 20 * RATE
_FEWEST_FILES, _LEAST_MINUTES = 5, 30
_MOST = 8 * 3600 * RATE  # 1.8 GB as floats; any more is left unread


class Corpus(NamedTuple):
    readers: list[Signal]
    held_out: list[Signal]  # every fifth reader, for setting the thresholds
    noises: list[Signal]


def _sounds(folder: Path, shortest: int) -> list[Signal]:
    sounds: list[Signal] = []
    for path in sorted(one for one in folder.rglob("[!.]*") if one.suffix.lower() in _SUFFIXES):
        if sum(map(len, sounds)) < _MOST and len(sound := read_wav(path)) >= shortest:
            sounds.append(sound / np.float32(32768))
    return [sound for sound in sounds if sound.any()]


def read(folder: Path) -> Corpus:
    readers = _sounds(folder / "reading", _SHORTEST)
    minutes = sum(map(len, readers)) // (60 * RATE)
    if len(readers) < _FEWEST_FILES or minutes < _LEAST_MINUTES:
        raise UserError(
            f"{folder / 'reading'} has {minutes} minutes of speech in {len(readers)} recordings of "
            f"20 s or more; training needs {_LEAST_MINUTES} minutes in {_FEWEST_FILES}, and is "
            "best with four hours of many readers"
        )
    trained = [reader for at, reader in enumerate(readers) if at % 5 != 2]
    return Corpus(trained, readers[2::5], _sounds(folder / "noise", RATE))
