"""Virtual time, and the threads that share it.

Time passes only when a call is charged or every thread sleeps, and never beyond the limit that
the host has granted. One thread runs at a time, until it sleeps, so every run is repeatable.
"""

import _thread

from virtual import host, runtime
from virtual.host import parameters
from virtual.runtime import Any, Callable

FOREVER = 1 << 60
_SMALL = 1 << 29
_allocated, _unfreed = runtime.allocated, runtime.unfreed

now: int = host.start["now"]  # microseconds, on the host's clock
booted = now
limit = now
large = now > _SMALL  # arithmetic on the time allocates at 31 bits, so must be done `inside`
idle = False  # every thread is asleep
frozen = False  # the probe is looking, which takes no time
heap_locked = False
events: "list[Any]" = []

_at_limit: "Callable[[], None]"
_after_sleep: "Callable[[], None]"


class Thread:
    """One of the firmware's threads, which runs only while it is `current`."""

    def __init__(self) -> None:
        self.wake = now
        self.turn = _thread.allocate_lock()
        self.turn.acquire()
        self.stack_bytes = 0
        self.depth = 1  # of calls into the board
        self.locked = False  # its heap, while it is outside the board
        self.interrupted = False


threads: "list[Thread]" = []  # the main thread first, then by age
current = Thread()


class _Inside:
    """Wraps each call into the board, and counts what the firmware allocated between calls.

    The board may allocate even while the firmware's heap is locked.
    """

    def __init__(self) -> None:
        self.allocated = self.unfreed = 0  # bytes, by the firmware since the last collection
        self.largest = 0  # that it came to hold between two calls, in that time
        self._allocated_before = self._unfreed_before = 0

    def __enter__(self) -> None:
        thread = current
        if not thread.depth:
            if thread.locked:
                runtime.heap_unlock()
            allocated, unfreed = _allocated(), _unfreed()
            if allocated != self._allocated_before or unfreed != self._unfreed_before:
                self.allocated += _change(self._allocated_before, allocated)
                unfreed = _change(self._unfreed_before, unfreed)
                # Small objects take half as much again, being rounded up to blocks of 16.
                self.unfreed += unfreed if abs(unfreed) > 16_000 else unfreed * 3 // 2
                self.largest = max(self.largest, unfreed)
        thread.depth += 1

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        thread = current
        thread.depth -= 1
        if not thread.depth:
            self._allocated_before, self._unfreed_before = _allocated(), _unfreed()
            if thread.locked:
                runtime.heap_lock()


def _change(before: int, after: int) -> int:
    """Return the difference between two of the interpreter's counts, which wrap at 31 bits."""
    return (after - before + (1 << 28) & (1 << 29) - 1) - (1 << 28)


inside = _Inside()


def emit(kind: str, *details: object) -> None:
    """Queue an event for the host, with the present time."""
    events.append((kind, now) + details)


def violation(text: str) -> None:
    """Report a misuse of the hardware."""
    emit("violation", text)


def keep(name: str, value: object) -> None:
    """Store a value that outlives a reset."""
    host.kept[name] = value
    emit("keep", name, value)


def reset(cause: int) -> None:
    """Reset the chip. The host ends this process and starts another."""
    emit("reset", cause)
    host.exchange(events)
    host.halt()


def crash(text: str) -> None:
    """Report a misuse that would crash the real board, and reset."""
    violation(text + ", so the board crashed")
    reset(2)


def sample() -> int:
    """Return the present time in 16 kHz samples."""
    return now * 2 // 125


def spend(us: int) -> None:
    """Let time pass for a call that holds the GIL, so that no other thread runs meanwhile."""
    global now
    if frozen:
        return
    if not large and now + us <= limit:
        now += us
        return
    with inside:
        end = now + us
        while end > limit:
            now = limit
            _at_limit()
        now = end


def grant(until: int) -> None:
    """Allow time to pass up to this moment."""
    global limit, large
    limit, large = until, until > _SMALL


def spend_ms(ms: float) -> None:
    spend(int(ms * 1000))


def sleep(us: int) -> None:
    """Suspend this thread and let the others run. Call it only from `inside`."""
    if frozen:
        return
    me = current
    me.wake = now + (us if us > parameters.call_us else parameters.call_us)
    if _hand_over() is not me:
        me.turn.acquire()
    _after_sleep()
    me.locked = heap_locked and len(threads) > 1 and me is threads[1]
    if me.interrupted:
        me.interrupted = False
        raise KeyboardInterrupt


def _hand_over() -> Thread:
    """Advance time until a thread is due, then make it current and return it."""
    global now, idle, current
    idle = True
    while True:
        first = threads[0]
        for thread in threads:
            if thread.wake < first.wake:
                first = thread
        if first.wake <= limit:
            break
        now = limit
        _at_limit()
    idle = False
    if first.wake > now:
        now = first.wake
    if first is not current:
        current = first
        first.turn.release()
    return first


def start(function: "Callable[[], object]") -> Thread:
    thread = Thread()
    threads.append(thread)
    _thread.start_new_thread(_live, (thread, function))
    return thread


def _live(thread: Thread, function: "Callable[[], object]") -> None:
    thread.turn.acquire()
    inside.__exit__(None, None, None)
    try:
        function()
    except SystemExit:
        inside.__enter__()
    except BaseException as error:
        inside.__enter__()
        violation("a thread died: " + runtime.describe(error))
    else:
        inside.__enter__()
    if thread is threads[0]:  # a fault of the board's own, which the host must not wait on
        print(events[-1][-1])
        host.gone.release()
        return
    threads.remove(thread)
    _hand_over()


def run(
    main: "Callable[[], None]", at_limit: "Callable[[], None]", after_sleep: "Callable[[], None]"
) -> None:
    """Run `main` as the main thread until the host goes away.

    `at_limit` is called whenever the granted time has run out, and should `grant` more.
    """
    global current, _at_limit, _after_sleep
    _at_limit, _after_sleep = at_limit, after_sleep
    _thread.stack_size(1 << 20)
    current = start(main)
    current.turn.release()
    host.gone.acquire()
