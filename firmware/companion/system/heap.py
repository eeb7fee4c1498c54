"""Collects garbage seldom, and only at rest: a collection stops the unit for about 0.1 s.

Its length goes by what is live, buffers included, so nothing large may be held at rest.
"""

import gc

import esp32

from companion.system.ticks import elapsed

_RESERVE_BYTES = 3_400_000  # for what is live, a conversation, and over an hour of rest
_CONVERSATION_BYTES = 1_000_000
_AT_REST_MS = 10_000  # after a conversation, since that is when the next touch is likeliest
_COUNT_EVERY_MS = 60_000


def reserve() -> None:
    """Grow the heap. Call it before the imports, whose objects then keep the new part alive.

    Left alone, the heap grows only when a collection frees too little, so it is always nearly
    full. The vendor also has it collected after each 56 KB that is allocated.
    """
    try:
        room = [None] * (_RESERVE_BYTES // 4)
    except MemoryError:  # the unit still works, with more collections
        room = []
    gc.threshold(-1)
    room.clear()  # which frees it at once


def sizes() -> "dict[str, int]":
    """Return the heap's bytes. What `gc` calls free includes PSRAM that is not yet heap."""
    can_grow_by = max(region[2] for region in esp32.idf_heap_info(esp32.HEAP_DATA))
    return {"free": gc.mem_free() - can_grow_by, "used": gc.mem_alloc(), "can_grow_by": can_grow_by}


class Heap:
    def __init__(self, now: int) -> None:
        gc.collect()  # what the imports left
        self.sizes = sizes()  # at the last count
        self._since, self._wait_ms = now, _AT_REST_MS
        self._crowded = False

    def poll(self, now: int, idle: bool, may_stall: bool) -> bool:
        """Count the heap or collect it, and return whether it did. Each is a stall of its own."""
        if not idle:
            self._since, self._wait_ms = now, _AT_REST_MS
        if not may_stall or elapsed(now, self._since) < self._wait_ms:
            return False
        if self._crowded:
            gc.collect()
            self._crowded = False
        else:
            self.sizes = sizes()
            self._crowded = self.sizes["free"] < _CONVERSATION_BYTES
        self._since, self._wait_ms = now, _AT_REST_MS if self._crowded else _COUNT_EVERY_MS
        return True
