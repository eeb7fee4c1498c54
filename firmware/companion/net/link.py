"""Keeps the unit connected to its gateway: back-off, heartbeat, and the reason when it is not."""

import random

from companion import english, protocol
from companion.net.dial import DialError, Dialler
from companion.net.send_queue import SendQueue
from companion.net.websocket import BINARY, PING, TEXT, WebSocket, WebSocketError
from companion.net.wifi import Wifi
from companion.system.ticks import elapsed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from companion.net.clock import WallClock
    from companion.net.dial import Stage
    from companion.settings import Settings

# What the unit is doing, and so the silence before a ping and then the wait for any answer
IDLING = (5000, 8000)
IN_A_TURN = (1000, 11_500)  # a stall of 10 s is waited out
CALLING_HELP = (1000, 3500)  # they must soon hear that they should use the telephone
REDIALLING = (0, 0)  # in a turn that has no connection, at a time when nobody is talking

_LATE_MS = 1500  # a pong that takes longer is a sign of trouble
_BEHIND_BYTES = protocol.RATE  # as is a second of speech that waits for that long
_REDIAL_BACK_OFF_MS = 500
_MAX_BACK_OFF_MS = 4000  # short, so that the unit is online soon after the network's return
_REFUSED_MS = 30_000
_BUSY_MS = 15_000

_WELCOME = (10_000, english.GATEWAY_SILENT)
_CONNECTED = (0, english.LINK_LOST)
_FAILURES = (OSError, MemoryError, WebSocketError)
_NOTHING = bytearray()


