"""`gc`, where collecting the heap and counting it both take time."""

from virtual import clock, heap
from virtual.host import parameters


def collect() -> None:
    with clock.inside:
        heap.collect()


def mem_alloc() -> int:
    with clock.inside:
        clock.spend_ms(parameters.heap_walk_ms)
        return heap.used()


def mem_free() -> int:
    """Return the free bytes of the heap, and of the PSRAM that it could grow into."""
    return int(parameters.psram_bytes) - mem_alloc()


def threshold(amount: "int | None" = None) -> "int | None":
    with clock.inside:
        if amount is None:
            return heap.threshold
        heap.threshold = max(amount, -1)
        heap.grow_if_too_small()
        return None
