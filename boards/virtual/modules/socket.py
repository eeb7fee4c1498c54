"""lwIP's sockets, with its small window. The host carries the bytes.

Connections go out only to loopback, and come in only from phones on the hotspot.
"""

import errno

from virtual import clock, host, runtime, soft_ap
from virtual.host import parameters
from virtual.modules import network
from virtual.runtime import Any, Callable

AF_INET, SOCK_STREAM, SOCK_DGRAM, IPPROTO_TCP, TCP_NODELAY = 2, 1, 2, 6, 1
SOL_SOCKET, SO_REUSEADDR = 0xFFF, 4

_NO_SUCH_HOST = -202
_ENFILE = 23
_MAX_DATAGRAMS = 6  # that wait to be read
_TIME_WAIT_US = 120_000_000

_open: "dict[int, socket]" = {}
_callers: "dict[int, socket]" = {}  # connected, but not yet accepted
_last_hung_up: "dict[int, int]" = {}  # by port


def ask_dns() -> None:
    """Wait for as long as a DNS query takes, and raise if there is no internet."""
    if not network.reaches_internet():
        clock.sleep(int(parameters.dns_dead_ms * 1000) if network.joined() else 0)
        raise runtime.os_error(_NO_SUCH_HOST)
    clock.sleep(int((parameters.dns_ms + parameters.round_trip_ms) * 1000))


def getaddrinfo(
    name: str, port: int, af: int = 0, type: int = 0, proto: int = 0, flags: int = 0
) -> "list[tuple[int, int, int, str, tuple[str, int]]]":
    """Resolve a name. Only `localhost` and the names under `.test` exist."""
    with clock.inside:
        if not name.replace(".", "").isdigit():
            ask_dns()
            if name != "localhost" and not name.endswith(".test"):
                raise runtime.os_error(_NO_SUCH_HOST)
            name = "127.0.0.1"
        return [(AF_INET, SOCK_STREAM, 0, name, (name, port))]


def deliver(number: int, what: str, value: "Any") -> None:
    """Apply an event from the host to one connection."""
    if what in ("call", "datagram"):
        _come_in(number, what, tuple(value[0]), tuple(value[1]), host.unpack(value[2]))
        return
    one = _open.get(number) or _callers.get(number)
    if one is None:
        return
    if what == "data":
        one.received += host.unpack(value)
    elif what == "ack":
        one.unacked -= value
    elif what == "error":
        one.error = getattr(errno, value)
    else:
        setattr(one, what, value)  # connected, ended, handshake or p384_checks


def _come_in(number: int, what: str, source: "Any", target: "Any", data: bytes) -> None:
    """Take a phone's connection or datagram, which the host numbers from -1 down."""
    kind = SOCK_STREAM if what == "call" else SOCK_DGRAM
    servers = [one for one in _open.values() if one.kind == kind and one.serves(target)]
    if what == "datagram":
        if servers and len(servers[0].waiting) < _MAX_DATAGRAMS:
            servers[0].waiting.append((data, source))
    elif servers:
        caller = _callers[number] = object.__new__(socket)
        caller.set_up(number, kind)
        caller.connected, caller.received, caller.port = True, data, target[1]
        servers[0].waiting.append((caller, source))
    else:
        clock.emit("socket", number, "reset", None)


def close_all() -> None:
    for one in list(_open.values()):
        one.close()


