"""A gateway in the same process, which speaks the real protocol and often fails on purpose."""

import binascii
import hashlib
import random

from companion import protocol
from companion.net.websocket import BINARY, PING, PONG, TEXT
from companion.system.native import micropython, ptr8
from companion.turn.tracing import RECORD_BYTES
from month import vendor, world

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_GUID = b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
_SOUND = bytes(1600)


@micropython.viper
def _unmask(frame: ptr8, count: int) -> int:
    """Unmask a WebSocket payload in place. Its first four bytes are the key."""
    for i in range(4, count):
        frame[i] ^= frame[i & 3]
    return count


class Gateway:
    def __init__(self) -> None:
        self.commits = self.replies_played = self.connections = 0
        self.orders_refused = self._last_refused = 0
        self.due: "list[tuple[int, int]]" = []  # when to answer which turn
        self._peer: "Any" = None
        self._heard = b""
        self._upgraded = False

    def accept(self, peer: "Any") -> None:
        self._peer, self._heard, self._upgraded = peer, b"", False

    def hang_up(self) -> None:
        self._peer.ended = True

    def send(self, kind: str, **fields: object) -> None:
        self.frame(TEXT, protocol.encode(kind, **fields).encode())

    def frame(self, kind: int, data: bytes) -> None:
        size = len(data)
        length = (size,) if size < 126 else (126, size >> 8, size & 0xFF)
        if self._upgraded and not self._peer.ended:
            self._peer.incoming.append(bytes((0x80 | kind,) + length) + data)

    def hear(self, data: bytes) -> None:
        data = self._heard + data
        if not self._upgraded and data.endswith(b"\r\n\r\n"):
            key = data.split(b"Key: ")[1].split(b"\r")[0]
            answer = binascii.b2a_base64(hashlib.sha1(key + _GUID).digest()).strip()
            self._peer.incoming.append(b"HTTP/1.1 101\r\nAccept: " + answer + b"\r\n\r\n")
            data, self._upgraded = b"", True
        while self._upgraded and len(data) >= 6:
            at, size = (4, data[2] << 8 | data[3]) if data[1] == 0xFE else (2, data[1] & 0x7F)
            if len(data) < at + 4 + size:
                break
            if data[0] & 0x0F == PING:
                self.frame(PONG, b"")
            elif data[0] & 0x0F == TEXT:
                text = bytearray(data[at : at + 4 + size])
                _unmask(text, len(text))
                self._take(protocol.decode(bytes(text[4:]), protocol.FROM_UNIT))
            data = data[at + 4 + size :]
        self._heard = data

    def answer(self) -> None:
        turn, luck = self.due.pop(0)[1], random.randrange(100)
        if luck < 3:
            self.send("no_reply", turn=turn)
        elif luck < 5:
            self.send("error", turn=turn, cause="soak")
        elif luck > 5:  # and at 5 it never answers
            frames = random.randint(1, 8)
            samples = frames * len(_SOUND)
            self.send("heard", turn=turn, text="I slept well, thank you")
            self.send("caption", turn=turn, text="That is good to hear.", start=0, samples=samples)
            for _ in range(frames):
                self.frame(BINARY, protocol.header(protocol.AUDIO, turn) + _SOUND)
            if luck > 6:  # and at 6 it never finishes
                self.send("end", turn=turn, samples=samples, goodbye=world.chance(25))

    def _take(self, message: "Any") -> None:
        kind = message["type"]
        if kind == "hello":
            self.connections += 1
            self.send("welcome", protocol=protocol.VERSION, time=vendor.time.time())
            self.send("daytime", begins=8 * 60, ends=21 * 60)
        elif kind in ("commit", "choice", "check_in", "help") and "turn" in message:
            self.commits += kind == "commit"
            self.due.append((world.now + random.randrange(300), message["turn"]))
        elif kind == "played":
            self.replies_played += 1
        elif kind == "trace":
            count = len(binascii.a2b_base64(message["records"])) // RECORD_BYTES
            self.send("trace_ack", boot=message["boot"], next=message["first"] + count)
        elif kind == "fetch":  # a release whose signature is nothing but zeros
            piece = (b"CRL1\0\0\x13\x88" + bytes(message["count"]))[: message["count"]]
            self.frame(BINARY, protocol.header(protocol.PIECE, message["request"]) + piece)
        elif kind == "order_status" and message["state"] == "failed":
            self.orders_refused += message["id"] != self._last_refused
            self._last_refused = message["id"]
        if kind == "help":
            self.send("help_ack", id=message["id"])
