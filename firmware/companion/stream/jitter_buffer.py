"""Holds each sentence back until enough of it is here to be played without a break.

Only the latest sentence can be short of sound, so there is one place at which playing may wait.
"""

from companion.protocol import RATE
from companion.system.ticks import elapsed

_LEAST = RATE // 5
_MOST = 8 * RATE  # the gateway sends no more than the unit's buffer holds
_WINDOW_BYTES = 5760  # TCP's. So much comes in a burst, and no more until a round trip later
_TRUSTED_PERCENT = 70  # of the rate that was measured


class JitterBuffer:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.received = 0  # samples of the reply
        self.held_at = -1  # the sample at which playing must wait, if there is one
        self._end = self._began = self._first = 0

    def sentence(self, start: int, samples: int) -> None:
        """Begin a sentence. Its caption comes before its sound, and after all of the last one's."""
        self._end = start + samples
        self.hold()

    def hold(self) -> None:
        """Wait for more of the sentence, since one gap is easier to follow than a stutter."""
        if self.received < self._end:
            self.held_at, self._first = self.received, 0

    def release(self) -> None:
        self.held_at, self._end = -1, 0

    def withheld(self) -> int:
        return self.received - self.held_at if self.held_at >= 0 else 0

    def arrived(self, now: int, count: int, round_trip_ms: int) -> None:
        self.received += count
        if self.held_at < 0:
            return
        if not self._first:  # the wait for the first piece says nothing of the line
            self._first, self._began = count, now
        here, whole = self.withheld(), self._end - self.held_at
        rate = min(
            (here - self._first) * 1000 // max(elapsed(now, self._began), 1),
            _WINDOW_BYTES * 1000 // max(round_trip_ms, 1),
        )
        short_percent = max(100 - min(rate, 2 * RATE) * _TRUSTED_PERCENT // RATE, 0)
        wanted = whole // 100 * short_percent + _WINDOW_BYTES if short_percent else _LEAST
        if here >= min(wanted, whole, _MOST):
            self.held_at = -1
