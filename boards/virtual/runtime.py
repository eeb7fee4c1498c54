"""What the board must do differently on MicroPython and on CPython."""

import io
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable as Callable
    from collections.abc import Iterator as Iterator
    from typing import Any as Any
else:  # MicroPython has no `typing`, so the board's annotations take these names from here
    Any = Callable = Iterator = object

MICROPYTHON = sys.implementation.name == "micropython"

if MICROPYTHON:
    import micropython  # type: ignore[import-not-found]
    import uctypes  # type: ignore[import-not-found]

    heap_lock, heap_unlock = micropython.heap_lock, micropython.heap_unlock
    # Bytes allocated so far; and the same, less those that were freed without the collector.
    allocated, unfreed = micropython.mem_total, micropython.mem_current
else:
    allocated = unfreed = int

# `json.dump` and `print` write only to a native stream on MicroPython.
Stream: "Any" = io.IOBase if MICROPYTHON else object


def bytes_of(buffer: "Any") -> "Any":
    """Return a view of a buffer's own memory, byte by byte, as C code sees it."""
    if MICROPYTHON:
        size = len(buffer) * len(bytes(memoryview(buffer)[:1]))
        return memoryview(uctypes.bytearray_at(uctypes.addressof(buffer), size))
    return memoryview(buffer).cast("B")


def abandoned(holder: "Any") -> bool:
    """Return whether nothing else refers to `holder.buffer`. Only CPython can tell."""
    if MICROPYTHON or isinstance(holder.buffer, memoryview):
        return False
    return sys.getrefcount(holder.buffer) == 2


def os_error(code: int) -> OSError:
    """Return an error with the code in both `errno` and `args[0]`, as on the unit."""
    return OSError(code) if MICROPYTHON else OSError(code, "")


def describe(error: BaseException) -> str:
    """Return an exception's traceback as text."""
    if MICROPYTHON:
        text = io.StringIO()
        sys.print_exception(error, text)  # type: ignore[attr-defined]
        return text.getvalue()
    import errno
    import traceback

    lines = traceback.format_exception(error)
    code = getattr(error, "errno", 0)
    if code in errno.errorcode:  # mpremote reads this line
        lines[-1] = "OSError: [Errno %d] %s\n" % (code, errno.errorcode[code])
    return "".join(lines)
