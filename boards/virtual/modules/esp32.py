"""`esp32`, with the vendor's additions to NVS."""

from virtual import clock, flash, host, runtime
from virtual.host import parameters
from virtual.modules import _thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HEAP_DATA = 4
_NOT_FOUND = -0x1102


class NVS:
    """Non-volatile storage. A value is found only under the type that it was stored with."""

    def __init__(self, namespace: str) -> None:
        self._namespace = namespace
        self._changes: "dict[str, Any]" = {}

    def _get(self, kind: str, key: str) -> "Any":
        name = self._namespace + "/" + key
        stored = self._changes.get(name, host.kept["nvs"].get(name))
        if not stored or stored[0] != kind:
            raise runtime.os_error(_NOT_FOUND)
        return stored[1]

    def _set(self, kind: str, key: str, value: object) -> None:
        self._changes[self._namespace + "/" + key] = [kind, value]

    def get_u8(self, key: str) -> int:
        return int(self._get("u8", key))

    def set_u8(self, key: str, value: int) -> None:
        self._set("u8", key, value & 0xFF)

    def get_i32(self, key: str) -> int:
        return int(self._get("i32", key))

    def set_i32(self, key: str, value: int) -> None:
        self._set("i32", key, value)

    def get_str(self, key: str) -> str:
        return str(self._get("str", key))

    def set_str(self, key: str, value: str) -> None:
        self._set("str", key, value)

    def erase_key(self, key: str) -> None:
        self._changes[self._namespace + "/" + key] = None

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
    free = _thread.internal_ram()
    return [(300_000, free, free, _thread.least_internal_ram)]
