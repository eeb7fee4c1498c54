"""Fit the VAD's network to its scenes: the loss and the loop."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from companion_tools.device.wake.training.learning import with_noise
from companion_tools.device.wake.training.network import AdamW, FloatNetwork, Floats, sigmoid
from lab.training.vad.scenes import OTHER_SOUND, QUIET, SPEECH, Labels

BATCH = 96
_NEVER = -20  # as log odds


def _ranked(log_odds: Floats, among: NDArray[np.bool_], first: int, last: int) -> NDArray[np.bool_]:
    """Mark each scene's frames from the `first` to the `last` highest."""
    order = np.argsort(-np.where(among, log_odds, _NEVER), axis=0)[first - 1 : last]
    marks = np.zeros_like(among)
    np.put_along_axis(marks, order, True, axis=0)
    return marks & among


def _loss_gradient(log_odds: Floats, labels: Labels) -> Floats:
    """Return the gradient of a logistic loss, by frame and as the rule of ten frames judges."""
    speech, unspoken = labels == SPEECH, labels <= OTHER_SOUND
    frames = sigmoid(log_odds) * unspoken - 1.5 * sigmoid(-log_odds) * speech
    # A false turn needs ten frames and a true one gets by with ten; both are given some room.
    false_turn = sigmoid(1 + log_odds) * _ranked(log_odds, unspoken, 5, 9)
    missed = sigmoid(1 - log_odds) * _ranked(log_odds, ~unspoken, 10, 12) * (speech.sum(0) >= 9)
    return np.asarray((frames / len(labels) + 0.1 * (false_turn - missed)) / BATCH, np.float32)


def fit(
    rng: Generator, network: FloatNetwork, inputs: NDArray[np.int16], labels: Labels, steps: int
) -> Iterator[None]:
    """Train, and yield after each step."""
    optimizer, state = AdamW(network, steps), np.zeros((BATCH, network.hidden), np.float32)
    for _ in range(steps):
        batch = rng.integers(len(inputs), size=BATCH)
        features, marks = np.ascontiguousarray(inputs[batch].swapaxes(0, 1)), labels[batch].T
        log_odds, state, gradients = network.run(with_noise(rng, features), state)
        optimizer.learn(gradients(_loss_gradient(log_odds[..., 0], marks)[..., None]))
        # Most scenes that end in quiet hand on their state, as on a unit that listens for days.
        state = state * ((marks[-1] == QUIET) & (rng.random(BATCH) < 0.8))[:, None]
        yield
