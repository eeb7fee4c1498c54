"""A unit's side of the wire with no firmware behind it, for tests and benchmarks."""

import asyncio
import ssl
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from websockets.asyncio.client import ClientConnection, connect

from companion import protocol
from companion_tools.gateway.units.link import Message

FRAME_BYTES = 1600
PATIENCE_S = 30


@dataclass
class HeardReply:
    """What the gateway sent for one turn."""

    heard: str | None = None
    captions: list[Message] = field(default_factory=list)
    audio: bytearray = field(default_factory=bytearray)
    first_audio_at: float | None = None
    last: Message = field(default_factory=dict)  # `end`, `no_reply` or `error`

    @property
    def said(self) -> str:
        return " ".join(caption["text"] for caption in self.captions)


class ScriptedUnit:
    def __init__(self, socket: ClientConnection) -> None:
        self.socket = socket
        self.turn = 0
        self.received: list[Message] = []  # every control message that has been read

    @classmethod
    async def connect(
        cls,
        url: str,
        unit: str,
        token: str,
        buffer_samples: int = 4 * protocol.RATE,
        tls: ssl.SSLContext | None = None,
        **more: object,
    ) -> "ScriptedUnit":
        """Say hello and wait for the welcome. A refusal raises `ConnectionClosed`."""
        self = cls(await open_socket(url, token, tls))
        versions = {"protocol": protocol.VERSION, "version": "scripted"}
        await self.send("hello", unit=unit, buffer_samples=buffer_samples, **versions, **more)
        await self.expect("welcome")
        return self

    async def send(self, kind: str, **fields: object) -> None:
        await self.socket.send(protocol.encode(kind, **fields))

    async def send_audio(self, codes: bytes) -> None:
        header = protocol.header(protocol.AUDIO, self.turn)
        for start in range(0, len(codes), FRAME_BYTES):
            await self.socket.send(header + codes[start : start + FRAME_BYTES])

    def next_turn(self) -> int:
        self.turn = (self.turn + 1) & protocol.MAX_TURN
        return self.turn

    async def receive(self, patience_s: float | None = PATIENCE_S) -> Message:
        """Return the next message, checked as a unit would. Audio comes as type `audio`."""
        async with asyncio.timeout(patience_s):
            frame = await self.socket.recv()
        if isinstance(frame, bytes):
            codes = frame[protocol.HEADER_BYTES :]
            return {"type": "audio", "turn": protocol.header_id(frame), "codes": codes}
        message: Message | None = protocol.decode(frame, protocol.FROM_GATEWAY)
        if message is None:
            raise protocol.ProtocolError(f"the gateway sent an unknown message: {frame}")
        self.received.append(message)
        return message

    async def expect(self, kind: str, where: Callable[[Message], object] = bool) -> Message:
        """Read up to the next message of this kind, and return it."""
        while True:
            message = await self.receive()
            if message["type"] == kind and where(message):
                return message

    async def answer(self, *, play: bool = True) -> HeardReply:
        """Read this turn's reply. With `play`, report each frame as heard once it has arrived."""
        answer = HeardReply()
        while not answer.last:
            message = await self.receive()
            if message.get("turn") != self.turn:
                continue
            match message["type"]:
                case "heard":
                    answer.heard = message["text"]
                case "caption":
                    answer.captions.append(message)
                case "audio":
                    answer.first_audio_at = answer.first_audio_at or time.monotonic()
                    answer.audio += message["codes"]
                    if play:
                        await self.send("progress", turn=self.turn, samples=len(answer.audio))
                case "end" | "no_reply" | "error":
                    answer.last = message
        if play and answer.audio:
            await self.send("played", turn=self.turn, samples=len(answer.audio))
        return answer


async def open_socket(url: str, token: str, tls: ssl.SSLContext | None = None) -> ClientConnection:
    return await connect(
        url + protocol.PATH,
        additional_headers={"Authorization": f"Bearer {token}"},
        ssl=tls,
        proxy=None,
        max_size=protocol.MAX_MESSAGE_BYTES,
        max_queue=None,
        open_timeout=PATIENCE_S,
    )