class Link:
    def __init__(self, settings: "Settings", clock: "WallClock", hello: str) -> None:
        self.online = False
        self.problem = english.CONNECTING  # for the screen; empty while online
        self.connections = 0
        self.round_trip_ms = 0
        self.wifi = Wifi(settings["wifi"])
        self.websocket, self.send_queue = WebSocket(), SendQueue()
        self._dialler = Dialler(settings["gateway"], settings["token"], clock)
        self._hello = hello
        self._attempt: Iterator[Stage] | None = None
        self._open = self._pinged = self._dropped = False
        self._heard_at = self._pinged_at = self._behind_since = self._pongs = 0
        self._stage = _CONNECTED
        self._now = self._since = self._wait_ms = self._failures = self._frames = 0

    def poll(self, now: int, doing: "tuple[int, int]") -> None:
        """Connect or stay connected. A TLS handshake stalls all code, so never in mid-speech."""
        self._now = now
        if not self.wifi.connected(now):
            if self._open or self._attempt:
                self._lose(english.LINK_LOST)
            self.problem, self._wait_ms, self._failures = self.wifi.problem, 0, 0
        elif self.online:
            self._stay_connected(doing)
        else:
            self._dial(doing)
        if doing is IDLING:
            self.send_queue.shrink()

    def receive(self) -> int:
        """Return as `WebSocket.receive` does. A failure closes the connection."""
        try:
            return self.websocket.receive() if self._open else 0
        except _FAILURES:
            self._failed()
            return 0

    def welcomed(self) -> None:
        """Go online, now that the gateway has answered the hello."""
        if self.online:
            return
        self.online, self.problem, self._attempt, self._stage = True, "", None, _CONNECTED
        self.round_trip_ms = elapsed(self._now, self._since)  # since the hello
        self._since, self._pinged, self._dropped = self._now, False, False
        self.connections += 1
        self.wifi.led_to_the_gateway()
        self.send_queue.rewind()

    def silent_ms(self, now: int) -> int:
        return elapsed(now, self._heard_at)

    def struggling(self, now: int) -> bool:
        """Return whether the link is late with a pong, or behind with speech."""
        unanswered = self._pinged and elapsed(now, self._since) >= _LATE_MS
        return unanswered or elapsed(now, self._behind_since) >= _LATE_MS

    def may_resume(self) -> bool:
        """Return whether the utterance is worth sending again on a new connection."""
        return self.send_queue.whole and not self._dropped

    def send(self, kind: str, **fields: object) -> None:
        """Queue a message. While offline it is dropped."""
        if self.online:
            self._queue(TEXT, _encoded(kind, fields), False)

    def send_spoken(self, kind: str, **fields: object) -> None:
        """Queue a part of the utterance. It waits for a connection, and goes again on a new one."""
        self._queue(TEXT, _encoded(kind, fields), True)

    def send_audio(self, frame: bytearray) -> None:
        self._queue(BINARY, frame, True)

    def send_first(self, kind: str, **fields: object) -> None:
        """Send ahead of the queue, on a connection that has just been welcomed."""
        data = _encoded(kind, fields)
        self.websocket.send(TEXT, data, len(data))

    def drop(self, problem: str, least_ms: int = 0) -> None:
        """Disconnect for a cause that an immediate retry would not mend."""
        self._lose(problem, least_ms)
        self._dropped = True

    def _lose(self, problem: str, least_ms: int = 0) -> None:
        if self._open:
            self.websocket.close()
        self._dialler.hang_up()
        self.online, self._open, self._attempt, self.problem = False, False, None, problem
        # Spread out, so that a fleet does not come back all at once.
        self._failures = min(self._failures + 1, 8)
        half = max(least_ms, min(250 << self._failures, _MAX_BACK_OFF_MS)) // 2
        self._since, self._wait_ms = self._now, half + random.getrandbits(16) % half

    def _queue(self, kind: int, data: bytearray, spoken: bool) -> None:
        try:
            self.send_queue.add(kind, data, spoken)
        except WebSocketError:
            self._lose(self._stage[1])

    def _stay_connected(self, doing: "tuple[int, int]") -> None:
        try:
            self._heartbeat(doing)
            if self.online:
                self.send_queue.send(self.websocket)
        except _FAILURES:
            self._failed()

    def _dial(self, doing: "tuple[int, int]") -> None:
        now, may_dial = self._now, doing is IDLING or doing is REDIALLING
        if doing is REDIALLING and not self._dropped:
            self._wait_ms = min(self._wait_ms, _REDIAL_BACK_OFF_MS)
        if not self._failures:  # what was wrong with the Wi-Fi no longer is
            self.problem = english.CONNECTING
        try:
            if self._attempt and not (may_dial or self._open):
                self._since = now
            elif self._attempt:
                self._advance(self._attempt)
            elif elapsed(now, self._since) >= self._wait_ms and may_dial:
                self._attempt, self._since = self._connect(), now
            if self._open:
                self.websocket.flush()
        except DialError as error:
            self.drop(str(error), _REFUSED_MS)
        except _FAILURES:
            self._failed()
        except Exception:  # it has ended the attempt, which would otherwise raise in every pass
            self._lose(self._stage[1])
            raise

    def _connect(self) -> "Iterator[Stage]":
        yield from self._dialler.dial(self.websocket)
        self._open = True
        self.websocket.send(TEXT, bytearray(self._hello.encode()), len(self._hello))
        while True:
            yield _WELCOME

    def _advance(self, attempt: "Iterator[Stage]") -> None:
        stage = next(attempt)
        if stage is not self._stage:
            self._stage, self._since = stage, self._now
        elif elapsed(self._now, self._since) > stage[0]:
            self._lose(stage[1])

    def _heartbeat(self, limits_ms: "tuple[int, int]") -> None:
        websocket, now = self.websocket, self._now
        if self.send_queue.waiting() < _BEHIND_BYTES:
            self._behind_since = now
        if websocket.pongs != self._pongs:
            self._pongs, self.round_trip_ms = websocket.pongs, elapsed(now, self._pinged_at)
        if websocket.frames != self._frames:
            if self._pinged:  # the link has lasted, so the back-off starts afresh
                self._failures = 0
            self._frames, self._pinged = websocket.frames, False
            self._since = self._heard_at = now
        elif elapsed(now, self._since) >= limits_ms[self._pinged]:
            if self._pinged:
                self._lose(english.LINK_LOST)
            else:
                self._since, self._pinged_at, self._pinged = now, now, True
                websocket.send(PING, _NOTHING, 0)

    def _failed(self) -> None:
        code, self.websocket.code = self.websocket.code, 0
        if code in (protocol.REFUSED, protocol.BUSY):
            self.wifi.led_to_the_gateway()
        if code == protocol.REFUSED:
            self.drop(english.TOKEN_REFUSED, _REFUSED_MS)
        elif code in (401, 403, 404):  # a gateway refuses a token only after the upgrade
            self.drop(english.GATEWAY_BLOCKED % code, _REFUSED_MS)
        elif code in (protocol.BUSY, 429):
            self.drop(english.GATEWAY_BUSY, _BUSY_MS)
        elif code == protocol.MALFORMED:
            self.drop(self._stage[1])
        else:
            self._lose(self._stage[1])


def _encoded(kind: str, fields: "dict[str, object]") -> bytearray:
    return bytearray(protocol.encode(kind, **fields).encode())
