"""Keeps the end of the trace in the RTC's memory, which outlives a crash or a watchdog reset."""

import struct

import machine

from companion.system.native import copy
from companion.system.ticks import MASK
from companion.turn.tracing import CAPACITY, RECORD_BYTES, Trace

RECORDS = 60
_MAGIC = b"CTR1"  # the digit is the format's version
_HEAD = "<4sIIIII"  # magic, boot, a Unix time, the ticks at that time, first, count
_HEAD_BYTES = 24


def salvage(seconds: int) -> "tuple[int, int, int, bytes] | None":
    """Return the last run's boot id, its ticks as of now, and its first number and records."""
    data: bytes = machine.RTC().memory()
    if len(data) != _HEAD_BYTES + RECORDS * RECORD_BYTES or data[:4] != _MAGIC:
        return None
    _, boot, then, ticks, first, count = struct.unpack_from(_HEAD, data)
    if not 0 < count <= RECORDS:
        return None
    records = data[_HEAD_BYTES : _HEAD_BYTES + count * RECORD_BYTES]
    if not then or not then <= seconds:  # the clock was not set, so assume a prompt restart
        then, ticks = seconds, struct.unpack_from("<I", records, len(records) - RECORD_BYTES)[0]
    return boot, (ticks + (seconds - then + 1) * 1000) & MASK, first, records


class Blackbox:
    def __init__(self, trace: Trace, boot: int) -> None:
        self._trace, self._boot = trace, boot
        self._rtc = machine.RTC()
        self._data = bytearray(_HEAD_BYTES + RECORDS * RECORD_BYTES)
        self._saved = 0
        self.frozen = False  # safe mode keeps the trace of the crash that led to it
        self.anchor(0, 0)

    def anchor(self, now: int, seconds: int) -> None:
        """Tie the ticks to the wall clock."""
        struct.pack_into("<4sIII", self._data, 0, _MAGIC, self._boot, seconds, now)

    def save(self) -> None:
        if self._trace.next != self._saved and not self.frozen:
            self._write(self._trace.next)

    def _write(self, end: int) -> None:
        self._saved, first, at = end, max(end - RECORDS, 0), _HEAD_BYTES
        for seq in range(first, end):
            at = copy(self._data, at, self._trace.ring, seq % CAPACITY * RECORD_BYTES, RECORD_BYTES)
        struct.pack_into("<II", self._data, _HEAD_BYTES - 8, first, end - first)
        self._rtc.memory(self._data)
