"""The path between the board's sockets and real servers, which must be on loopback."""

import base64
import ipaddress
import socket
import ssl
from collections import deque
from typing import Any

from companion_tools.sim.board.handshake import Handshake
from companion_tools.sim.board.parameters import Parameters

_WOULD_BLOCK = BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError
_CONNECT_TIMEOUT_S = 5
_SEGMENT_BYTES, _HEADER_BYTES = 1440, 40

News = tuple[int, str, Any]


class _Wire:
    """One direction of the home's broadband, which carries a segment at a time."""

    def __init__(self, kbit_s: float | None) -> None:
        self._kbit_s, self._free_at = kbit_s, 0.0

    def carry(self, ms: float, what: str, value: Any) -> list[tuple[float, str, Any]]:
        """Split data into segments, each with the time at which it has passed."""
        if not self._kbit_s or what not in ("write", "data"):
            return [(ms, what, value)]
        data, parts = base64.b64decode(value), []
        for at in range(0, len(data), _SEGMENT_BYTES):
            segment = data[at : at + _SEGMENT_BYTES]
            takes_ms = (len(segment) + _HEADER_BYTES) * 8 / self._kbit_s
            self._free_at = max(self._free_at, ms) + takes_ms
            parts.append((self._free_at, what, base64.b64encode(segment).decode()))
        return parts


class _Connection:
    """A TCP connection. What either end does reaches the other half a round trip later."""

    def __init__(self, window: int) -> None:
        self.up: deque[tuple[float, str, Any]] = deque()
        self.down: deque[tuple[float, str, Any]] = deque()
        self.closed = False
        self._socket: socket.socket | None = None
        self._handshake: Handshake | None = None
        self._unsent = b""
        self._room = window  # in the unit's receive window

    def arrive(self, what: str, value: Any) -> list[tuple[str, Any]]:
        if what == "connect":
            return [self._connect(*value)]
        if what == "write":
            self._unsent += base64.b64decode(value)
        elif what == "read":
            self._room += value
        elif what == "secure" and self._socket:
            self._handshake = Handshake(self._socket, value)
            self._socket = self._handshake.socket
        elif what == "close":
            self.carry()
            self.close()
        return []

    def carry(self) -> list[tuple[str, Any]]:
        news: list[tuple[str, Any]] = []
        if self._handshake:
            if (outcome := self._handshake.outcome()) is None:
                return news
            news += [("p384_checks", self._handshake.p384_checks()), ("handshake", outcome)]
            self._handshake = None
            if outcome is not True:
                self._hang_up()
        for direction in (self._receive, self._send):
            try:
                direction(news)
            except _WOULD_BLOCK:
                pass
            except OSError:
                news.append(("error", "ECONNRESET"))
                self._hang_up()
        return news

    def close(self) -> None:
        self._hang_up()
        self.closed = True

    def _connect(self, host: str, port: int) -> tuple[str, Any]:
        try:
            if not ipaddress.IPv4Address(host).is_loopback:
                return "error", "EHOSTUNREACH"
            self._socket = socket.create_connection((host, port), _CONNECT_TIMEOUT_S)
        except (OSError, ValueError):
            return "error", "ECONNRESET"  # lwIP's word for a refusal
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return "connected", True

    def _send(self, news: list[tuple[str, Any]]) -> None:
        while self._socket and self._unsent:
            count = self._socket.send(self._unsent)
            self._unsent = self._unsent[count:]
            news.append(("ack", count))

    def _receive(self, news: list[tuple[str, Any]]) -> None:
        while self._socket and self._room:
            data = self._socket.recv(self._room)
            self._room -= len(data)
            news.append(("data", base64.b64encode(data).decode()) if data else ("ended", True))
            if not data:
                news.append(("error", "ECONNRESET"))  # for a write; reads see the end first
                self._hang_up()

    def _hang_up(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = self._handshake = None


class NetworkPath:
    """All of a unit's connections, with the delays of Wi-Fi and broadband."""

    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self._connections: dict[int, _Connection] = {}
        self._abandoned: list[_Connection] = []
        self._news: list[News] = []
        self._joined = False
        self._up, self._down = _Wire(parameters.line_kbit_s), _Wire(parameters.line_kbit_s)
        self.power_save = True

    def hear(self, ms: float, number: int, what: str, value: Any) -> None:
        """Take what the unit did to one connection."""
        if what == "connect":
            self._connections[number] = _Connection(self._parameters.tcp_window_bytes)
        if connection := self._connections.get(number):
            connection.up += self._up.carry(ms + self._parameters.round_trip_ms / 2, what, value)

    def join(self, joined: bool) -> None:
        """Note that Wi-Fi is up or down. Servers learn of lost connections once it is back."""
        self._joined = joined
        if not joined:
            self._news += [(number, "error", "ECONNABORTED") for number in self._connections]
            self._abandoned += self._connections.values()
            self._connections = {}

    def reset(self) -> None:
        self.join(False)
        self._news, self.power_save = [], True

    def step(self, ms: float, internet: bool) -> list[News]:
        """Exchange data with the servers, and return what reaches the unit by `ms`."""
        news, self._news = self._news, []
        if not (self._joined and internet):
            return news
        while self._abandoned:
            self._abandoned.pop().close()
        due = ms + self._parameters.round_trip_ms / 2
        due += self._parameters.power_save_ms if self.power_save else 0
        for number, connection in list(self._connections.items()):
            answers = []
            while connection.up and connection.up[0][0] <= ms:
                answers += connection.arrive(*connection.up.popleft()[1:])
            for answer in answers + connection.carry():
                connection.down += self._down.carry(due, *answer)
            while connection.down and connection.down[0][0] <= ms:
                news.append((number, *connection.down.popleft()[1:]))
            if connection.closed:
                del self._connections[number]
        return news

    def close(self) -> None:
        for connection in [*self._abandoned, *self._connections.values()]:
            connection.close()
