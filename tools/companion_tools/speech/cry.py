"""Tell whether a sound without words is a long cry: a scream, a moan or sobbing.

A cry holds a pitch for longer than a syllable, a bark or a burst of laughter does, and that pitch
wavers, unlike a motor's, a telephone's or a piano's. A cough or a hiss has no pitch.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from companion.protocol import RATE
from companion_tools.audio import Samples
from companion_tools.speech.utterances import FRAME

# In frames of 20 ms.
_LEAST_VOICED = 38
_LEAST_HELD = 24
_HELD_SHARE = 0.5  # of the voiced frames; speech holds a pitch too, but only now and then
_PERIODIC = 0.6  # the correlation between one period and the next
_WAVER = 0.002, 0.08  # of the pitch, between frames; more is a jump to another note
_WAVERING_SHARE = 0.45
_LEAST_RANGE = 0.02  # of the pitch
_WINDOW = np.hanning(2 * FRAME)
_LONGEST_PERIOD = RATE // 80


def is_long_cry(samples: Samples) -> bool:
    """Return whether a whole utterance, with the quiet before it, is a long cry."""
    if len(samples) < _LEAST_VOICED * FRAME:
        return False
    frames = sliding_window_view(samples.astype(np.float32), len(_WINDOW))[::FRAME]
    frames = frames - frames.mean(axis=1, keepdims=True)
    levels = frames.std(axis=1)
    # The room is judged by the quiet before the cry, which may fill all the rest.
    room = min(np.percentile(levels, 10), np.median(levels[:15]))
    periodicity, periods = _pitch(frames)
    voiced = (levels > max(levels.max() / 8, 3 * room)) & (periodicity > _PERIODIC)

    edges = np.flatnonzero(np.diff(voiced, prepend=False, append=False)).reshape(-1, 2)
    held = [periods[start:end] for start, end in edges if end - start >= _LEAST_HELD]
    if voiced.sum() < _LEAST_VOICED or sum(map(len, held)) < _HELD_SHARE * voiced.sum():
        return False
    return _wavers([np.log(run) for run in held])


def _wavers(runs: list[NDArray[np.float64]]) -> bool:
    """Return whether runs of held pitch, as logs, glide about as a voice does."""
    changes = np.abs(np.concatenate([np.diff(run) for run in runs]))
    gliding = np.mean((changes > _WAVER[0]) & (changes < _WAVER[1]))
    # Noise makes a motor's pitch jitter from frame to frame too, but it goes nowhere.
    reach = max(np.ptp(np.median(sliding_window_view(run, 5), axis=1)) for run in runs)
    return bool(gliding >= _WAVERING_SHARE and reach >= _LEAST_RANGE)


def _pitch(frames: NDArray[np.float32]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return how periodic each frame is, from 0 to 1, and its period in samples."""
    match = _autocorrelation(frames * _WINDOW) / _autocorrelation(_WINDOW[None])
    before, middle, after = match[:, :-2], match[:, 1:-1], match[:, 2:]
    # Any sound matches itself at a tiny lag, so only peaks after the first dip count.
    is_peak = (middle > before) & (middle >= after) & np.logical_or.accumulate(middle < 0, axis=1)
    peaks = np.where(is_peak, middle, 0)
    best = peaks.max(axis=1)
    # Two periods match as well as one does, so take the first good peak.
    lags = np.argmax(peaks >= 0.9 * best[:, None], axis=1)
    left, top, right = (side[np.arange(len(lags)), lags] for side in (before, middle, after))
    between = (right - left) / (2 * np.maximum(2 * top - left - right, 1e-9))
    return best, lags + 1 + np.clip(between, -0.5, 0.5)


def _autocorrelation(frames: NDArray[np.float64]) -> NDArray[np.float64]:
    sums = np.fft.irfft(np.abs(np.fft.rfft(frames, 1024)) ** 2)[:, : _LONGEST_PERIOD + 2]
    return np.asarray(sums / np.maximum(sums[:, :1], 1e-9))
