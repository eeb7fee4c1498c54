"""How long a silence must last to end a turn, by how finished its words sound.

It is a linear model of the last three words and of hesitation. docs/figures.md has its figures.
"""

import functools
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from companion_tools.language.classifier import spoken_words

WEIGHTS = Path(__file__).with_name("waiting.safetensors")
SLOTS = 1 << 16
LEAST_SHARE = 0.2
_FILLERS = {"um", "uh", "oh", "ohh", "er", "erm", "hmm", "mm", "mmm", "ah"}
_TRAILING_OFF = ("..", "…", ",", "-", "—")


def share_of_patience(text: str) -> float:
    words = spoken_words(text)
    if not words or text.endswith(_TRAILING_OFF):
        return 1.0
    weights = _weights()
    share = weights["ending"][ending(words)].sum() + weights["manner"] @ manner(text)
    return float(np.clip(share + weights["bias"][0], LEAST_SHARE, 1))


def ending(words: Sequence[str]) -> list[int]:
    """The slots of its last words, and of the last one's suffix."""
    *_, third, second, last = "^", "^", *words
    features = last, f"{second} {last}", f"{third} {second} {last}", f"{second} _", f"-{last[-3:]}"
    return [zlib.crc32(feature.encode()) % SLOTS for feature in features]


def manner(text: str) -> list[int]:
    """Hesitating and asking. A full stop says nothing, as an ASR puts one on any fragment."""
    fillers = [word in _FILLERS for word in spoken_words(text)]
    return [all(fillers), fillers[-1], sum(fillers[-8:]), text.endswith("?")]


@functools.cache
def _weights() -> dict[str, NDArray[np.float32]]:
    return {name: tensor.astype(np.float32) for name, tensor in load_file(WEIGHTS).items()}
