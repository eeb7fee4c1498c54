"""`tls` as mbedTLS behaves. The host makes the real handshake, against the unit's clock."""

from virtual import clock, host, runtime
from virtual.host import parameters
from virtual.modules import time
from virtual.modules.socket import socket
from virtual.runtime import Any

PROTOCOL_TLS_CLIENT = 0
CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED = 0, 1, 2

_RECORD_BYTES = 4096
_HANDSHAKE_FAILED = -0x7780


class SSLContext:
    def __init__(self, protocol: int) -> None:
        self.verify_mode = CERT_REQUIRED
        self.authorities: "list[str]" = []

    def load_verify_locations(self, cadata: bytes) -> None:
        if not host.exchange({"is_certificate": host.pack(cadata)})[0]:
            raise ValueError("invalid cert")
        self.authorities.append(host.pack(cadata))

    def wrap_socket(
        self,
        sock: socket,
        *,
        server_side: bool = False,
        do_handshake_on_connect: bool = True,
        server_hostname: "str | None" = None,
    ) -> "SSLSocket":
        if self.verify_mode != CERT_REQUIRED:
            clock.violation("TLS was used without verifying the certificate")
        elif server_hostname is None:
            raise ValueError("CERT_REQUIRED requires server_hostname")
        secure = SSLSocket(sock, self, server_hostname)
        while do_handshake_on_connect and not secure.shake_hands():
            time.sleep_ms(1)
        return secure


def _answered(sock: socket) -> bool:
    return sock.handshake is not None


class SSLSocket:
    def __init__(self, sock: socket, context: SSLContext, name: "str | None") -> None:
        self._socket = sock
        self._request: "dict[str, Any] | None" = {
            "name": name,
            "authorities": context.authorities if context.verify_mode == CERT_REQUIRED else None,
        }
        self._secure = False
        self.setblocking = sock.setblocking
        self.close = sock.close

    @property
    def error(self) -> int:
        return self._socket.error

    def readable(self) -> bool:
        return self._socket.readable() if self._secure else self._can_shake()

    def writable(self) -> bool:
        return self._socket.writable() if self._secure else self._can_shake()

    def _can_shake(self) -> bool:
        return self._socket.connected if self._request else _answered(self._socket)

    def shake_hands(self) -> bool:
        """Advance the handshake, and return whether it is done. Its arithmetic holds the GIL."""
        if self._secure:
            return True
        sock = self._socket
        if self._request and sock.wait(socket.writable):
            self._request["time"] = time.time() + parameters.tls_clock_error_s
            clock.emit("socket", sock.number, "secure", self._request)
            self._request = None
        if self._request or not sock.wait(_answered):
            return False
        clock.spend_ms(parameters.tls_handshake_ms + sock.p384_checks * parameters.tls_p384_ms)
        if sock.handshake is False:
            raise runtime.os_error(_HANDSHAKE_FAILED)
        if sock.handshake is not True:
            raise ValueError(sock.handshake)
        self._secure = True
        return True

    def read(self, size: int = 4096) -> "bytes | None":
        with clock.inside:
            return self._socket.read(size) if self.shake_hands() else None

    def readinto(self, buffer: "Any", size: "int | None" = None) -> "int | None":
        with clock.inside:
            return self._socket.readinto(buffer, size) if self.shake_hands() else None

    def write(self, buffer: "Any", a: "int | None" = None, b: "int | None" = None) -> "int | None":
        """Write whole records, or nothing."""
        with clock.inside:
            sock = self._socket
            data = sock.offered(buffer, a, b)
            sent = 0
            while sent < len(data) and self.shake_hands() and sock.wait(socket.writable):
                record = data[sent : sent + _RECORD_BYTES]
                room = parameters.tcp_window_bytes - sock.unacked
                if sock.timeout_us == 0 and len(record) > room:
                    break
                sent += sock.transmit(record)
            return sock.accepted(data, sent)
