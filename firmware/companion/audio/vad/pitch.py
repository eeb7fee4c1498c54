"""The VAD's pitch features: how periodic a frame is, at what period, and how that moves.

The method is YIN (de Cheveigné and Kawahara, 2002) at 4 kHz, for pitches of 65 to 800 Hz.
"""

from array import array

from companion.audio.vad.spectrum import BIAS
from companion.system.native import micropython, ptr32

FEATURES = 5


@micropython.viper
def _decimate(i: int, at: int, low: ptr32, samples: ptr32) -> int:
    """Keep what lies below 2 kHz, newest first, scaled to span 0 to 2047 at most."""
    least = 1 << 29
    most = 0
    while i < 143:
        at = 571 - (i << 2)
        value = (
            (samples[at] << 2)
            + (samples[at - 1] + samples[at + 1]) * 3
            + (samples[at - 2] + samples[at + 2]) * 2
            + samples[at - 3]
            + samples[at + 3]
        )
        low[i] = value
        if value < least:
            least = value
        if value > most:
            most = value
        i += 1
    shift = 0
    while (most - least) >> shift > 2047:
        shift += 1
    while i:
        i -= 1
        low[i] = (low[i] - least) >> shift
    return 0


@micropython.viper
def _correlate(lag: int, i: int, low: ptr32, curve: ptr32) -> int:
    """Write, for each lag, the sum of the newest 80 samples times those that lag earlier."""
    while lag < 64:
        curve[lag] = 0
        lag += 1
    # Indexing is viper's dearest step, so eight samples at a time slide past eight that stay.
    while i < 80:
        x0 = y0 = low[i]
        x1 = y1 = low[i + 1]
        x2 = y2 = low[i + 2]
        x3 = y3 = low[i + 3]
        x4 = y4 = low[i + 4]
        x5 = y5 = low[i + 5]
        x6 = y6 = low[i + 6]
        x7 = low[i + 7]
        i += 7
        lag = 0
        while lag < 64:
            y7 = low[i + lag]
            curve[lag] = (
                x0 * y0 + x1 * y1 + x2 * y2 + x3 * y3 + x4 * y4 + x5 * y5 + x6 * y6 + x7 * y7
            ) + curve[lag]
            y0 = y1
            y1 = y2
            y2 = y3
            y3 = y4
            y4 = y5
            y5 = y6
            y6 = y7
            lag += 1
        i += 1
    return 0


@micropython.viper
def _mismatch(lag: int, running: int, low: ptr32, curve: ptr32) -> int:
    """Turn correlations into how badly each lag matches: 0 is a perfect match, 256 usual.

    The squared difference of two stretches is their energies less twice their correlation.
    """
    energies = curve[0] * 2
    while lag < 64:
        gained = low[lag + 79]
        lost = low[lag - 1]
        energies += gained * gained - lost * lost
        total = ((energies - curve[lag] * 2) >> 6) + 1
        running += total
        curve[lag] = (total << 8) // (running // lag)
        lag += 1
    return 0


@micropython.viper
def _describe(lag: int, cost: int, features: ptr32, at: int, curve: ptr32, before: ptr32) -> int:
    """Find the best lag. `before` holds the last frame's curve, and its pitch in place of lag 0."""
    best = 5
    best_cost = 1 << 20
    lasting = 256
    lag = best
    while lag < 63:
        # Multiples of the period match as well as the period does, so shorter lags are favoured.
        cost = curve[lag] + (lag >> 1) + (before[lag] >> 3)
        if cost < best_cost:
            best = lag
            best_cost = cost
        cost = (curve[lag] + before[lag]) >> 1
        if cost < lasting:
            lasting = cost
        lag += 1

    # A parabola through the neighbours gives the period in 64ths of a lag, and the true depth.
    period = best << 6
    depth = curve[best]
    left = curve[best - 1] - depth
    right = curve[best + 1] - depth
    if left > 0 and right > 0:
        offset = ((left - right) << 5) // (left + right)
        period += offset
        depth -= (left - right) * offset >> 8

    octave = 0
    while period >> (octave + 9):
        octave += 1
    pitch = (octave << 8) + (period >> octave)
    glide = pitch - before[0]
    while lag:
        before[lag] = curve[lag]
        lag -= 1
    before[0] = pitch

    bias = int(BIAS)
    features[at] = bias + 4095 - depth * 20
    features[at + 1] = bias + 4095 - lasting * 20
    features[at + 2] = bias + (pitch - 256) * 4
    if glide < -40 or glide > 40:
        glide = 0
        features[at + 3] = bias
    elif glide < 0:
        features[at + 3] = bias + 4095 + glide * 100
    else:
        features[at + 3] = bias + 4095 - glide * 100
    features[at + 4] = bias + 2048 + glide * 100
    return 0


class Pitch:
    """Writes FEATURES features of each frame, from `at` on."""

    def __init__(self) -> None:
        self._low = array("i", bytes(4 * 143))
        self._curve = array("i", bytes(4 * 64))
        self._before = array("i", self._curve)
        self.resume()

    def measure(self, features: "array[int]", at: int, samples: "array[int]") -> None:
        _decimate(0, 0, self._low, samples)
        _correlate(0, 0, self._low, self._curve)
        _mismatch(1, 0, self._low, self._curve)
        _describe(0, 0, features, at, self._curve, self._before)

    def resume(self) -> None:
        for lag in range(64):
            self._before[lag] = 256
