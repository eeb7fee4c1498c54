"""Carries traffic between the unit's hotspot and the phones on it, with no real socket."""

import base64
from collections import deque
from dataclasses import dataclass
from typing import Any

from companion_tools.sim.board.record import ReportRow

_SEGMENT_BYTES = 1440


@dataclass
class PhoneRequest:
    """One connection, or one datagram and its answer."""

    phone: str
    unsent: bytes  # a segment of it leaves at each step
    answer: bytes = b""
    over: bool = False
    broken: bool = False  # refused, reset, or cut by the phone's being dropped


class Hotspot:
    """The unit's hotspot as phones see it."""

    def __init__(self) -> None:
        self.name: str | None = None  # while it is open
        self.address = ""  # its own, which is also what DHCP offers for DNS
        self.phones: dict[str, str] = {}  # the address of each that has joined
        self.radio: deque[ReportRow] = deque(maxlen=1000)  # the station's scans and attempts
        self._exchanges: dict[int, PhoneRequest] = {}
        self._news: list[tuple[int, str, Any]] = []
        self._number = 0

    def change(self, state: tuple[str, str, dict[str, str]] | None) -> None:
        """Take the hotspot's new state, and cut the connections of phones that have left."""
        self.name, self.address, self.phones = state or (None, "", {})
        for number, exchange in list(self._exchanges.items()):
            if exchange.phone not in self.phones:
                self.hear(number, "reset", None)

    def begin(self, phone: str, port: int, data: bytes, udp: bool) -> PhoneRequest:
        """Open a phone's connection to a port of the unit's, or send it a datagram."""
        if phone not in self.phones:
            return PhoneRequest(phone, b"", over=True, broken=True)
        self._number -= 1
        exchange = self._exchanges[self._number] = PhoneRequest(phone, b"" if udp else data)
        ends = (self.phones[phone], -self._number), (self.address, port)
        what, first = ("datagram", data) if udp else ("call", b"")
        self._news.append((self._number, what, (*ends, base64.b64encode(first).decode())))
        return exchange

    def hear(self, number: int, what: str, value: Any) -> None:
        """Apply what the unit did to one connection."""
        if (exchange := self._exchanges.get(number)) is None:
            return
        if what in ("write", "datagram"):
            data = base64.b64decode(value)
            exchange.answer += data
            self._news.append((number, "ack", len(data)))
        if what in ("close", "reset", "datagram"):
            exchange.over, exchange.broken = True, what == "reset"
            del self._exchanges[number]

    def step(self) -> list[tuple[int, str, Any]]:
        """Return what reaches the unit's sockets in this step."""
        news, self._news = self._news, []
        for number, exchange in self._exchanges.items():
            if segment := exchange.unsent[:_SEGMENT_BYTES]:
                exchange.unsent = exchange.unsent[_SEGMENT_BYTES:]
                news.append((number, "data", base64.b64encode(segment).decode()))
        return news
