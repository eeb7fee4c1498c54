"""Collects garbage when a pause of 40 to 80 ms would go unnoticed.

The vendor has MicroPython collect after each 56 KB that is allocated, even if it was freed again.
Calls alone allocate about 1 KB a pass, so that would be several pauses a second.
"""

import gc

from companion.system.ticks import elapsed

_EVERY_MS = 60_000  # while idle, so that a conversation begins with room for its garbage


class Heap:
    def __init__(self) -> None:
        gc.threshold(-1)
        self.free = 0  # bytes, after the last collection
        self._collected_at: int | None = None  # since the unit became idle
        self._counted = True

    def poll(self, now: int, idle: bool, may_stall: bool) -> bool:
        """Collect, or count what is free, and return whether it did. Each is a pause of its own."""
        if not idle:
            self._collected_at = None
        if not may_stall:
            return False
        if not self._counted:
            self.free, self._counted = gc.mem_free(), True
        elif self._collected_at is None or elapsed(now, self._collected_at) >= _EVERY_MS:
            gc.collect()
            self._collected_at, self._counted = now, False
        else:
            return False
        return True
