"""Make speech slower or quicker at the same pitch, for a TTS that has no speed of its own."""

import av
import numpy as np

from companion.protocol import RATE
from companion_tools.audio import Samples


class Stretcher:
    """FFmpeg's `atempo`, which takes a `rate` of 0.5 or more."""

    def __init__(self, rate: float) -> None:
        self._graph = None
        if rate != 1:
            self._graph = graph = av.filter.Graph()
            source = graph.add_abuffer(sample_rate=RATE, format="s16", layout="mono")
            graph.link_nodes(source, graph.add("atempo", str(rate)), graph.add("abuffersink"))
            graph.configure()

    def add(self, samples: Samples, last: bool = False) -> Samples:
        """Return the piece stretched. Some tens of milliseconds are held back until the `last`."""
        if self._graph is None:
            return samples
        if len(samples):
            frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
            frame.sample_rate = RATE
            self._graph.push(frame)
        if last:
            self._graph.push(None)
        pieces = [samples[:0]]
        while True:
            try:
                pieces.append(self._graph.pull().to_ndarray()[0])
            except (av.BlockingIOError, av.EOFError):
                return np.concatenate(pieces)
