"""Imports for the firmware: the unit's own modules first, then the flash, and nothing else."""

import builtins
import errno
import io
import sys

from virtual import clock, costs, flash, host, runtime
from virtual.runtime import Any

_NAMES = "M5 _thread camera dl esp32 gc machine network ntptime os select socket time tls vfs"
_MODULES = {name: __import__("virtual.modules." + name, {}, {}, [name]) for name in _NAMES.split()}
_PATH = ["", "/lib", "/system", "/flash/libs"]

_print = print
modules: "dict[str, Any]" = sys.modules if runtime.MICROPYTHON else {}
importing: "list[tuple[str, bytes]]" = []  # each module's path and source, the innermost last

if host.start["runtime"] == "xtensa":
    from virtual import xtensa


def exists(path: str) -> bool:
    return bool(flash.mode_of(path) or flash.mode_of(path[:-2] + "mpy"))


def source(path: str) -> bytes:
    """Return a module's source, with a last line that tells the board that it has run."""
    with clock.inside:
        text = _read(path)
        importing.append((path, text))
        if len(importing) > host.parameters.max_import_depth:
            clock.crash("imports nested too deep for the stack")
        return text + ("\n__imported__(%r, globals())\n" % path).encode()


def _read(path: str) -> bytes:
    """Return a `.py` file, or else the source that the host proves its `.mpy` was built from."""
    if flash.mode_of(path):
        return flash.read(path)
    found, text = host.exchange({"source_of": flash.on_host(path[:-2] + "mpy")})
    if not found:
        raise ValueError("incompatible .mpy file")
    return text


def _imported(path: str, scope: "dict[str, Any]") -> None:
    """Instrument a module that has just run: its machine code, its costs and its exceptions."""
    with clock.inside:
        text, finished = b"", ""
        while importing and finished != path:  # those above it failed
            finished, text = importing.pop()
        if host.start["runtime"] == "xtensa":
            xtensa.link(path, text, scope)
        costs.charge(scope)
        if scope["__name__"] == "companion.runner":
            scope["_describe"] = _reporting(scope["_describe"])


def _reporting(describe: "Any") -> "Any":
    """Wrap `describe` to tell the host of each exception, since the firmware never prints."""

    def report(error: Exception) -> "Any":
        with clock.inside:
            clock.emit("exception", runtime.describe(error))
        return describe(error)

    return report


def _console_print(*values: object, **options: "Any") -> None:
    if "file" not in options and clock.current is not clock.threads[0]:
        clock.violation("a background thread printed, which corrupts mpremote's raw REPL")
    _print(*values, **options)


class _ImportView:
    """The flash as MicroPython's own importer sees it."""

    def mount(self, readonly: bool, mkfs: bool) -> None:
        pass

    def chdir(self, path: str) -> None:
        pass

    def stat(self, path: str) -> "tuple[int, ...]":
        path = self._whole(path)
        mode = 0x8000 if path.endswith(".py") and exists(path) else flash.mode_of(path)
        if not mode:
            raise OSError(errno.ENOENT)
        return (mode,) + (0,) * 9

    def open(self, path: str, mode: str) -> io.BytesIO:
        return io.BytesIO(source(self._whole(path)))

    def _whole(self, path: str) -> str:
        return flash.ROOT + path if path.startswith("/") else path


if runtime.MICROPYTHON:
    import os as host_os

    import vfs as host_vfs  # type: ignore[import-not-found]

    host_vfs.mount(_ImportView(), flash.ROOT)
    host_os.chdir(flash.ROOT)


def reset() -> "dict[str, Any]":
    """Forget every module of the firmware's, and return fresh globals for `__main__`."""
    flash.cwd = flash.ROOT
    modules.clear()
    modules.update(_MODULES)
    replaced = {"open": flash.open_file, "print": _console_print, "__imported__": _imported}
    if runtime.MICROPYTHON:
        sys.path[:] = _PATH
        for name, function in replaced.items():
            setattr(builtins, name, function)
        return {"__name__": "__main__"}
    from virtual import cpython

    return cpython.Importer(modules, list(_PATH), replaced, exists, source).globals("__main__")