class socket:
    made = 0

    def __init__(self, af: int = AF_INET, type: int = SOCK_STREAM, proto: int = 0) -> None:
        if type not in (SOCK_STREAM, SOCK_DGRAM):
            raise NotImplementedError("the virtual network carries only TCP and UDP")
        if len(_open) >= parameters.max_sockets:
            clock.violation("sockets are leaking: %d are open" % len(_open))
            raise runtime.os_error(errno.ENOBUFS)
        socket.made += 1
        self.set_up(socket.made, type)
        _open[self.number] = self

    def set_up(self, number: int, kind: int) -> None:
        self.number, self.kind = number, kind
        self.address, self.port = "", 0  # its own
        self.listening = self._reuses = False
        self.waiting: "list[Any]" = []  # callers or datagrams, each with its source
        self.timeout_us: "int | None" = None
        self.connected = self.ended = False
        self.handshake: "Any" = None
        self.error = self.unacked = self.p384_checks = 0
        self.received = b""
        self._remainder = b""

    def setblocking(self, flag: bool) -> None:
        self.timeout_us = None if flag else 0

    def settimeout(self, seconds: "float | None") -> None:
        self.timeout_us = None if seconds is None else int(seconds * 1_000_000)

    def setsockopt(self, level: int, option: int, value: int) -> None:
        if (level, option) not in ((IPPROTO_TCP, TCP_NODELAY), (SOL_SOCKET, SO_REUSEADDR)):
            clock.violation("the unit ignores socket option %d, and prints a warning" % option)
        self._reuses |= option == SO_REUSEADDR and bool(value)

    def bind(self, address: "tuple[str, int]") -> None:
        with clock.inside:
            name, port = address
            if name in ("", "0.0.0.0"):
                clock.violation("port %d is open to the home's network" % port)
            taken = any(one.kind == self.kind and one.serves(address) for one in _open.values())
            lingers = clock.now - _last_hung_up.get(port, -_TIME_WAIT_US) < _TIME_WAIT_US
            if taken or (lingers and self.kind == SOCK_STREAM and not self._reuses):
                raise runtime.os_error(errno.EADDRINUSE)
            self.address, self.port = name or "0.0.0.0", port
            self.listening = self.kind == SOCK_DGRAM

    def listen(self, backlog: int = 2) -> None:
        """Start listening. The backlog is ignored, since callers beyond it would try again."""
        self.listening = True

    def serves(self, target: "tuple[str, int]") -> bool:
        return self.listening and self.port == target[1] and self.address in (target[0], "0.0.0.0")

    def accept(self) -> "tuple[socket, tuple[str, int]]":
        """Return the next caller. Its socket blocks, whether or not this one does."""
        with clock.inside:
            if not self.wait(socket.readable):
                raise runtime.os_error(errno.EAGAIN)
            caller, source = self.waiting.pop(0)
            _open[caller.number] = _callers.pop(caller.number)
            if len(_open) > parameters.max_sockets:
                clock.violation("sockets are leaking: %d are open" % (len(_open) - 1))
                caller.close()
                raise runtime.os_error(_ENFILE)
            return caller, source

    def recvfrom(self, size: int) -> "tuple[bytes, tuple[str, int]]":
        """Return the next datagram. MicroPython reads no more after an empty one."""
        with clock.inside:
            if not self.wait(socket.readable):
                raise runtime.os_error(errno.EAGAIN)
            data, source = (b"", ("0.0.0.0", 0)) if self.ended else self.waiting.pop(0)
            self.ended = not data
            return data[:size], source

    def sendto(self, data: bytes, address: "tuple[str, int]") -> int:
        with clock.inside:
            clock.spend(parameters.socket_us)
            if not soft_ap.on:
                raise runtime.os_error(errno.EHOSTUNREACH)
            clock.emit("datagram", address, host.pack(data))
            return len(data)

    def connect(self, address: "tuple[str, int]") -> None:
        with clock.inside:
            name, port = getaddrinfo(*address)[0][-1]
            if not network.joined():
                raise runtime.os_error(errno.EHOSTUNREACH)
            clock.emit("socket", self.number, "connect", (name, port))
            if not self.wait(socket.writable):
                raise runtime.os_error(errno.EINPROGRESS)

    def close(self) -> None:
        with clock.inside:
            if not _open.pop(self.number, None):
                return
            self.error, called = errno.EBADF, self.number < 0
            if called:
                _last_hung_up[self.port] = clock.now
            # With bytes left unread lwIP resets a connection, and the caller loses its answer.
            how = "reset" if called and self.received else "close"
            clock.emit("socket", self.number, how, None)
            for caller, _ in self.waiting if self.kind == SOCK_STREAM else ():
                del _callers[caller.number]
                clock.emit("socket", caller.number, "reset", None)

    def readable(self) -> bool:
        return bool(self.received or self.waiting) or self.ended

    def writable(self) -> bool:
        return self.connected and self.unacked < parameters.tcp_window_bytes

    def wait(self, ready: "Callable[[socket], bool]") -> bool:
        """Wait until `ready`. Return False if it is not, and the socket must not block."""
        clock.spend(parameters.socket_us)
        began = clock.now
        # What arrived before an error can still be read, but nothing can be written.
        while not ready(self) or (self.error and ready is socket.writable):
            if self.error:
                raise runtime.os_error(self.error)
            if self.timeout_us == 0:
                return False
            if self.timeout_us and clock.now - began > self.timeout_us:
                raise runtime.os_error(errno.ETIMEDOUT)
            clock.sleep(1000)
        return True

    def read(self, size: int = 4096) -> "bytes | None":
        with clock.inside:
            if not self.wait(socket.readable):
                return None
            data, self.received = self.received[:size], self.received[size:]
            clock.emit("socket", self.number, "read", len(data))
            return data

    def readinto(self, buffer: "Any", size: "int | None" = None) -> "int | None":
        if self.timeout_us == 0 and not (self.readable() or self.error):
            clock.spend(parameters.socket_us)
            return None
        with clock.inside:
            target = runtime.bytes_of(buffer)
            data = self.read(len(target) if size is None else min(size, len(target))) or b""
            target[: len(data)] = data
            return len(data)

    def recv(self, size: int) -> bytes:
        data = self.read(size)
        if data is None:
            raise runtime.os_error(errno.EAGAIN)
        return data

    def write(self, buffer: "Any", a: "int | None" = None, b: "int | None" = None) -> "int | None":
        """Write, given `(buffer)`, `(buffer, size)` or `(buffer, start, size)`."""
        with clock.inside:
            data = self.offered(buffer, a, b)
            sent = 0
            while sent < len(data) and self.wait(socket.writable):
                room = parameters.tcp_window_bytes - self.unacked
                sent += self.transmit(data[sent : sent + room])
            return self.accepted(data, sent)

    def send(self, buffer: "Any") -> int:
        sent = self.write(buffer)
        if sent is None:
            raise runtime.os_error(errno.EAGAIN)
        return sent

    def offered(self, buffer: "Any", a: "int | None", b: "int | None") -> bytes:
        data = buffer.encode() if isinstance(buffer, str) else bytes(buffer)
        if a is not None:
            data = data[:a] if b is None else data[a : a + b]
        # Only TLS loses data this way, but the same code writes to both kinds of socket.
        if self._remainder and data != self._remainder:
            clock.violation("a blocked write was not retried with exactly its remainder")
        return data

    def transmit(self, data: bytes) -> int:
        self.unacked += len(data)
        clock.emit("socket", self.number, "write", host.pack(data))
        return len(data)

    def accepted(self, data: bytes, sent: int) -> "int | None":
        self._remainder = data[sent:]
        return sent if sent or not data else None
