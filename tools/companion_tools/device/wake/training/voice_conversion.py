"""Make real readers say a take, by joining the scraps of their speech that are most like it.

There are few synthetic voices, and a network soon learns them in place of the phrase.
"""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from companion.audio.vad.detector import FRAME_SAMPLES
from companion.protocol import RATE
from companion_tools.device.wake.training.network import Floats
from companion_tools.device.wake.training.signals import Signal
from companion_tools.speech.embedded.asr import WhisperAsr

_PIECE = 8 * RATE
_DIMENSIONS = 128
_MARGIN_FRAMES = 10
_OVERLAP = 160
_FADE = np.sin(np.linspace(0, np.pi / 2, _OVERLAP))


class VoiceConverter:
    def __init__(self, whisper: WhisperAsr) -> None:
        self._whisper = whisper
        self._readers: list[tuple[Signal, Floats]] = []
        self._centre = self._axes = np.zeros(0, np.float32)

    def add(self, reader: Signal) -> None:
        """Study a reader. A few minutes of speech hold most sounds of the language."""
        pieces = reader[: len(reader) // _PIECE * _PIECE].reshape(-1, _PIECE)
        embeddings = np.concatenate([self._embeddings(piece) for piece in pieces])
        if not self._readers:
            self._centre, spread = embeddings.mean(axis=0), embeddings.std(axis=0)
            axes = np.linalg.eigh(np.corrcoef(embeddings.T))[1][:, -_DIMENSIONS:]
            self._axes = (axes / spread[:, None]).astype(np.float32)
        self._readers.append((reader, self._directions(embeddings)))

    def copies(self, rng: Generator, take: Signal, count: int) -> Iterator[Signal]:
        """Yield the take in the voices of `count` random readers."""
        wanted = self._frames(take)
        for _ in range(count):
            reader, held = self._readers[rng.integers(len(self._readers))]
            yield _joined(rng, take, reader, wanted @ held.T)

    def likeness(self, one: Signal, other: Signal) -> Floats:
        """Return how alike two takes' frames are, with a row for each frame of the first."""
        return self._frames(one) @ self._frames(other).T

    def _frames(self, take: Signal) -> Floats:
        padded = np.pad(take, _MARGIN_FRAMES * FRAME_SAMPLES)
        return self._directions(self._embeddings(padded)[_MARGIN_FRAMES:-_MARGIN_FRAMES])

    def _embeddings(self, sound: Signal) -> Floats:
        return self._whisper.embeddings((sound * 20_000 / np.abs(sound).max()).astype(np.int16))

    def _directions(self, embeddings: Floats) -> Floats:
        points = (embeddings - self._centre) @ self._axes
        return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True))


def _joined(rng: Generator, take: Signal, reader: Signal, likeness: Floats) -> Signal:
    """Rebuild a take from a reader's scraps. `likeness` has a row for each frame of the take."""
    copy, at = np.zeros(len(likeness) * FRAME_SAMPLES + _OVERLAP), 0
    while at < len(likeness):
        frames = min(int(rng.integers(3, 7)), len(likeness) - at)
        fit = np.sum([likeness[at + i, i : i - 8] for i in range(frames)], axis=0)
        start = rng.choice(np.argpartition(fit, -3)[-3:]) * FRAME_SAMPLES
        scrap = reader[start:][: frames * FRAME_SAMPLES + _OVERLAP].astype(np.float64)
        scrap[:_OVERLAP] *= _FADE
        scrap[-_OVERLAP:] *= _FADE[::-1]
        wanted = take[at * FRAME_SAMPLES :][: len(scrap)].std() / take.std()
        has = scrap.std() / reader[::50].std() + 1e-6
        copy[at * FRAME_SAMPLES :][: len(scrap)] += scrap * (wanted / has) ** 0.5
        at += frames
    return copy
