"""The VAD's spectral features: each band against its noise floor and against the whole.

Levels are logarithms of magnitude, 128 to a doubling (6 dB). Signed values are stored plus
BIAS, because viper's loads are unsigned.
"""

from array import array

from companion.system.native import const, micropython, ptr8, ptr32

BIAS = const(1 << 20)
BANDS = const(18)
FEATURES = 2 * BANDS + 6
HISTORY_SAMPLES = const(575)  # as many as the pitch search needs
_START = const(HISTORY_SAMPLES - 256 - 160)  # of the earlier window

# In bins of 62.5 Hz, about evenly spaced to the ear.
_EDGES = bytearray((1, 3, 5, 7, 9, 11, 14, 17, 20, 24, 29, 35, 42, 50, 60, 72, 86, 102, 120))
_REVERSED = bytearray(sum((i >> bit & 1) << (7 - bit) for bit in range(8)) for i in range(256))


def _cosines() -> "array[int]":
    """Tabulate 4096 * (1 + cos), in integers since the unit's floats round differently."""
    table = array("i", bytes(4 * 256))
    x, y = 1 << 30, 0
    for i in range(256):
        table[i] = 4096 + ((x + (1 << 17)) >> 18)
        x, y = (x * 1073418433 - y * 26350943) >> 30, (x * 26350943 + y * 1073418433) >> 30
    return table


_COSINES = _cosines()


@micropython.viper
def _headroom(at: int, peak: int, samples: ptr32) -> int:
    """Return how many doublings take the peak from `at` on to between 2**16 and 2**17."""
    while at < HISTORY_SAMPLES:
        size = samples[at] - BIAS
        peak |= size if size > 0 else 0 - size
        at += 1
    gain = 0
    while peak << gain < 0x10000:
        gain += 1
    return gain


# fmt: off
@micropython.viper
def _window(
    i: int, at: int, real: ptr32, imaginary: ptr32, samples: ptr32, gain: int,
    cosines: ptr32, order: ptr8,
) -> int:
    """Load two 16 ms Hann windows, 10 ms apart, as the real and imaginary parts of one FFT."""
    while i < 256:
        weight = (8192 - cosines[i]) << gain
        at = order[i]
        real[at] = ((samples[i + _START] - BIAS) * weight >> 13) + BIAS
        imaginary[at] = ((samples[i + (_START + 160)] - BIAS) * weight >> 13) + BIAS
        i += 1
    return 0
# fmt: on


@micropython.viper
def _fft(a: int, b: int, real: ptr32, imaginary: ptr32, cosines: ptr32) -> int:
    """Transform 256 points in place. Each stage halves, so no magnitude ever grows."""
    half = 1
    step = 128
    while step:
        a = 0
        while a < half:
            b = a * step
            cos = cosines[b] - 4096
            sin = cosines[b + 64] - 4096
            while a < 256:
                b = a + half
                x = real[b] - BIAS
                y = imaginary[b] - BIAS
                turned = (x * cos - y * sin) >> 13
                kept = (real[a] + BIAS) >> 1
                real[a] = kept + turned
                real[b] = kept - turned
                turned = (x * sin + y * cos) >> 13
                kept = (imaginary[a] + BIAS) >> 1
                imaginary[a] = kept + turned
                imaginary[b] = kept - turned
                a = b + half
            a -= 255  # to the next angle's first point
        half <<= 1
        step >>= 1
    return 0


@micropython.viper
def _magnitudes(k: int, x: int, real: ptr32, imaginary: ptr32) -> int:
    """Part the two windows, leaving the earlier one's bins in `real`, the later in `imaginary`.

    The longer side and 3/8 of the shorter are within 7% of the hypotenuse.
    """
    while k < 120:
        x = real[k] + real[256 - k] - 2 * BIAS
        y = imaginary[k] - imaginary[256 - k]
        if x < 0:
            x = 0 - x
        if y < 0:
            y = 0 - y
        earlier = x + (y * 3 >> 3) if x > y else y + (x * 3 >> 3)
        x = real[k] - real[256 - k]
        y = imaginary[k] + imaginary[256 - k] - 2 * BIAS
        if x < 0:
            x = 0 - x
        if y < 0:
            y = 0 - y
        real[k] = earlier
        imaginary[k] = x + (y * 3 >> 3) if x > y else y + (x * 3 >> 3)
        k += 1
    return 0


