"""Run the firmware's own feature code quickly enough for hours of sound."""

import functools
from types import FunctionType

import numba
import numpy as np
from numpy.typing import NDArray

from companion.audio.vad import features, pitch, spectrum
from companion_tools.audio import Samples
from companion_tools.device.vad import frames


@functools.cache
def _compile() -> None:
    """Compile the viper functions with Numba, as MicroPython does on the unit."""
    for module in features, pitch, spectrum:
        for name, value in list(vars(module).items()):
            if isinstance(value, FunctionType):
                setattr(module, name, numba.njit(value))


def measured(samples: Samples, warm_up: Samples | None = None) -> NDArray[np.int16]:
    """Return a row of features for each frame. `warm_up` only settles the noise floor."""
    _compile()
    measurer = features.Features()
    if warm_up is not None:
        for frame in frames(warm_up):
            measurer.measure(frame)
        measurer.resume()
    rows = b"".join(measurer.measure(frame).tobytes() for frame in frames(samples))
    return np.frombuffer(rows, np.int32).reshape(-1, features.COUNT).astype(np.int16)
