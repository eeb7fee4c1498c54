"""A unit in the fleet benchmark, which sends what the firmware sends, and as often."""

import asyncio
import base64
import random
import time
from dataclasses import dataclass, field
from itertools import cycle

from websockets.exceptions import ConnectionClosed
from websockets.frames import Frame, Opcode

from companion import protocol
from companion.protocol import RATE
from companion.settings import DEFAULTS
from companion.turn.tracing import Trace
from companion_tools.language.en.day_lines import OK
from lab.bench._fixed_delay import STAGE_S
from lab.scripted_unit import HeardReply, ScriptedUnit

TURNS = 4  # of a conversation
UTTERANCE_S = 1.5, 2.5  # varied, or units that one pause has held up would stay in step
FRAME_S, PING_S, STATUS_S = 0.04, 5, 30
RECORDS = 20  # of trace, for a turn
PHRASES = {"name": ["Hello Robin"], "cry": ["Help me"]}


@dataclass
class Tally:
    """What all the units have seen. Times are in seconds."""

    delays: list[float] = field(default_factory=list)
    lags: list[float] = field(default_factory=list)  # of the benchmark's own timers
    candidates: list[float] = field(default_factory=list)  # the wait for each verdict
    reminded: list[str] = field(default_factory=list)
    turns: int = 0
    records: int = 0
    refusals: int = 0


class FleetUnit:
    def __init__(self, name: str, urls: list[str], tally: Tally) -> None:
        """Make a unit whose token is its name. With several `urls` it moves after each talk."""
        self._urls, self._moves = cycle(random.sample(urls, len(urls))), len(urls) > 1
        self.name, self._tally, self._trace = name, tally, Trace()
        self._began, self._conversations = time.monotonic(), 0

    async def join(self) -> None:
        """Connect, trying again while the gateway is busy, and wait for the first screen."""
        url = next(self._urls)
        while True:
            try:
                self._unit = await ScriptedUnit.connect(url, self.name, self.name)
                break
            except ConnectionClosed as closing:
                if not closing.rcvd or closing.rcvd.code != protocol.BUSY:
                    raise
                self._tally.refusals += 1
                await asyncio.sleep(random.uniform(1, 3))
        await self._report()
        await self._wait_for("display")

    async def keep_in_touch(self) -> None:
        """Send pings and statuses for ever."""
        await asyncio.sleep(random.uniform(0, PING_S))
        ping, each = Frame(Opcode.PING, b"").serialize(mask=True), STATUS_S // PING_S
        count = random.randrange(each)
        while True:
            self._unit.socket.transport.write(ping)
            if not (count := count + 1) % each:
                await self._report()
            await asyncio.sleep(PING_S)

    async def talk(self, conversations: int) -> None:
        await asyncio.sleep(random.uniform(0, 5))
        for _ in range(conversations):
            await self._open("tap")
            for _ in range(TURNS):
                await self._speak()
                committed = time.monotonic()
                reply = await self._take_turn("commit")
                assert reply.first_audio_at
                self._tally.delays.append(reply.first_audio_at - committed - 3 * STAGE_S)
            await self._close("no_speech")
            if self._moves:
                left = self._unit.socket
                await self.join()
                await left.close()

    async def rest(self, an_hour: float, sounds: list[bytes]) -> None:
        """Take reminders, and wake so often `an_hour` at one of the `sounds`."""
        while True:
            try:
                async with asyncio.timeout(random.expovariate(an_hour / 3600) if an_hour else None):
                    await self._wait_for("check_in")
            except TimeoutError:
                await self._wake(random.choice(sounds))
            else:
                await self._take_reminder()

    async def _wait_for(self, kind: str) -> None:
        """Wait however long for a message, which may have come while another was expected."""
        while not any(message["type"] == kind for message in self._unit.received):
            await self._unit.receive(patience_s=None)
        self._unit.received[:] = [one for one in self._unit.received if one["type"] != kind]

    async def _take_reminder(self) -> None:
        await self._open("check_in")
        self._unit.next_turn()
        await self._take_turn("check_in")
        self._tally.reminded.append(self.name)
        self._unit.next_turn()
        await self._take_turn("choice", text=OK)
        await self._close("goodbye")

    async def _wake(self, sound: bytes) -> None:
        turn, began = self._unit.next_turn(), time.monotonic()
        await self._open("name", turn=turn, phrases=PHRASES, pre_roll_ms=1500)
        await self._unit.send_audio(sound)
        await self._unit.send("commit", turn=turn)
        await self._unit.expect("called")
        self._tally.candidates.append(time.monotonic() - began)
        await self._send_trace()
        await self._close("uncalled")

    async def _speak(self) -> None:
        """Send an utterance in real time. Its frame is made once, to keep this process light."""
        header = protocol.header(protocol.AUDIO, self._unit.next_turn())
        frame = Frame(Opcode.BINARY, header + bytes(round(RATE * FRAME_S))).serialize(mask=True)
        due = time.monotonic()
        for _ in range(round(random.uniform(*UTTERANCE_S) / FRAME_S)):
            self._unit.socket.transport.write(frame)
            await asyncio.sleep((due := due + FRAME_S) - time.monotonic())
        self._tally.lags.append(time.monotonic() - due)

    async def _take_turn(self, kind: str, **fields: object) -> HeardReply:
        unit = self._unit
        await unit.send(kind, turn=unit.turn, **fields)
        reply = await unit.answer(play=False)
        for samples in range(RATE, len(reply.audio) + 1, RATE):
            await asyncio.sleep(1)
            await unit.send("progress", turn=unit.turn, samples=samples)
        await unit.send("played", turn=unit.turn, samples=len(reply.audio))
        self._tally.turns += 1
        await self._send_trace()
        return reply

    async def _open(self, reason: str, **fields: object) -> None:
        self._conversations += 1
        await self._unit.send("open", reason=reason, **fields)
        await self._report()

    async def _close(self, reason: str) -> None:
        await self._unit.send("close", reason=reason)
        await self._report()
        await self._unit.expect("trace_ack", lambda ack: ack["next"] == self._trace.next)

    async def _send_trace(self) -> None:
        for _ in range(RECORDS):
            self._trace.transition(0, "SPEAKING", "LISTENING", "tts_end", "")
        first, packed = self._trace.read(self._trace.next - RECORDS)
        records = base64.b64encode(packed).decode()
        await self._unit.send("trace", boot=1, first=first, now=0, records=records)
        self._tally.records += RECORDS

    async def _report(self) -> None:
        ms = int((time.monotonic() - self._began) * 1000)
        status = {
            "unit": self.name,
            "boot": 1,
            "uptime_s": ms // 1000,
            "loops": ms // 5,
            "state": "IDLE",
            "state_ms": ms,
            "muted": False,
            "mains": True,
            "battery": 100,
            "link": {"state": "online", "error": "", "rssi": -60, "connections": 1},
            "heap": {"free": 2_800_000, "used": 650_000},
            "mic": {"frames": ms // 20, "restarts": 0},
            "dropped": {"mic": {"IDLE": ms // 20, "PROCESSING": 9 * self._conversations}},
            "settings": {name: DEFAULTS[name] for name in ("volume", "patience_ms", "wake")},
        }
        await self._unit.send("status", status=status)
