import numpy as np
import pytest

from companion_tools.sim.board.parameters import Parameters
from companion_tools.sim.board.room import Room, Sound


def test_an_echo_has_the_given_energy_and_a_tail_that_dies_away():
    room = Room(Parameters(echo_db=-6, reverb_ms=400, room_noise=0))
    room.speak(Sound(0, np.array([30_000], np.int16)))
    echo = np.concatenate([room.air(end) for end in range(160, 16_001, 160)]).astype(float)
    assert 10 * np.log10(np.sum(echo**2) / 30_000**2) == pytest.approx(-6, abs=0.1)
    assert np.any(echo[3200:6400])
    assert not np.any(echo[6600:])


def test_sounds_follow_each_other_over_faint_noise():
    room = Room(Parameters())
    for level in (1000, -1000):
        room.play(np.full(1600, level, np.int16))
    first, second, after = room.air(4800).reshape(3, -1)
    assert (first.mean(), second.mean()) == pytest.approx((1000, -1000), abs=3)
    assert after.std() == pytest.approx(20, abs=2)
