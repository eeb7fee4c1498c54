"""The access point, with its sockets for DNS and HTTP. No call here waits."""

import errno
import socket

import network
from companion.system.ticks import elapsed
from companion.wifi_setup import dns, http

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Serve = Callable[[http.Request, str], bytes]  # the answer to a request from a phone's address

# Some Androids open no page from a private address, and homes use the vendor's 192.168.4.1.
# This range is set aside for examples, so no network has it.
ADDRESS = "192.0.2.1"
MAX_PHONES = 2
MAX_CLIENTS = 4  # lwIP has ten sockets, and the link and NTP need theirs
CLIENT_MS = 10_000

_PHONES = "192.0.2."  # lwIP takes a packet for this address from the home's network too
_EVERY_MS = 25  # asking a socket that has nothing leaves an exception as garbage
_MAX_QUERIES = 6  # in a pass, which is as many as lwIP holds
_READ_BYTES = 1440


def switch_off() -> None:
    point = network.WLAN(network.AP_IF)
    if point.active():
        point.active(False)


class HotspotServer:
    def __init__(self, serve: "Serve") -> None:
        self._serve = serve
        self._point = network.WLAN(network.AP_IF)
        self._dns: socket.socket | None = None
        self._listener: socket.socket | None = None
        self._clients: list[_Client] = []
        self._polled_at = 0

    def start(self, name: str, password: str) -> None:
        """Open the hotspot. It takes a password only once on, so nothing listens until then."""
        point = self._point
        point.active(True)
        point.config(ssid=name, key=password, security=point.SEC_WPA2, max_clients=MAX_PHONES)
        point.ifconfig((ADDRESS, "255.255.255.0", ADDRESS, ADDRESS))
        self._dns = _bound(socket.SOCK_DGRAM, 53)
        self._listener = _bound(socket.SOCK_STREAM, 80)
        self._listener.listen(MAX_CLIENTS)

    def stop(self) -> None:
        for one in [client.socket for client in self._clients] + [self._dns, self._listener]:
            if one:
                one.close()
        self._clients, self._dns, self._listener = [], None, None
        switch_off()

    def has_a_phone(self) -> bool:
        return self._listener is not None and self._point.isconnected()

    def poll(self, now: int) -> None:
        if not self._listener or elapsed(now, self._polled_at) < _EVERY_MS:
            return
        self._polled_at = now
        try:
            self._answer_queries()
        except OSError:  # there are no more, or the phone has gone
            pass
        try:
            self._accept(self._listener, now)
        except OSError:
            pass
        for client in list(self._clients):
            if elapsed(now, client.since) >= CLIENT_MS or not client.advance(self._serve):
                self._hang_up(client)

    def _answer_queries(self) -> None:
        self._dns = self._dns or _bound(socket.SOCK_DGRAM, 53)
        for _ in range(_MAX_QUERIES):
            query, source = self._dns.recvfrom(dns.MAX_BYTES)
            if not query:  # MicroPython takes it for the end, and that socket never reads again
                self._dns.close()
                self._dns = None
                return
            answer = dns.answer(query, ADDRESS)
            if answer and source[0].startswith(_PHONES):
                self._dns.sendto(answer, source)

    def _accept(self, listener: socket.socket, now: int) -> None:
        """Take a connection. Browsers open some that they never use, so the oldest makes way."""
        accepted, source = listener.accept()
        if not source[0].startswith(_PHONES):
            accepted.close()
            return
        self._clients.append(_Client(accepted, source[0], now))
        if len(self._clients) > MAX_CLIENTS:
            self._hang_up(self._clients[0])

    def _hang_up(self, client: "_Client") -> None:
        self._clients.remove(client)
        client.socket.close()


class _Client:
    def __init__(self, accepted: socket.socket, address: str, now: int) -> None:
        accepted.setblocking(False)
        self.socket, self._address, self.since = accepted, address, now
        self._received = b""
        self._unsent: bytes | None = None

    def advance(self, serve: "Serve") -> bool:
        """Read and answer, and return False once done. Unread bytes would lose the answer."""
        try:
            data = self._read()
            if self._unsent is None and data:
                self._received += data
                self._unsent = self._answer(serve)
            if self._unsent:
                self._unsent = self._unsent[self.socket.write(self._unsent) or 0 :]
                return True
            return bool(data) or (data is None and self._unsent is None)
        except OSError:
            return False

    def _read(self) -> "bytes | None":
        try:
            return self.socket.recv(_READ_BYTES)
        except OSError as error:
            if error.errno != errno.EAGAIN:
                raise
        return None

    def _answer(self, serve: "Serve") -> "bytes | None":
        try:
            request = http.parse(self._received)
            return serve(request, self._address) if request else None
        except http.HttpError as error:
            return http.response(error.args[0])


def _bound(kind: int, port: int) -> socket.socket:
    made = socket.socket(socket.AF_INET, kind)
    try:
        made.setblocking(False)
        made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        made.bind((ADDRESS, port))
    except OSError:
        made.close()
        raise
    return made
