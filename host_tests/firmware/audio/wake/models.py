"""Wake models whose verdict is known, for testing all that lies around the network."""

import numpy as np

from companion.audio.wake.wake_model import SHAPE, Model
from companion_tools.device.wake.training.network import FloatNetwork


def steady(log_odds, phrase="Hello Robin"):
    """Whatever it hears. A candidate needs 0, and a sure one 2."""
    network = FloatNetwork(np.random.default_rng(0), *SHAPE)
    network.layers[-1][:] = 0
    network.layers[-1][0] = log_odds
    return Model([phrase], 0, 2048, network.packed())
