"""A phone beside a virtual unit, and a loopback port through which a browser can be its screen."""

import contextlib
import itertools
import threading
from collections.abc import Iterator
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from companion_tools.sim.board.unit import NeverHappenedError, VirtualUnit

JOIN_MS = 15_000  # long enough for a scan and an attempt of the unit's to end
_MAX_BODY_BYTES = 1 << 16
_NOT_JOINED = (
    b"HTTP/1.0 503 No hotspot\r\nContent-Type: text/html\r\n\r\n"
    b"<!doctype html><html lang=en><meta name=viewport content='width=device-width'>"
    b"<meta http-equiv=refresh content='3;url=/'><title>No hotspot</title>"
    b"<p style='font:1.1rem system-ui'>This phone is not on the unit's hotspot."
)

_numbers = itertools.count(1)


class Phone:
    """A phone that joins the unit's hotspot, and joins it again after being dropped."""

    def __init__(self, unit: VirtualUnit) -> None:
        self._unit, self._name = unit, f"phone {next(_numbers)}"
        self._remembered: str | None = None

    @property
    def joined(self) -> bool:
        return self._name in self._unit.hotspot.phones

    def join(self, name: str, password: str) -> bool:
        """Join a hotspot. Return False, after `JOIN_MS` at most, if none takes that password."""
        self.leave()
        self._remembered = name
        self._unit.ask_to_join(self._name, (name, password))
        if not self._come_back():
            self.leave()
        return self.joined

    def leave(self) -> None:
        self._remembered = None
        self._unit.ask_to_join(self._name, None)
        self._unit.wait_until(lambda: not self.joined, what="the phone to leave")

    def ask(self, request: bytes, port: int = 80, udp: bool = False) -> bytes | None:
        """Send a request, and return the unit's whole answer, or None if none came."""
        if not self._come_back():
            return None
        exchange = self._unit.send_from(self._name, port, request, udp)
        with contextlib.suppress(NeverHappenedError):
            self._unit.wait_until(lambda: exchange.over, 1000 if udp else JOIN_MS)
        return exchange.answer if exchange.over and not exchange.broken else None

    @contextlib.contextmanager
    def browsing(self) -> Iterator[str]:
        """Yield a URL on loopback that shows the unit's page, and is also an HTTP proxy."""
        with _Server(self, self._unit) as server:
            threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}"
            finally:
                server.shutdown()
                with server.relaying:  # a late request would start a unit that has been closed
                    server.closed = True

    def _come_back(self) -> bool:
        hotspot = self._unit.hotspot
        with contextlib.suppress(NeverHappenedError):
            self._unit.wait_until(
                lambda: self.joined or not hotspot.name or hotspot.name != self._remembered, JOIN_MS
            )
        return self.joined


class _Server(ThreadingHTTPServer):
    def __init__(self, phone: Phone, unit: VirtualUnit) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.phone, self.unit = phone, unit
        self.relaying, self.closed = threading.Lock(), False


class _Relay(BaseHTTPRequestHandler):
    """Passes each request to the virtual unit, whatever site it names."""

    server: _Server
    timeout = 30

    def do_GET(self) -> None:
        port, length = self.server.server_port, self.headers.get("Content-Length", "0")
        if not length.isdecimal() or int(length) > _MAX_BODY_BYTES:
            self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
            return
        if self.headers["Host"] in (f"127.0.0.1:{port}", f"localhost:{port}"):
            self.headers.replace_header("Host", self.server.unit.hotspot.address)
            del self.headers["Cookie"]  # those of other programs on loopback
        path = urlsplit(self.path)._replace(scheme="", netloc="").geturl()
        head = [f"{self.command} {path} HTTP/1.1", *map(": ".join, self.headers.items()), "", ""]
        request = "\r\n".join(head).encode("latin-1") + self.rfile.read(int(length))
        with self.server.relaying:
            answer = None if self.server.closed else self.server.phone.ask(request)
        with contextlib.suppress(ConnectionError):  # the browser has moved on
            self.wfile.write(answer or _NOT_JOINED)

    do_POST = do_GET  # noqa: N815

    def log_message(self, format: str, *args: object) -> None:
        pass
