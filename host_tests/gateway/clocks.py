"""Setting the machine's clock under a running gateway."""

import time
from collections import Counter
from contextlib import ExitStack

import pytest

from companion_tools.care import periodic
from companion_tools.store import clock
from host_tests.gateway.rig import until


class WallClock:
    def __init__(self, monkeypatch, stack):
        self.ahead_s, self.rounds, self._stack = 0, Counter(), stack
        only_if = periodic._only_if

        def counted(allowed, job):
            guarded = only_if(allowed, job)
            self.rounds[guarded] = 0
            return lambda *arguments: (guarded(*arguments), self.rounds.update([guarded]))

        self.stay(0)
        monkeypatch.setattr(periodic, "_only_if", counted)
        monkeypatch.setattr(periodic, "INTERVAL_S", 0.2)
        monkeypatch.setattr(periodic, "CLOCK_S", 0.1)

    def stay(self, ahead_s):
        """The process has come to believe this time, or has started with it."""
        self.ahead_s = ahead_s
        self._stack.enter_context(clock.using(clock.Clock(lambda: time.time() + self.ahead_s)))

    async def round(self):
        """Returns once every gateway has done each of its jobs from start to end."""
        before = dict(self.rounds)
        await until(lambda: all(self.rounds[job] > count + 1 for job, count in before.items()))


@pytest.fixture
def wall_clock(monkeypatch):
    with ExitStack() as stack:
        yield WallClock(monkeypatch, stack)
