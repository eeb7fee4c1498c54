"""A WebSocket client (RFC 6455) on a non-blocking stream, with fixed buffers.

Audio passes through without allocating. Beyond its buffers it raises, rather than lose a frame.
"""

import binascii
import hashlib
import os
import random

from companion import VERSION
from companion.protocol import MAX_MESSAGE_BYTES
from companion.system.native import copy, micropython, ptr8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CONTINUATION = 0
TEXT = 1
BINARY = 2
CLOSE = 8
PING = 9
PONG = 10

# Close codes
_GOING_AWAY = 1001
_PROTOCOL_ERROR = 1002
_TOO_BIG = 1009

SEND_BYTES = 16_000  # room for the longest message, and for control frames behind it
_WRITE_BYTES = 1400  # one TCP segment, and so a small TLS record
_MAX_RESPONSE_BYTES = 2048
_GUID = b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11"


class WebSocketError(Exception):
    """The connection cannot go on."""


@micropython.viper
def _mask(target: ptr8, at: int, source: ptr8, count: int) -> int:
    """Copy under the key, which is the four bytes before `at`."""
    for i in range(count):
        target[at + i] = source[i] ^ target[at - 4 + (i & 3)]
    return at + count


class WebSocket:
    def __init__(self) -> None:
        self.message = bytearray(MAX_MESSAGE_BYTES)
        self.length = 0
        self.frames = 0  # received, of any kind: a sign of life
        self.pongs = 0
        self.code = 0  # the close code or HTTP status with which the gateway ended the connection
        self._control = bytearray(125)
        self._head = bytearray(10)
        self._scratch = bytearray(1024)
        self._out = bytearray(SEND_BYTES)

    def open(self, stream: "Any", host: str, path: str, token: str) -> None:
        """Begin the upgrade on a connected stream. Then call `upgraded` until it is True."""
        self._stream = stream
        self._sent = self._retry = self._have = self._kind = self._filled = 0
        self._size = -1  # of the frame's payload, once its head is complete
        self._close_code = _GOING_AWAY
        key = binascii.b2a_base64(os.urandom(16)).strip()
        self._accept = binascii.b2a_base64(hashlib.sha1(key + _GUID).digest()).strip()
        self._response = b""
        request = (
            "GET %s HTTP/1.1\r\nHost: %s\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            "Sec-WebSocket-Key: %s\r\nSec-WebSocket-Version: 13\r\nAuthorization: Bearer %s\r\n"
            "User-Agent: companion/%s\r\n\r\n"
        ) % (path, host, key.decode(), token, VERSION)
        self._end = copy(self._out, 0, bytearray(request.encode()), 0, len(request))

    def upgraded(self) -> bool:
        self.flush()
        while not self._response.endswith(b"\r\n\r\n"):
            # Byte by byte, so as not to read into the first frame.
            if self.unsent() or not self._read(1):
                return False
            self._response += self._scratch[:1]
            if len(self._response) > _MAX_RESPONSE_BYTES:
                raise WebSocketError("the answer's header is too long")
        status = self._response[9:12]
        if status != b"101":
            self.code = int(status) if status.isdigit() else 0
            raise WebSocketError("the upgrade was refused")
        if self._accept not in self._response:
            raise WebSocketError("the upgrade was answered with the wrong key")
        return True

    def unsent(self) -> int:
        return self._end - self._sent

    def send(self, kind: int, payload: bytearray, count: int) -> None:
        out = self._out
        if self._end + count + 8 > SEND_BYTES:
            self._end, self._sent = copy(out, 0, out, self._sent, self.unsent()), 0
        if self._end + count + 8 > SEND_BYTES:
            raise WebSocketError("the link is too slow")
        at = self._end
        out[at] = 0x80 | kind
        out[at + 1] = 0x80 | min(count, 126)
        if count >= 126:
            out[at + 2], out[at + 3] = count >> 8, count & 0xFF
            at += 2
        for i in range(4):
            out[at + 2 + i] = random.getrandbits(8)
        self._end = _mask(out, at + 6, payload, count)

    def flush(self) -> None:
        while self._sent < self._end:
            # After a blocked or short write, TLS must be offered exactly the rest and no more.
            count = self._retry or min(self.unsent(), _WRITE_BYTES)
            written = self._stream.write(self._out, self._sent, count) or 0
            self._sent += written
            self._retry = count - written
            if self._retry:
                return
        self._sent = self._end = 0

    def close(self) -> None:
        """Send a Close, or answer one, if the stream takes it at once. The caller hangs up."""
        code = self._close_code
        try:
            self.send(CLOSE, bytearray((code >> 8, code & 0xFF)), 2 if code else 0)
            self.flush()
        except (OSError, MemoryError, WebSocketError):
            pass

    def receive(self) -> int:
        """Return TEXT or BINARY when `message[:length]` is whole, and 0 until then."""
        for _ in range(8):  # a flood of small frames must not hold up the loop
            if not self._read_frame():
                break
            if kind := self._take_frame():
                return kind
        return 0

    def _take_frame(self) -> int:
        """Act on the frame that has been read, and return the kind of any message that it ends."""
        self.frames = self.frames % 0xFFFF + 1
        final, kind, size = self._head[0] & 0x80, self._head[0] & 0x0F, self._size
        self._size, self._have = -1, 0
        if kind == PING:
            self.send(PONG, self._control, size)
        elif kind == CLOSE:
            code = self._control[0] << 8 | self._control[1] if size >= 2 else 0
            self.code = self._close_code = code
            raise WebSocketError("the gateway closed the link")
        elif kind == PONG:
            self.pongs = self.pongs % 0xFFFF + 1
        else:
            self._kind = kind or self._kind
            self._filled += size
            if final:
                kind, self.length = self._kind, self._filled
                self._kind = self._filled = 0
                return kind
        return 0

    def _read_frame(self) -> bool:
        head = self._head
        if self._size < 0:
            if not self._fill(head, 0, 2):
                return False
            short = head[1] & 0x7F
            if short == 127:  # only for more than 65,535 bytes
                raise self._refusal("a message is too long", _TOO_BIG)
            if short == 126 and not self._fill(head, 0, 4):
                return False
            self._size, self._have = head[2] << 8 | head[3] if short == 126 else short, 0
            self._check_head()
        if head[0] & 0x08:
            return self._fill(self._control, 0, self._size)
        return self._fill(self.message, self._filled, self._size)

    def _check_head(self) -> None:
        first, kind = self._head[0], self._head[0] & 0x0F
        if kind >= CLOSE:
            valid = kind <= PONG and first & 0x80 and self._size <= 125
        else:
            valid = kind <= BINARY and (kind == _CONTINUATION) == (self._kind != 0)
            if self._filled + self._size > MAX_MESSAGE_BYTES:
                raise self._refusal("a message is too long", _TOO_BIG)
        if not valid or first & 0x70 or self._head[1] & 0x80:
            raise self._refusal("a frame is malformed", _PROTOCOL_ERROR)

    def _refusal(self, cause: str, close_code: int) -> WebSocketError:
        self._close_code = close_code
        return WebSocketError(cause)

    def _fill(self, target: bytearray, at: int, count: int) -> bool:
        while self._have < count:
            got = self._read(count - self._have)
            if not got:
                return False
            copy(target, at + self._have, self._scratch, 0, got)
            self._have += got
        return True

    def _read(self, most: int) -> int:
        """Read into the scratch buffer: readinto() has no offset, and a slice would allocate."""
        got: int | None = self._stream.readinto(self._scratch, min(most, len(self._scratch)))
        if got == 0:
            raise WebSocketError("the gateway hung up")
        return got or 0
