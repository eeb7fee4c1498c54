"""`gc`, where collecting the heap and counting it both take time."""

import gc

from virtual import clock, heap, runtime
from virtual.host import parameters

_HEAP_BYTES = 8 << 20


def collect() -> None:
    with clock.inside:
        heap.collect()


def mem_alloc() -> int:
    """Return the bytes in use, with the board's own objects; or 0 on CPython."""
    with clock.inside:
        clock.spend_ms(parameters.heap_walk_ms)
        return gc.mem_alloc() if runtime.MICROPYTHON else 0  # type: ignore[attr-defined]


def mem_free() -> int:
    return _HEAP_BYTES - mem_alloc()


def threshold(amount: "int | None" = None) -> "int | None":
    if amount is None:
        return heap.threshold
    heap.threshold = max(amount, -1)
    return None
