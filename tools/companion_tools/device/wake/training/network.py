"""The firmware's network in floating point: how it learns, and its weights as a unit stores them.

Arrays run by step, then by scene. It is plain NumPy so that training a wake phrase needs no
framework of several gigabytes.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_LARGEST_WEIGHT = 127 / 64
_LARGEST_RATE = 8e-3
_DECAY = 0.03


def sigmoid(values: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * values))


def _applied(layer: Floats, inputs: Floats) -> Floats:
    sums = inputs.reshape(-1, inputs.shape[-1]) @ layer[1:]
    sums += layer[0]
    return np.asarray(sums.reshape(*inputs.shape[:-1], -1))


def _layer_gradient(inputs: Floats, gradient: Floats) -> Floats:
    gradient = gradient.reshape(-1, gradient.shape[-1])
    return np.vstack([gradient.sum(axis=0), inputs.reshape(len(gradient), -1).T @ gradient])


def _passed_back(layer: Floats, gradient: Floats) -> Floats:
    passed = gradient.reshape(-1, gradient.shape[-1]) @ layer[1:].T
    return np.asarray(passed.reshape(*gradient.shape[:-1], -1))


class FloatNetwork:
    """A dense layer, a GRU and one output. Each layer's first row is its biases."""

    def __init__(self, rng: Generator, inputs: int, dense: int, hidden: int) -> None:
        shapes = (inputs, dense), (dense, 3 * hidden), (hidden, 3 * hidden), (hidden, 1)
        self.layers = [
            (rng.uniform(-1, 1, (width + 1, rows)) / width**0.5).astype(np.float32)
            for width, rows in shapes
        ]
        self.hidden = hidden

    def run(
        self, features: Floats, state: Floats
    ) -> tuple[Floats, Floats, Callable[[Floats], list[Floats]]]:
        """Return the outputs, the last state, and a function that back-propagates a gradient."""
        first, from_new, from_old, last = self.layers
        size, inputs = self.hidden, features / np.float32(1024) - 2
        dense = _applied(first, inputs).clip(0, 4)
        new = _applied(from_new, dense)
        states, kept = [state], []
        for sums in new:
            old = _applied(from_old, state)
            gates = sigmoid(sums[:, : 2 * size] + old[:, : 2 * size])
            reset, keep, recalled = gates[:, :size], gates[:, size:], old[:, 2 * size :]
            candidate = np.tanh(sums[:, 2 * size :] + reset * recalled)
            state = candidate + keep * (state - candidate)
            states.append(state)
            kept.append((reset, keep, recalled, candidate))
        history = np.stack(states)

        def gradients(gradient: Floats) -> list[Floats]:
            on_states, on_new, on_old = _passed_back(last, gradient), new, np.empty_like(new)
            carried, backwards = np.zeros_like(state), np.ascontiguousarray(from_old[1:].T)
            for at in reversed(range(len(kept))):
                reset, keep, recalled, candidate = kept[at]
                carried = carried + on_states[at]
                let_in = carried * (1 - keep)
                drive = on_new[at, :, 2 * size :] = let_in * (1 - candidate * candidate)
                on_recalled = on_old[at, :, 2 * size :] = drive * reset
                on_old[at, :, :size] = on_recalled * recalled * (1 - reset)
                on_old[at, :, size : 2 * size] = let_in * keep * (history[at] - candidate)
                carried = carried * keep + on_old[at] @ backwards
            on_new[..., : 2 * size] = on_old[..., : 2 * size]
            on_dense = _passed_back(from_new, on_new) * ((dense > 0) & (dense < 4))
            pairs = (inputs, on_dense), (dense, on_new), (history[:-1], on_old)
            return [_layer_gradient(*pair) for pair in (*pairs, (history[1:], gradient))]

        return _applied(last, history[1:]), state, gradients

    def quantize(self) -> None:
        """Round the weights to those that a unit will have."""
        for layer in self.layers:
            layer[1:] = np.round(layer[1:] * 64) / 64

    def packed(self, offset: float = 0) -> bytes:
        """Return the weights in the firmware's format, with the output less `offset`."""
        first, from_new, from_old, last = self.layers
        output = last.copy()
        output[0] -= offset
        return _rows(first, 2) + _rows(from_new, 0) + _rows(from_old, 1) + _rows(output, 1)


def _rows(layer: Floats, input_offset: int) -> bytes:
    weights = np.round(layer[1:].T * 64)
    biases = np.round(256 * (layer[0] - input_offset * weights.sum(axis=1) / 64))
    bias_bytes = (biases + 32768).astype("<u2")[:, None].view(np.uint8)
    return np.hstack([bias_bytes, (weights + 128).astype(np.uint8)]).tobytes()


class AdamW:
    """AdamW, at a rate that rises for a tenth of the steps and then falls to nothing."""

    def __init__(self, network: FloatNetwork, steps: int) -> None:
        self._layers = network.layers
        self._means = [np.zeros_like(layer) for layer in self._layers]
        self._squares = [np.zeros_like(layer) for layer in self._layers]
        self._steps, self._step = steps, 0

    def learn(self, gradients: list[Floats]) -> None:
        self._step += 1
        done = self._step / self._steps
        rate = _LARGEST_RATE * min(10 * done, float(np.cos(done * np.pi / 2)) ** 2)
        size = max(1, sum(float(np.square(gradient).sum()) for gradient in gradients) ** 0.5)
        for layer, gradient, mean, square in zip(
            self._layers, gradients, self._means, self._squares, strict=True
        ):
            mean += 0.1 * (gradient / size - mean)
            square += 0.002 * (np.square(gradient / size) - square)
            spread = np.sqrt(square / (1 - 0.998**self._step)) + 1e-8
            layer -= rate * (mean / spread + _DECAY * layer)
            layer.clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT, out=layer)
