"""The state machine test. `python -m host_tests.state_machine` runs it for an hour."""

import pytest

from host_tests.state_machine.machine import explore

pytestmark = pytest.mark.slow


def test_whatever_happens_the_six_invariants_hold():
    explore(0, runs=6)
