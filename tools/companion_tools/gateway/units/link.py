"""One unit's WebSocket: checked messages in, and messages out without waiting."""

# All text in this file is for staff.

import asyncio
import json
import time
from contextlib import suppress
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect

from companion import protocol
from companion.protocol import ProtocolError
from companion_tools import metrics
from companion_tools.gateway.limits import Limits
from companion_tools.logs import log
from companion_tools.plain_text import printable
from companion_tools.tasks import spawn

Message = dict[str, Any]

MAX_UNSENT = 2000
CLOSE_S = 2
# These only touch memory. Any other message reaches a provider or the database, and counts more.
CHEAP = {"audio", "talk_audio", "progress", "played", "resume", "cancel", "unknown"}
COSTLY = 20
_SOUND = {protocol.AUDIO: "audio", protocol.TALK_AUDIO: "talk_audio"}


class LinkClosedError(Exception):
    """The unit has gone, or has been sent away."""


class UnitLink:
    def __init__(self, socket: WebSocket, limits: Limits) -> None:
        self._socket = socket
        self.gateway = own_address(socket)
        self._limits = limits
        self._allowance = limits.message_burst
        self._counted_at = time.monotonic()
        self._unsent: asyncio.Queue[str | bytes | tuple[int, str]] = asyncio.Queue()
        self._closing = False
        self._writer = spawn(self._write())

    async def receive(self) -> Message:
        """Return the next message. Sound is `audio` or `talk_audio`, with `turn` and `codes`."""
        frame = await self._socket.receive()
        if frame["type"] == "websocket.disconnect" or self._closing:
            raise LinkClosedError
        if frame.get("text") is not None:
            message = _control(frame["text"])
        else:
            message = _binary(frame["bytes"])
        message = message or {"type": "unknown"}
        self._count(1 if message["type"] in CHEAP else COSTLY)
        return message

    def send(self, kind: str, **fields: object) -> None:
        self._queue(protocol.encode(kind, **fields))

    def send_audio(self, turn: int, codes: bytes) -> None:
        self._queue(protocol.header(protocol.AUDIO, turn) + codes)

    def send_unescaped(self, kind: str, **fields: object) -> None:
        """Send text as plain UTF-8, since MicroPython does not join an emoji's two escapes."""
        self._queue(json.dumps({"type": kind, **fields}, ensure_ascii=False))

    def send_piece(self, request: int, piece: bytes) -> None:
        self._queue(protocol.header(protocol.PIECE, request) + piece)

    def close(self, code: int, reason: str) -> None:
        if not self._closing:
            self._closing = True
            self._unsent.put_nowait((code, reason))
            metrics.REFUSALS.labels(code).inc()
            log.info("connection_closed", code=code, reason=reason)

    async def release(self) -> None:
        """Give a close frame time to leave, then stop writing."""
        if self._closing:
            await asyncio.wait([self._writer], timeout=CLOSE_S)
        self._closing = True
        self._writer.cancel()

    def _count(self, cost: int) -> None:
        """Charge a message to the unit's rate limit."""
        now = time.monotonic()
        earned = (now - self._counted_at) * self._limits.messages_a_second
        self._allowance = min(self._allowance + earned, self._limits.message_burst) - cost
        self._counted_at = now
        if self._allowance < 0:
            raise ProtocolError("too many messages")

    def _queue(self, frame: str | bytes) -> None:
        if self._unsent.qsize() >= MAX_UNSENT:
            self.close(protocol.MALFORMED, "the unit does not read its messages")
        if not self._closing:
            self._unsent.put_nowait(frame)

    async def _write(self) -> None:
        # The server raises RuntimeError once it has closed the socket itself.
        with suppress(WebSocketDisconnect, RuntimeError):
            while not isinstance(frame := await self._unsent.get(), tuple):
                if isinstance(frame, str):
                    await self._socket.send_text(frame)
                else:
                    await self._socket.send_bytes(frame)
            await self._socket.close(*frame)


def own_address(socket: WebSocket) -> str | None:
    """Return where other gateways reach this one: as this unit or its proxy did, unless set."""
    host, port = socket.scope.get("server") or ("", None)
    scheme, host = "wss" if socket.app.state.tls else "ws", f"[{host}]" if ":" in host else host
    return socket.app.state.peer_url or (port and f"{scheme}://{host}:{port}")


def _control(text: str) -> Message | None:
    message: Message | None = protocol.decode(text.encode(), protocol.FROM_UNIT)
    if message is None:
        return None
    # `decode` checks only required fields, and these two can be optional.
    for name, limit in ("turn", protocol.MAX_TURN), ("at", 0xFFFFFFFF):
        value = message.get(name)
        if value is not None and not (type(value) is int and 0 <= value <= limit):
            raise ProtocolError(f"{message['type']} has no valid {name}")
    return {name: printable(v) if isinstance(v, str) else v for name, v in message.items()}


def _binary(frame: bytes) -> Message | None:
    if len(frame) > protocol.MAX_MESSAGE_BYTES:
        raise ProtocolError(f"message is over {protocol.MAX_MESSAGE_BYTES} bytes")
    if len(frame) < protocol.HEADER_BYTES:
        raise ProtocolError("binary message has no header")
    if frame[0] not in _SOUND:
        return None
    codes = frame[protocol.HEADER_BYTES :]
    return {"type": _SOUND[frame[0]], "turn": protocol.header_id(frame), "codes": codes}
