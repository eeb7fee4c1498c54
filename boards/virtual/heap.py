"""Decides when the unit's garbage collector would run, and charges its time.

The board's own objects share the interpreter's heap, so the real collector's timing says nothing.
This goes by what the firmware alone has allocated. CPython has no such figures, and never collects.
"""

import gc

from virtual import clock
from virtual.host import parameters

VENDORS_THRESHOLD = 57_344

threshold = VENDORS_THRESHOLD  # of bytes allocated, freed or not; negative for none


def collect(automatic: bool = False) -> None:
    gc.collect()
    clock.inside.allocated = clock.inside.unfreed = 0
    clock.emit("collection", automatic)
    clock.spend_ms(parameters.gc_ms)


def collect_if_due() -> None:
    counts = clock.inside
    if 0 <= threshold <= counts.allocated or counts.unfreed > parameters.spare_heap_bytes:
        collect(automatic=True)
