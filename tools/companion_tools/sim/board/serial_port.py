"""The virtual unit's USB serial port, as a TCP port on loopback for mpremote."""

import contextlib
import socket
import zlib

from companion_tools.errors import UserError
from companion_tools.sim.board.unit import Moment, VirtualUnit

_MAX_UNREAD_BYTES = 1 << 20  # beyond this, output that the client does not read is lost


class SerialPort:
    """A serial port that serves one client at a time, as a real one does."""

    def __init__(self, port: int = 0) -> None:
        self._listener = socket.socket()
        self._listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            self._listener.bind(("127.0.0.1", port))
        except OSError as error:
            self._listener.close()
            raise UserError(f"cannot listen on port {port}: {error.strerror}") from error
        self._listener.setblocking(False)
        port = self._listener.getsockname()[1]
        self.url = f"socket://127.0.0.1:{port}"
        # Units that run at once differ, and one that starts again on its port is the same unit.
        self.unit_id = f"02{zlib.crc32(socket.gethostname().encode()) >> 8:06x}{port:04x}"
        self._client: socket.socket | None = None
        self._unsent = b""

    def attach(self, unit: VirtualUnit) -> None:
        """Connect a unit and start listening, so that an open port means a ready unit."""
        self._listener.listen()
        unit.follow(lambda moment: self._relay(unit, moment))

    def close(self) -> None:
        self._hang_up()
        self._listener.close()

    def _relay(self, unit: VirtualUnit, moment: Moment) -> None:
        if self._client:
            self._unsent = (self._unsent + moment.printed)[:_MAX_UNREAD_BYTES]
        try:
            if self._client is None:
                self._client, _ = self._listener.accept()
                self._client.setblocking(False)
                self._client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with contextlib.suppress(BlockingIOError):
                if self._unsent:
                    self._unsent = self._unsent[self._client.send(self._unsent) :]
            if hasattr(socket, "TCP_QUICKACK"):  # or each of mpremote's commands waits 40 ms
                self._client.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
            if typed := self._client.recv(1 << 16):
                unit.type(typed)
            else:
                self._hang_up()
        except BlockingIOError:
            pass
        except ConnectionError:
            self._hang_up()

    def _hang_up(self) -> None:
        if self._client:
            self._client.close()
        self._client, self._unsent = None, b""
