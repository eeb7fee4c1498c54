"""Computes the VAD network's inputs from each frame. Training runs this same code.

No feature depends on the microphone's gain. A change to any of them needs new weights.
"""

from array import array

from companion.audio.vad import pitch, spectrum
from companion.audio.vad.spectrum import BIAS, HISTORY_SAMPLES
from companion.system.native import micropython, ptr16, ptr32

COUNT = spectrum.FEATURES + pitch.FEATURES


@micropython.viper
def _extend(i: int, slow: int, samples: ptr32, frame: ptr16, fresh: int) -> int:
    """Add a frame to the history, less its offset and its rumble below 160 Hz.

    `slow` follows those two, and is returned for the next frame.
    """
    bias = int(BIAS)
    kept = int(HISTORY_SAMPLES) - 320
    while i < kept:
        samples[i] = samples[i + 320]
        i += 1
    if fresh:
        slow = ((frame[0] & 0xFFFF) ^ 0x8000) << 4
    i = 0
    while i < 320:
        value = ((frame[i] & 0xFFFF) ^ 0x8000) - (slow >> 4)
        slow += value
        samples[i + kept] = value + bias
        i += 1
    if fresh:
        # Mirrored, because silence before the first frame would look like a sudden sound.
        for i in range(kept):
            samples[kept - 1 - i] = samples[kept + i]
    return slow


@micropython.viper
def clamp(i: int, values: ptr32, count: int) -> int:
    """Take BIAS off each value from `i` on, and hold it within 0 to 4095."""
    bias = int(BIAS)
    while i < count:
        value = values[i] - bias
        values[i] = 0 if value < 0 else 4095 if value > 4095 else value
        i += 1
    return 0


class Features:
    def __init__(self) -> None:
        self.values = array("i", bytes(4 * COUNT))
        self._samples = array("i", bytes(4 * HISTORY_SAMPLES))
        self._drift = 0
        self._fresh = 1
        self.spectrum = spectrum.Spectrum()
        self._pitch = pitch.Pitch()

    def measure(self, frame: "array[int]") -> "array[int]":
        """Return COUNT values from 0 to 4095, which the next call overwrites."""
        self._drift = _extend(0, self._drift, self._samples, frame, self._fresh)
        self._fresh = 0
        self.spectrum.measure(self.values, self._samples)
        self._pitch.measure(self.values, spectrum.FEATURES, self._samples)
        clamp(0, self.values, COUNT)
        return self.values

    def follow_floor(self, frame: "array[int]") -> None:
        """Update the noise floor from one frame. Call `resume` before the next `measure`."""
        _extend(0, 0, self._samples, frame, 1)
        self.spectrum.measure(self.values, self._samples)

    def resume(self) -> None:
        """Forget everything but the noise floor."""
        self._fresh = 1
        self.spectrum.resume()
        self._pitch.resume()
