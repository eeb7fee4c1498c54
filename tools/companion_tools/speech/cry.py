"""Whether a sound without words is a long cry: a scream, a moan or sobbing."""

import numpy as np

from companion_tools.audio import Samples
from companion_tools.speech.transcripts import loudness


def is_long_cry(samples: Samples) -> bool:
    levels = loudness(samples)
    return bool(len(levels) and np.sum(levels > max(300, levels.max() / 4)) >= 40)
