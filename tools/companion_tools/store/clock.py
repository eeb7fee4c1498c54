"""This process's time of day. It follows the machine's clock, but not at once when that jumps."""

import threading
import time
from datetime import timedelta

STEP = timedelta(minutes=2)  # a greater one is doubted
DOUBT_S = 45  # for which it must last
FUTURE = timedelta(hours=1)  # a row that is dated further ahead came from a wrong clock


def ticks() -> float:
    """Seconds on a clock that nobody sets. On Linux it goes on while the machine is suspended."""
    if hasattr(time, "CLOCK_BOOTTIME"):
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    return time.monotonic()


class Clock:
    """While it doubts the machine's clock, it counts on from the last time that it believed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # Each of these is how far a time of day is ahead of `ticks`.
        self._believed = self._claimed = time.time() - ticks()
        self._claimed_since = 0.0

    def now(self) -> float:
        with self._lock:
            wall, tick = time.time(), ticks()
            claimed = wall - tick
            if _differ(claimed, self._claimed):
                self._claimed_since = tick
            self._claimed = claimed
            if _differ(claimed, self._believed) and tick - self._claimed_since < DOUBT_S:
                return tick + self._believed
            self._believed = claimed
            return wall

    def in_doubt(self) -> bool:
        return _differ(self.now(), time.time())


def _differ(one: float, other: float) -> bool:
    return abs(one - other) > STEP.total_seconds()


_clock = Clock()


def now() -> float:
    """Use it in place of `time.time()` for all that is stored or acted on."""
    return _clock.now()


def in_doubt() -> bool:
    """Then either time may be the wrong one, since the process may have started with it."""
    return _clock.in_doubt()
