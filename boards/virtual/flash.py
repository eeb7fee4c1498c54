"""The littlefs at /flash, kept in a folder of the host's. Each write stalls the whole board."""

import errno
import os

from virtual import clock, host, runtime
from virtual.host import parameters
from virtual.runtime import Any

ROOT = "/flash"
BLOCK_BYTES = 4096
FOLDER = 0x4000

_folder: str = host.start["flash"]
_open = open
cwd = ROOT
writes_until_power_cut: "int | None" = None


def absolute(path: str) -> str:
    parts: "list[str]" = []
    for part in (path if path.startswith("/") else cwd + "/" + path).split("/"):
        if part == "..":
            parts = parts[:-1]
        elif part not in ("", "."):
            parts.append(part)
    return "/" + "/".join(parts)


def on_host(path: str) -> str:
    """Return the host's path for a path on the unit."""
    path = absolute(path)
    if not (path + "/").startswith(ROOT + "/"):
        raise runtime.os_error(errno.ENODEV)
    return _folder + path[len(ROOT) :]


def mode_of(path: str) -> int:
    """Return the file type bits of a path, or 0 if there is nothing there."""
    try:
        return os.stat(on_host(path))[0] & 0xF000
    except OSError:
        return 0


def read(path: str) -> bytes:
    with _open(on_host(path), "rb") as file:
        return file.read()


def charge(what: str, size: int = 0) -> None:
    """Stall for one write. Call it before the write, since the power may fail first."""
    global writes_until_power_cut
    if writes_until_power_cut is not None:
        writes_until_power_cut -= 1
        if writes_until_power_cut == 0:
            clock.reset(1)
    clock.emit("flash", what)
    clock.spend_ms(parameters.flash_write_ms + size // BLOCK_BYTES * parameters.flash_block_ms)


class _Writer(runtime.Stream):  # type: ignore[misc]
    """A file open for writing. As in littlefs, its contents change at once on flush or close."""

    def __init__(self, path: str, mode: str) -> None:
        self._path = absolute(path)
        if mode_of(path) == FOLDER:
            raise runtime.os_error(errno.EISDIR)
        if not mode_of(path):
            charge(self._path)
            _open(on_host(path), "wb").close()
        elif "x" in mode:
            raise runtime.os_error(errno.EEXIST)
        self._data = bytearray(read(path) if "a" in mode else b"")
        self._stored = len(self._data) if "a" in mode else -1

    def write(self, data: "Any") -> int:
        data = data.encode() if isinstance(data, str) else bytes(data)
        self._data.extend(data)
        return len(data)

    def flush(self) -> None:
        if self._stored != len(self._data):
            charge(self._path, len(self._data) - max(0, self._stored))
            with _open(on_host(self._path), "wb") as file:
                file.write(self._data)
            self._stored = len(self._data)

    close = flush

    def __enter__(self) -> "_Writer":
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.close()


def open_file(path: str, mode: str = "r", encoding: str = "utf-8") -> "Any":
    """The unit's `open`."""
    with clock.inside:
        if "+" in mode:
            raise NotImplementedError("the virtual flash opens a file to read or to write")
        if "r" not in mode:
            return _Writer(path, mode)
        if mode_of(path) == FOLDER:
            raise runtime.os_error(errno.EISDIR)
        if "b" in mode:
            return _open(on_host(path), mode)
        return _open(on_host(path), mode, encoding="utf-8")
