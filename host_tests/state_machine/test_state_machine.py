"""The state machine test. `python -m host_tests.state_machine` runs it for an hour."""

import pytest

from host_tests.state_machine.machine import RULES, explore, play, tour
from host_tests.state_machine.planted import FAULTS

pytestmark = pytest.mark.slow


def test_whatever_happens_the_invariants_hold():
    assert tour(0, runs=3) == set(RULES)


def test_the_long_search_starts():
    explore(0, runs=1)


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_planted_fault_breaks_its_invariant(fault):
    with fault.planted(), pytest.raises(AssertionError, match=f"^{fault.breaks}: "):
        play(*fault.steps)
