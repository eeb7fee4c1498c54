"""Wall time, which only TLS, help requests and the trace need.

UIFlow2 2.4.2 seems to check certificates against a clock that is 30 years fast. So the system
clock can be put back for the length of a handshake, which keeps every check in force.
"""

import time

import machine

FAST_BY = 946_684_800
_EARLIEST = 1_767_225_600  # 2026: anything before is a clock that was never set


class WallClock:
    def __init__(self) -> None:
        self.checks_run_fast = False  # learnt from a certificate that seemed to have expired
        # A reset in mid-handshake leaves the clock put back. An unset one reads 1970 or 2000.
        self._behind = FAST_BY if _EARLIEST - FAST_BY <= time.time() < FAST_BY else 0
        self.put_back(False)

    def now(self) -> "int | None":
        """Return the Unix time, or None if it is not known."""
        seconds = time.time() + self._behind
        return seconds if seconds >= _EARLIEST else None

    def set(self, seconds: int) -> None:
        if seconds >= _EARLIEST and abs(seconds - (self.now() or 0)) > 2:
            _write(seconds - self._behind)

    def put_back(self, back: bool) -> None:
        behind = FAST_BY if back else 0
        if behind != self._behind:
            _write(time.time() + self._behind - behind)
            self._behind = behind


def _write(seconds: int) -> None:
    year, month, day, hour, minute, second, weekday = time.gmtime(seconds)[:7]
    machine.RTC().datetime((year, month, day, weekday, hour, minute, second, 0))
