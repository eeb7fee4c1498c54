"""Makes training examples by putting scenes through the firmware's own feature code."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from companion.audio.vad import features
from companion.audio.vad.detector import FRAME_SAMPLES
from companion_tools.device.wake.training.features import measured
from companion_tools.device.wake.training.rooms import backgrounds
from lab.training.vad import scenes


def examples(
    rng: Generator, library: scenes.Library, count: int
) -> tuple[NDArray[np.int16], scenes.Labels]:
    beds = backgrounds(rng, library["noise"], 300)
    inputs = np.zeros((count, scenes.FRAMES, features.COUNT), np.int16)
    labels = np.zeros((count, scenes.FRAMES), np.uint8)
    for index in range(count):
        samples, labels[index] = scenes.scene(rng, library, beds)
        warm_up, rest = np.split(samples, [scenes.WARM_UP_FRAMES * FRAME_SAMPLES])
        inputs[index] = measured(rest, warm_up if rng.random() < 0.8 else None)
    return inputs, labels
