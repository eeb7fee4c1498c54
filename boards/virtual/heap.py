"""The unit's heap: how it grows, when it is collected, and what that costs.

The board's own objects share the interpreter's heap, so the real collector's timing says nothing.
This goes by what the firmware alone has allocated. CPython has no such figures, so there the heap
stays as `parameters` has it, and is never collected unasked.
"""

import gc

from virtual import clock, runtime
from virtual.host import parameters

_VENDORS_THRESHOLD = 57_344
_FIRST_BYTES = 65_536

threshold = _VENDORS_THRESHOLD  # of bytes allocated, freed or not; negative for none
size = _FIRST_BYTES
live = 0  # bytes, at the last collection
_boards_own = 0


def start() -> None:
    """Begin with an empty heap, after a reset of either kind."""
    global threshold, size, live, _boards_own
    threshold, size, live = _VENDORS_THRESHOLD, _FIRST_BYTES, 0
    if runtime.MICROPYTHON:
        _boards_own = _boards_own or _reachable()
    else:
        size, live = parameters.heap_bytes, parameters.live_bytes


def used() -> int:
    return live + clock.inside.unfreed


def grow_if_too_small() -> None:
    """Add a part, if the firmware has held something that would not fit even a collected heap."""
    global size
    counts = clock.inside
    if counts.largest > size - live:
        size += max(size, counts.largest)
    counts.largest = 0


def collect(automatic: bool = False) -> None:
    """Charge for reading all that is live, and for sweeping all that is used."""
    global size, live
    counts, swept = clock.inside, used()
    grow_if_too_small()
    if runtime.MICROPYTHON:
        live = max(_reachable() - _boards_own, 0)
    while size < live + _FIRST_BYTES:
        size *= 2
    counts.allocated = counts.unfreed = 0
    ms = (live * parameters.gc_mark_ns + swept * parameters.gc_sweep_ns) / 1e6
    clock.emit("collection", automatic, int(ms), live)
    clock.spend_ms(ms)


def collect_if_due() -> None:
    counts = clock.inside
    if used() > size or counts.largest > size - live or 0 <= threshold <= counts.allocated:
        collect(automatic=True)


def _reachable() -> int:
    gc.collect()
    return gc.mem_alloc()  # type: ignore[attr-defined, no-any-return]
