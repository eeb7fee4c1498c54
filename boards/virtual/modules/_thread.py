"""`_thread` in virtual time."""

from virtual import clock, soft_ap
from virtual.host import parameters
from virtual.runtime import Callable

_stack_bytes = 0
least_internal_ram: int = parameters.internal_ram_bytes


class LockType:
    def __init__(self) -> None:
        self._held = False

    def acquire(self, waitflag: int = 1, timeout: float = -1) -> bool:
        """Take the lock. As on MicroPython, the timeout is ignored."""
        while self._held:
            if not waitflag:
                return False
            if clock.frozen:
                raise RuntimeError("status() waited for a lock that a sleeping thread holds")
            with clock.inside:
                clock.sleep(1000)
        self._held = True
        return True

    def release(self) -> None:
        if not self._held:
            raise RuntimeError("release unlocked lock")
        self._held = False

    def locked(self) -> bool:
        return self._held

    def __enter__(self) -> bool:
        return self.acquire()

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.release()


allocate_lock = LockType


def stack_size(size: int = 0) -> int:
    global _stack_bytes
    before, _stack_bytes = _stack_bytes, size
    return before


def start_new_thread(function: "Callable[..., object]", args: "tuple[object, ...]") -> int:
    global least_internal_ram
    if not _stack_bytes:
        clock.violation("a thread was started with the default stack of 5 KB")
    if _stack_bytes > internal_ram():
        raise OSError("can't create thread")
    thread = clock.start(lambda: function(*args))
    thread.stack_bytes = _stack_bytes
    least_internal_ram = min(least_internal_ram, internal_ram())
    return id(thread)


def internal_ram() -> int:
    """Return how many bytes of internal RAM the threads' stacks and the hotspot leave free."""
    taken = sum([one.stack_bytes for one in clock.threads])
    return int(parameters.internal_ram_bytes - taken - parameters.hotspot_bytes * soft_ap.on)


def get_ident() -> int:
    return id(clock.current)


def exit() -> None:
    raise SystemExit
