"""This process's one clock. It follows the machine's, but not at once when that jumps."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

STEP = timedelta(minutes=2)  # a greater one is doubted
JUMP_LASTS_S = 45  # for which it must last
FUTURE = timedelta(hours=1)  # a row that is dated further ahead came from a wrong clock


def machine_ticks() -> float:
    """Seconds on a clock that nobody sets. On Linux it goes on while the machine is suspended."""
    if hasattr(time, "CLOCK_BOOTTIME"):
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    return time.monotonic()


class Clock:
    """While it doubts the wall clock, it counts on from the last time that it believed."""

    def __init__(
        self, wall: Callable[[], float] = time.time, ticks: Callable[[], float] = machine_ticks
    ) -> None:
        self.wall, self.ticks = wall, ticks
        self._lock = threading.Lock()
        # Each of these is how far a time of day is ahead of `ticks`.
        self._believed = self._claimed = wall() - ticks()
        self._claimed_since = 0.0

    def now(self) -> float:
        with self._lock:
            wall, tick = self.wall(), self.ticks()
            claimed = wall - tick
            if _differ(claimed, self._claimed):
                self._claimed_since = tick
            self._claimed = claimed
            if _differ(claimed, self._believed) and tick - self._claimed_since < JUMP_LASTS_S:
                return tick + self._believed
            self._believed = claimed
            return wall


def _differ(one: float, other: float) -> bool:
    return abs(one - other) > STEP.total_seconds()


_clocks = [Clock()]


@contextmanager
def using(clock: Clock) -> Iterator[None]:
    """Run the gateway, its dashboard and its commands on this clock."""
    _clocks.append(clock)
    try:
        yield
    finally:
        _clocks.remove(clock)


def now() -> float:
    """Use it in place of `time.time()` for all that is stored or acted on."""
    return _clocks[-1].now()


def ticks() -> float:
    """Use it in place of `time.monotonic()` for any wait that is part of a rule."""
    return _clocks[-1].ticks()


def is_jump_pending() -> bool:
    """Then either time may be the wrong one, since the process may have started with it."""
    return _differ(now(), _clocks[-1].wall())
