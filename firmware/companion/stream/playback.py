"""A turn's sound on its way to the speaker: a reply from the gateway, or a stored notice."""

from companion.drivers.speaker import CHUNK_SAMPLES, Speaker
from companion.protocol import RATE, ProtocolError
from companion.stream.jitter_buffer import JitterBuffer
from companion.system.native import copy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BUFFER_SAMPLES = 10 * RATE
_CLIPS = __file__.rsplit("/", 2)[0] + "/clips/%s.ulaw"


class Playback:
    def __init__(self, speaker: Speaker) -> None:
        self.speaker, self.jitter = speaker, JitterBuffer()
        self.silent = True  # when it was last fed
        self.ends_at = 0  # the sample at which to stop, if that is before the last
        self._ring = bytearray(BUFFER_SAMPLES)
        self._chunk = bytearray(CHUNK_SAMPLES)
        self._clip: Any = None
        self._first = self._held = 0

    def clear(self) -> None:
        self.speaker.forget()
        self.jitter.clear()
        self._first = self._held = self.ends_at = 0
        if self._clip:
            self._clip.close()
            self._clip = None

    def add(self, codes: bytearray, start: int, count: int) -> None:
        if self._held + count > BUFFER_SAMPLES:
            raise ProtocolError("the reply overran the unit's buffer")
        at = (self._first + self._held) % BUFFER_SAMPLES
        before_wrap = min(count, BUFFER_SAMPLES - at)
        copy(self._ring, at, codes, start, before_wrap)
        copy(self._ring, 0, codes, start + before_wrap, count - before_wrap)
        self._held += count

    def open_notice(self, name: str) -> int:
        """Play a stored clip instead of a reply, and return its length in samples."""
        self._clip = open(_CLIPS % name, "rb")  # noqa: SIM115
        self._held = self._clip.seek(0, 2)
        self._clip.seek(0)
        return self._held

    def feed(self, now: int, complete: bool) -> bool:
        """Keep the speaker's queue full. True once the last sample has been heard."""
        complete = complete or self._clip is not None
        while ready := self._held - self.jitter.withheld():
            room, count = self.speaker.room(), min(ready, CHUNK_SAMPLES)
            # A short chunk waits for more, unless the speaker would run dry.
            if room < (1 if complete or count == CHUNK_SAMPLES else 2):
                break
            self._take(count)
            self.speaker.play(now, self._chunk, count)
        self.silent = self.speaker.silent(now)
        dry = self.silent and not self._held
        if dry:
            self.jitter.hold()
        return (dry and complete) or 0 < self.ends_at <= self.speaker.heard(now)

    def _take(self, count: int) -> None:
        if self._clip:
            self._clip.readinto(self._chunk)
        else:
            before_wrap = min(count, BUFFER_SAMPLES - self._first)
            copy(self._chunk, 0, self._ring, self._first, before_wrap)
            copy(self._chunk, before_wrap, self._ring, 0, count - before_wrap)
            self._first = (self._first + count) % BUFFER_SAMPLES
        self._held -= count
