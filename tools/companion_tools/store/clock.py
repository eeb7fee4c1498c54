"""The process's one clock. It follows the machine's, but accepts a jump only once it has lasted."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

STEP = timedelta(minutes=2)  # a greater change of the wall clock is a jump
JUMP_LASTS_S = 45  # for so long, before it is accepted
FUTURE = timedelta(hours=1)  # a row that is dated further ahead came from a wrong clock


def machine_ticks() -> float:
    """Return seconds on a monotonic clock. On Linux it runs while the machine is suspended."""
    if hasattr(time, "CLOCK_BOOTTIME"):
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    return time.monotonic()


class Clock:
    """The wall clock, except just after a jump, when it counts on from the time before it."""

    def __init__(
        self, wall: Callable[[], float] = time.time, ticks: Callable[[], float] = machine_ticks
    ) -> None:
        self.wall, self.ticks = wall, ticks
        self._lock = threading.Lock()
        # Each of these is how far a time of day is ahead of `ticks`.
        self._accepted = self._claimed = wall() - ticks()
        self._claimed_since = 0.0

    def now(self) -> float:
        with self._lock:
            wall, tick = self.wall(), self.ticks()
            claimed = wall - tick
            if _differ(claimed, self._claimed):
                self._claimed_since = tick
            self._claimed = claimed
            if _differ(claimed, self._accepted) and tick - self._claimed_since < JUMP_LASTS_S:
                return tick + self._accepted
            self._accepted = claimed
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
    """Return the time, in place of `time.time()`, for all that is stored or acted on."""
    return _clocks[-1].now()


def ticks() -> float:
    """Return monotonic seconds, in place of `time.monotonic()`, for any wait in a rule."""
    return _clocks[-1].ticks()


def is_jump_pending() -> bool:
    """Return whether the wall clock has jumped and is not yet accepted. Either may be wrong."""
    return _differ(now(), _clocks[-1].wall())
