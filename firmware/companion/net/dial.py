"""One attempt to reach the gateway: clock, DNS, TCP, TLS and the WebSocket upgrade."""

import errno
import os
import select
import socket

import ntptime
import tls

from companion import english, protocol
from companion.net.background_call import BackgroundCall
from companion.settings import address
from companion.system import flash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from companion.net.clock import WallClock
    from companion.net.websocket import WebSocket

    Stage = tuple[int, str]  # how long it may take in ms, and what to say if it fails

CA_FOLDER = "ca"

_CLOCK = (25_000, english.NO_CLOCK)
_DNS = (25_000, english.GATEWAY_NOT_FOUND)
_TCP = (4000, english.GATEWAY_SILENT)
_UPGRADE = (15_000, english.GATEWAY_SILENT)

# What mbedTLS says of a certificate that it refuses
_WRONG_HOST, _UNKNOWN_CA = "does not match", "not correctly signed"  # for staff


class DialError(Exception):
    """A failure that an immediate retry will not mend. Its text is for the screen."""


class Dialler:
    def __init__(self, url: str, token: str, clock: "WallClock") -> None:
        self._secure, self._host, self._port, prefix = address(url)
        self._path, self._token, self._clock = prefix + protocol.PATH, token, clock
        self._dns = BackgroundCall(lambda: socket.getaddrinfo(self._host, self._port)[0][-1])
        self._ntp = BackgroundCall(ntptime.time)
        self._context: tls.SSLContext | None = None
        self._streams: list[Any] = []
        self._clock_is_suspect = False

    def dial(self, websocket: "WebSocket") -> "Iterator[Stage]":
        """Connect, and yield the current stage whenever it would have to wait."""
        if self._secure and (self._clock_is_suspect or self._clock.now() is None):
            yield from self._set_clock()
        # A known address is used while the name is looked up again, in case DNS is dead.
        self._dns.start()
        while self._dns.busy and not self._dns.result:
            yield _DNS
        yield _DNS
        if not self._dns.result:
            raise OSError(errno.ENOENT)
        try:
            yield from self._shake_hands(websocket)
        except ValueError as error:
            if "expired" not in str(error) or self._clock.checks_run_fast:
                raise self._refusal(str(error))
            self.hang_up()
            self._clock.checks_run_fast = True
            try:
                yield from self._shake_hands(websocket)
            except ValueError as second_error:
                raise self._refusal(str(second_error))

    def hang_up(self) -> None:
        self._clock.put_back(False)
        while self._streams:
            try:
                self._streams.pop().close()
            except OSError:
                pass

    def _set_clock(self) -> "Iterator[Stage]":
        self._ntp.result = None
        self._ntp.start()
        yield _CLOCK
        while self._ntp.busy:
            yield _CLOCK
        if self._ntp.result:
            self._clock.set(self._ntp.result)
        self._clock_is_suspect = False
        if self._clock.now() is None:
            raise OSError(errno.ETIMEDOUT)

    def _shake_hands(self, websocket: "WebSocket") -> "Iterator[Stage]":
        yield _TCP
        stream: Any = socket.socket()
        self._streams.append(stream)
        stream.setblocking(False)
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            stream.connect(self._dns.result)
        except OSError as error:
            if error.errno != errno.EINPROGRESS:
                raise
        poller = select.poll()
        poller.register(stream, select.POLLOUT)
        while not poller.poll(0):
            yield _TCP
        if self._secure:
            context = self._trusting_context()
            self._clock.put_back(self._clock.checks_run_fast)
            stream = context.wrap_socket(
                stream, server_hostname=self._host, do_handshake_on_connect=False
            )
            self._streams.append(stream)
        websocket.open(stream, "%s:%d" % (self._host, self._port), self._path, self._token)
        while not websocket.upgraded():  # the TLS handshake runs inside its first writes
            yield _UPGRADE
        self._clock.put_back(False)

    def _trusting_context(self) -> "tls.SSLContext":
        if not self._context:
            context = tls.SSLContext(tls.PROTOCOL_TLS_CLIENT)
            context.verify_mode = tls.CERT_REQUIRED  # type: ignore[attr-defined]
            try:
                for name in os.listdir(CA_FOLDER):
                    context.load_verify_locations(flash.read(CA_FOLDER + "/" + name, 8192))
            except (OSError, ValueError):
                raise DialError(english.NO_CA)
            self._context = context
        return self._context

    def _refusal(self, cause: str) -> DialError:
        # A refused certificate proves nothing about the board, so the next is tried afresh.
        put_back, self._clock.checks_run_fast = self._clock.checks_run_fast, False
        if _WRONG_HOST in cause:
            return DialError(english.CERTIFICATE_OF_ANOTHER_HOST)
        if _UNKNOWN_CA in cause:
            return DialError(english.CERTIFICATE_OF_UNKNOWN_CA)
        if "expired" not in cause and "future" not in cause:
            return DialError(english.CERTIFICATE_REFUSED)
        # With the clock put back, "future" is what a sound board says of an expired one.
        self._clock_is_suspect = True
        if put_back:
            return DialError(english.CERTIFICATE_EXPIRED)
        return DialError(english.CERTIFICATE_NOT_YET_VALID)
