"""`select.poll` for the simulated sockets."""

from virtual import clock
from virtual.host import parameters
from virtual.runtime import Any

POLLIN, POLLOUT, POLLERR, POLLHUP = 1, 4, 8, 16


class poll:
    def __init__(self) -> None:
        self._masks: "dict[Any, int]" = {}

    def register(self, stream: "Any", eventmask: int = POLLIN | POLLOUT) -> None:
        self._masks[stream] = eventmask

    modify = register

    def unregister(self, stream: "Any") -> None:
        self._masks.pop(stream, None)

    def poll(self, timeout: int = -1) -> "list[tuple[Any, int]]":
        """Return the streams that are ready. Unlike `ipoll`, it allocates."""
        return list(self.ipoll(timeout))

    def ipoll(self, timeout: int = -1, flags: int = 0) -> "list[tuple[Any, int]]":
        with clock.inside:
            clock.spend(parameters.socket_us)
            deadline = clock.now + timeout * 1000 if timeout >= 0 else clock.FOREVER
            while True:
                ready = []
                for stream, mask in self._masks.items():
                    found = POLLIN * stream.readable() | POLLOUT * stream.writable()
                    found = mask | POLLERR | POLLHUP if stream.error else found & mask
                    if found:
                        ready.append((stream, found))
                if ready or clock.now >= deadline:
                    return ready
                clock.sleep(1000)
