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

from companion_tools.language.en.interjections import HESITATIONS
from companion_tools.language.en.words import spoken_words

WEIGHTS = Path(__file__).with_name("waiting.safetensors")
SLOTS = 1 << 16
LEAST_SHARE = 0.2
MOST_SHARE = 0.8  # short of the whole. Waiting longer on a guess saved no turn from being cut
_TRAILING_OFF = ("..", "…", ",", "-", "—")


def share_of_patience(text: str) -> float:
    """Return the share of the patience to wait after these words."""
    words = spoken_words(text)
    if not words or text.endswith(_TRAILING_OFF):
        return 1.0
    weights = _weights()
    share = weights["ending"][ending(words)].sum() + weights["manner"] @ manner(text)
    share += weights["bias"][0]
    return 1.0 if share >= 1 else float(np.clip(share, LEAST_SHARE, MOST_SHARE))


def ending(words: Sequence[str]) -> list[int]:
    """Return the weights' slots for the last words, and for the last one's suffix."""
    *_, third, second, last = "^", "^", *words
    features = last, f"{second} {last}", f"{third} {second} {last}", f"{second} _", f"-{last[-3:]}"
    return [zlib.crc32(feature.encode()) % SLOTS for feature in features]


def manner(text: str) -> list[int]:
    """Return features of hesitating and asking. An ASR puts a full stop on any fragment."""
    fillers = [word in HESITATIONS for word in spoken_words(text)]
    return [all(fillers), fillers[-1], sum(fillers[-8:]), text.endswith("?")]


@functools.cache
def _weights() -> dict[str, NDArray[np.float32]]:
    return {name: tensor.astype(np.float32) for name, tensor in load_file(WEIGHTS).items()}
