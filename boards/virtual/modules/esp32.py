"""`esp32`, with the vendor's additions to NVS."""

from virtual import clock, flash, heap, host, runtime
from virtual.host import parameters
from virtual.modules import _thread

HEAP_DATA = 4
_NOT_FOUND = -0x1102


class NVS:
    """Non-volatile storage, whose changes last once they are committed."""

    def __init__(self, namespace: str) -> None:
        self._namespace = namespace
        self._changes: "dict[str, int]" = {}

    def get_u8(self, key: str) -> int:
        name = self._namespace + "/" + key
        value = self._changes.get(name, host.kept["nvs"].get(name))
        if value is None:
            raise runtime.os_error(_NOT_FOUND)
        return int(value)

    def set_u8(self, key: str, value: int) -> None:
        self._changes[self._namespace + "/" + key] = value & 0xFF

    def commit(self) -> None:
        with clock.inside:
            flash.charge("nvs")
            stored = dict(host.kept["nvs"])
            stored.update(self._changes)
            clock.keep("nvs", stored)
            self._changes = {}


def firmware_info() -> "tuple[str, ...]":
    """Return the image's details. Only the version's place is known from the vendor's source."""
    return "", "", "", parameters.uiflow_version


def idf_heap_info(capabilities: int) -> "list[tuple[int, int, int, int]]":
    """Return the internal RAM and the PSRAM: size, free, largest free block, and least free."""
    free, spare = _thread.internal_ram(), parameters.psram_bytes - heap.size
    return [(300_000, free, free, _thread.least_internal_ram), (8 << 20, spare, spare, spare)]
