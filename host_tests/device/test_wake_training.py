"""The trainer's network is the firmware's, and it learns."""

from array import array

import numpy as np
import pytest

from companion.audio.vad import network as vad_network
from companion.audio.wake.wake_model import FEATURES, SHAPE
from companion_tools.device.wake.training import examples, learning, recipe
from companion_tools.device.wake.training.network import FloatNetwork
from companion_tools.device.wake.training.scenes import LONGEST_TAKE
from companion_tools.device.wake.training.takes import Take
from companion_tools.errors import UserError


def test_the_gradients_are_those_found_by_nudging_each_layer():
    rng = np.random.default_rng(0)
    network = FloatNetwork(rng, 5, 4, 3)
    network.layers = [layer.astype(np.float64) for layer in network.layers]
    features, state = rng.uniform(0, 4095, (7, 2, 5)), rng.uniform(-1, 1, (2, 3))
    blame = rng.normal(size=(7, 2, 1))
    outputs, _, gradients = network.run(features, state)
    for layer, gradient in zip(network.layers, gradients(blame), strict=True):
        nudge = rng.normal(0, 1e-7, layer.shape)
        layer += nudge
        change = ((network.run(features, state)[0] - outputs) * blame).sum()
        layer -= nudge
        assert change == pytest.approx((gradient * nudge).sum(), rel=1e-3)


def test_the_firmware_computes_what_was_trained():
    rng = np.random.default_rng(0)
    network = FloatNetwork(rng, *SHAPE)
    for layer in network.layers:
        layer *= 3
    network.quantize()
    features = rng.integers(1000, 3000, (20, 1, SHAPE[0]))
    trained = network.run(features.astype(np.float32), np.zeros((1, SHAPE[2]), np.float32))[0]
    on_unit = vad_network.Network(network.packed(), *SHAPE)
    computed = [on_unit.log_odds(array("i", step[0])) / 1024 for step in features]
    assert np.ptp(trained) > 1 and computed == pytest.approx(trained.ravel(), abs=0.15)


@pytest.mark.slow
def test_it_learns_the_order_of_two_sounds():
    rng = np.random.default_rng(0)

    def scenes(first, second):
        made = rng.integers(900, 1100, (60, 42, FEATURES)).astype(np.int16)
        made[:, 5:17, first] += 1500
        made[:, 17:29, second] += 1500
        return made

    low, high, network = slice(0, 8), slice(8, 16), FloatNetwork(rng, *SHAPE)
    examples = learning.Examples(scenes(low, high), np.full(60, 29), scenes(high, low))
    list(learning.fit(rng, network, examples, 60))
    right, wrong = (learning.peaks(network, scenes(*two)) for two in [(low, high), (high, low)])
    assert right.min() > 0 > wrong.max()


def test_a_few_slow_takes_do_not_refuse_a_name_but_ten_running_do():
    slow, brisk = Take(np.zeros(1), LONGEST_TAKE + 1), Take(np.zeros(1), LONGEST_TAKE)
    voices = iter([slow] * 9 + [brisk] + [slow] * 10)
    assert examples.short_enough("Hello Jasper", lambda phrase: next(voices)) is brisk
    with pytest.raises(UserError, match="too long to say"):
        examples.short_enough("Hello Jasper", lambda phrase: next(voices))


@pytest.mark.parametrize(
    ("typed", "phrase"),
    [("  Hello   Jasper! ", "Hello Jasper"), ("“Hey, O’Brien”", "Hey, O'Brien"), ("Zoë", "Zoë")],
)
def test_a_name_is_taken_as_people_type_it(typed, phrase):
    assert recipe.checked(typed) == phrase


@pytest.mark.parametrize("typed", ["", " , ", "R2D2", "-v hello", "a b c d e", "a" * 41, "<b>Hi"])
def test_what_cannot_be_said_as_a_name_is_refused(typed):
    with pytest.raises(UserError, match="name"):
        recipe.checked(typed)
