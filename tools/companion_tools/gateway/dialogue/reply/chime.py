"""The two soft notes that are played before the companion speaks first, so as not to startle."""

import numpy as np

from companion.protocol import RATE
from companion_tools.audio import to_mulaw

_HERTZ = 523, 659  # low enough for ears that have lost their treble
_PEAK = 3000  # some 15 dB below the voice's


def _note(hertz: int, seconds: float) -> bytes:
    time = np.arange(int(seconds * RATE)) / RATE
    shape = np.minimum(time / 0.02, 1) * (1 - time / seconds) ** 2
    return to_mulaw((_PEAK * shape * np.sin(2 * np.pi * hertz * time)).astype(np.int16))


CODES = _note(_HERTZ[0], 0.3) + _note(_HERTZ[1], 0.6)
