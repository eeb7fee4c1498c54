"""Sends the trace a batch at a time, each until it is acknowledged. The gateway drops repeats."""

import binascii

from companion.drivers import blackbox
from companion.net.link import Link
from companion.system.ticks import MASK, elapsed
from companion.turn.tracing import Trace

_BATCH = blackbox.RECORDS
_IDLE_EVERY_MS = 1000
_REPEAT_MS = 10_000


class TraceUpload:
    def __init__(self, trace: Trace, link: Link, boot: int, now: int, seconds: int) -> None:
        self._trace, self._link, self._boot = trace, link, boot
        self._salvaged, self._salvaged_at = blackbox.salvage(seconds), now
        self._stored = self._sent_at = 0
        self._awaited_on = -1  # the connection on which a batch awaits its acknowledgement

    def poll(self, now: int, idle: bool) -> None:
        """Send a batch if one is due. In a turn only a full one goes, to leave room for audio."""
        link, waited = self._link, elapsed(now, self._sent_at)
        if not link.online or link.send_queue.waiting():
            return
        if self._awaited_on == link.connections and waited < _REPEAT_MS:
            return
        pending = self._trace.next - self._stored
        if self._salvaged or pending >= _BATCH or (pending and idle and waited >= _IDLE_EVERY_MS):
            self._send(now)

    def acknowledged(self, boot: int, stored: int) -> None:
        self._awaited_on = -1
        if boot == self._boot:
            self._stored = min(max(self._stored, stored), self._trace.next)
        else:
            self._salvaged = None

    def _send(self, now: int) -> None:
        if self._salvaged:
            boot, ticks, first, records = self._salvaged
            ticks = (ticks + elapsed(now, self._salvaged_at)) & MASK
        else:
            boot, ticks = self._boot, now
            first, records = self._trace.read(self._stored, _BATCH)
        text = binascii.b2a_base64(records).decode().strip()
        self._link.send("trace", boot=boot, first=first, now=ticks, records=text)
        self._awaited_on, self._sent_at = self._link.connections, now
