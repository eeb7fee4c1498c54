"""Set a network's thresholds so that other talk makes a given number of candidates."""

from collections.abc import Iterable

import numpy as np
import soxr

from companion.audio.vad.detector import FRAME_SAMPLES
from companion.protocol import RATE
from companion_tools.device.wake.training.features import measured
from companion_tools.device.wake.training.learning import Scenes, peaks
from companion_tools.device.wake.training.network import FloatNetwork
from companion_tools.device.wake.training.signals import Signal

_SPEEDS = 0.92, 1, 1.08  # each is another reader, as far as the network can tell
_STRETCH = 400  # frames


def stretches(readers: Iterable[Signal]) -> Scenes:
    """Return the features of the readers' talk, at several speeds, in equal stretches."""
    found = []
    for reader in readers:
        for speed in _SPEEDS:
            sound = soxr.resample(reader, RATE * speed, RATE, "LQ") * 32768
            rows = measured(sound.clip(-32768, 32767).astype(np.int16))
            whole = rows[: len(rows) // _STRETCH * _STRETCH]
            found.append(whole.reshape(-1, _STRETCH, rows.shape[1]))
    return np.concatenate(found)


def at_rates(network: FloatNetwork, talk: Scenes, *per_hour: float) -> list[int]:
    """Return a threshold in the firmware's units for each rate, at most the highest peak."""
    hours = len(talk) * _STRETCH * FRAME_SAMPLES / RATE / 3600
    highest_first = np.sort(peaks(network, talk))[::-1]
    return [round(1024 * float(highest_first[int(rate * hours)])) for rate in per_hour]
