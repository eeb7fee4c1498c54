from contextlib import closing

import pytest

from host_tests.state_machine.world import World


@pytest.fixture
def world():
    with closing(World()) as world:
        yield world


@pytest.fixture
def ada(world):
    return world.units["a1"]
