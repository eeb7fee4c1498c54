"""Fit a wake network to its examples: the augmentation, the loss and the loop."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from companion.audio.vad.spectrum import BANDS
from companion.audio.wake.wake_model import FEATURES
from companion_tools.device.wake.training.network import AdamW, FloatNetwork, Floats, sigmoid

Scenes = NDArray[np.int16]

_POSITIVES, _NEGATIVES = 24, 40  # in a batch
_EARLIEST, _LATEST = -2, 6  # steps from the end of the phrase, between which it should fire
_MINE_EVERY = 600  # steps
_WOBBLE, _LIFT = 200, 1600  # of features, in which 6 dB is 384
_WHOLE = 39  # the feature that sets the whole sound against its floor


class Examples(NamedTuple):
    positives: Scenes
    ends: NDArray[np.int64]  # the frame in which each positive's phrase ends
    negatives: Scenes


def stacked(frames: Floats) -> Floats:
    """Join each two frames into one step of the network."""
    pairs = frames[: len(frames) // 2 * 2, :, :FEATURES].reshape(-1, 2, frames.shape[1], FEATURES)
    return np.concatenate([pairs[:, 0], pairs[:, 1]], axis=-1)


def _smoothed(log_odds: Floats) -> Floats:
    return np.asarray((log_odds[1:, :, 0] + log_odds[:-1, :, 0]) / 2)


def peaks(network: FloatNetwork, scenes: Scenes) -> Floats:
    """Return the network's highest log odds in each scene."""
    found = []
    for some in np.array_split(scenes, 1 + len(scenes) // 128):
        state = np.zeros((len(some), network.hidden), np.float32)
        log_odds, _, _ = network.run(stacked(some.swapaxes(0, 1).astype(np.float32)), state)
        found.append(_smoothed(log_odds).max(axis=0))
    return np.concatenate(found)


def with_noise(rng: Generator, features: NDArray[np.int16]) -> Floats:
    """Add noise to features, as other microphones would, so none is learned by heart."""
    result = features + (140 * rng.random(features.shape, np.float32) - 70)
    result[..., : 2 * BANDS] += 90 * rng.standard_normal((features.shape[1], 2 * BANDS), np.float32)
    return result


def _time_warped(rng: Generator, scenes: Scenes) -> tuple[Scenes, NDArray[np.int64]]:
    """Return frames by scene at a pace that wanders, and which original frame each one is."""
    count, frames = scenes.shape[:2]
    pace = np.exp(rng.normal(0, 0.2, (frames // 7, count)) + rng.normal(0, 0.08, count))
    back = np.cumsum(np.repeat(pace, 7, axis=0), axis=0).astype(np.int64)[::-1]
    sources = np.maximum(frames - 1 - back, 0)
    return scenes[np.arange(count), sources], sources


def _with_bands_changed(rng: Generator, frames: Floats) -> Floats:
    """Raise or lower a few neighbouring bands for a moment, as voices differ."""
    count = frames.shape[1]
    knots = rng.standard_normal((len(frames) // 7, count, BANDS // 3), np.float32) * _WOBBLE
    change = np.repeat(np.repeat(knots, 7, axis=0), 3, axis=2)
    frames[..., :BANDS] += change
    frames[..., BANDS : 2 * BANDS] += change
    return frames


def _with_floor_lowered(rng: Generator, frames: Floats) -> Floats:
    """Lower the noise floor beneath the room, as it is when a noise has just begun."""
    count = len(frames[0])
    lift = rng.uniform(0, _LIFT, count) * (rng.random(count) < 0.3)
    slope = 1 + np.outer(rng.uniform(-1, 1, count), np.linspace(-0.7, 0.7, BANDS))
    frames[..., :BANDS] = np.minimum(frames[..., :BANDS] + lift[:, None] * slope, 4095)
    frames[..., _WHOLE] = np.minimum(frames[..., _WHOLE] + lift, 4095)
    return frames


def _loss_gradient(log_odds: Floats, ended: NDArray[np.int64]) -> Floats:
    """Return the gradient of a logistic loss on each scene's peak.

    `ended` has the step at which each positive's phrase ends.
    """
    smooth, scenes = _smoothed(log_odds), np.arange(log_odds.shape[1])
    since = np.arange(len(smooth))[:, None] + 1 - ended
    wanted = np.zeros(smooth.shape, np.bool_)
    wanted[:, :_POSITIVES] = (since >= _EARLIEST) & (since <= _LATEST)
    unwanted = np.ones(smooth.shape, np.bool_)
    unwanted[:, :_POSITIVES] = since < _EARLIEST - 5
    gradient = np.zeros_like(log_odds)
    for among, sign, weight in (wanted, -1, 1), (unwanted, 1, 2):
        at = np.where(among, smooth, -np.inf).argmax(axis=0)
        share = sign * weight * sigmoid(sign * smooth[at, scenes]) * among.any(axis=0)
        gradient[at, scenes, 0] += share
        gradient[at + 1, scenes, 0] += share
    return gradient / np.float32(2 * len(scenes))


def fit(rng: Generator, network: FloatNetwork, examples: Examples, steps: int) -> Iterator[None]:
    """Train, and yield after each step. Half of the negatives are those that it finds hardest."""
    optimizer = AdamW(network, steps)
    state = np.zeros((_POSITIVES + _NEGATIVES, network.hidden), np.float32)
    hardest = np.arange(len(examples.negatives))
    for step in range(1, steps + 1):
        if step % _MINE_EVERY == 0:
            by_peak = np.argsort(-peaks(network, examples.negatives))
            hardest = by_peak[: len(by_peak) // 20]
        yes = rng.integers(len(examples.positives), size=_POSITIVES)
        any_no = rng.integers(len(examples.negatives), size=_NEGATIVES // 2)
        no = np.append(any_no, rng.choice(hardest, _NEGATIVES // 2))
        scenes = np.concatenate([examples.positives[yes], examples.negatives[no]])
        frames, sources = _time_warped(rng, scenes)
        ended = (sources[:, :_POSITIVES] < examples.ends[yes]).sum(axis=0) // 2
        features = stacked(
            _with_floor_lowered(rng, _with_bands_changed(rng, with_noise(rng, frames)))
        )
        log_odds, state, gradients = network.run(features, state)
        optimizer.learn(gradients(_loss_gradient(log_odds, ended)))
        # In long talk the state is never cleared, so half of the scenes begin where another ended.
        handed_on = state[rng.integers(_POSITIVES, len(state), size=len(state))]
        state = handed_on * (rng.random(len(state)) < 0.5)[:, None]
        yield
