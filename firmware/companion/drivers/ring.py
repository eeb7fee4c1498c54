"""The LED ring: WS2812 or SK6812, all in one colour."""

import machine

from companion.system.ticks import elapsed

_TIMING_NS = (400, 850, 800, 450)
_REFRESH_MS = 1000


class Ring:
    def __init__(self, profile: "dict[str, dict[str, int]]") -> None:
        self._pin = machine.Pin(profile["ring"]["pin"], machine.Pin.OUT)
        self._count = profile["ring"]["count"]
        self._data = b""
        self._refreshed_at = 0

    def show(self, rgb: "tuple[int, int, int]") -> None:
        red, green, blue = rgb
        self._data = bytes((green, red, blue)) * self._count
        machine.bitstream(self._pin, 0, _TIMING_NS, self._data)

    def refresh(self, now: int) -> None:
        """Write the colour again each second, in case an LED took a glitch for data."""
        if elapsed(now, self._refreshed_at) >= _REFRESH_MS:
            self._refreshed_at = now
            machine.bitstream(self._pin, 0, _TIMING_NS, self._data)