@micropython.viper
def _sum_bands(
    k: int, total: int, sums: ptr32, earlier: ptr32, later: ptr32, edges: ptr8, features: ptr32
) -> int:
    """Sum each band and then all of them. Also note how unsteady each third of the bands is."""
    whole = 0
    band = 0
    for third in range(3):
        size = 0
        change = 0
        while band < third * 6 + 6:
            total = 0
            while k < edges[band + 1]:
                total += earlier[k] + later[k]
                step = earlier[k] - later[k]
                change += step if step > 0 else 0 - step
                k += 1
            sums[band] = total
            size += total
            band += 1
        whole += size
        features[36 + third] = BIAS + (change // ((size >> 8) + 1) << 5)
    sums[band] = whole
    return 0


@micropython.viper
def _take_logs(levels: ptr32, gain: int) -> int:
    """Undo the window's gain, and hold each level above what a microphone's own hiss gives."""
    for band in range(19):
        size = ((levels[band] << 3) >> gain) + 8
        octave = 3
        while size >> (octave + 1):
            octave += 1
        if octave > 7:
            levels[band] = (octave << 7) + (size >> (octave - 7))
        else:
            levels[band] = (octave << 7) + (size << (7 - octave))
    return 0


@micropython.viper
def _compare(features: ptr32, levels: ptr32, floors: ptr32, before: ptr32, muted: int) -> int:
    """Set the levels against the floors, the whole and the frame before; then move the floors."""
    flux = 0
    for band in range(19):
        level = levels[band]
        if floors[band] == 0:
            floors[band] = level
        if before[band] == 0:
            before[band] = floors[band]
        margin = level - floors[band]
        change = level - before[band]
        before[band] = level
        if band < 18:
            features[band] = BIAS + 384 + margin * 3
            features[18 + band] = BIAS + 4095 + (level - levels[18]) * 3
            if change < 0:
                change = 0 - change
            flux += change
        else:  # the whole, whose features are 39 to 41
            features[21 + band] = BIAS + 384 + margin * 3
            features[22 + band] = BIAS + 2048 + change * 6
            features[23 + band] = BIAS + (flux >> 1)
        # A floor rises by 5 dB a second and falls at once, but not for a muted microphone.
        if margin > 0:
            floors[band] += 2
        elif muted and margin < -4:
            floors[band] -= 4
        else:
            floors[band] += margin >> 2
    return 0


class Spectrum:
    """Writes the first FEATURES features of each frame."""

    def __init__(self) -> None:
        self._real = array("i", bytes(4 * 256))
        self._imaginary = array("i", self._real)
        self._levels = array("i", bytes(4 * (BANDS + 1)))
        self._floors = array("i", self._levels)
        self._before = array("i", self._levels)
        self._gain = 0

    def measure(self, features: "array[int]", samples: "array[int]") -> None:
        self._gain = _headroom(_START, 1, samples)
        self._transform(samples)
        _sum_bands(1, 0, self._levels, self._real, self._imaginary, _EDGES, features)
        _take_logs(self._levels, self._gain)
        _compare(features, self._levels, self._floors, self._before, self._gain >> 4)

    def level(self) -> int:
        """Return the last frame's level over all bands."""
        return self._levels[BANDS]

    def resume(self) -> None:
        for band in range(BANDS + 1):
            self._before[band] = 0

    def _transform(self, samples: "array[int]") -> None:
        _window(0, 0, self._real, self._imaginary, samples, self._gain, _COSINES, _REVERSED)
        _fft(0, 0, self._real, self._imaginary, _COSINES)
        _magnitudes(1, 0, self._real, self._imaginary)
