"""Gapless playback of mu-law chunks, and knowing how much of it the room has heard."""

from array import array

import M5

from companion.audio import mulaw
from companion.audio.echo import Echo
from companion.protocol import RATE
from companion.system.ticks import after, elapsed

CHUNK_SAMPLES = 1600  # 100 ms: one chunk and the DMA ring are all that cover a stall
TAIL_MS = 43  # the DMA ring, which still sounds after the queue is empty
_RINGING_MS = 160  # of the room, for a microphone that stays on and so has no settling time
_CHANNEL = 0  # by default each chunk takes a free channel, and they play on top of each other
_LEVELS = (54, 64, 76, 90, 108, 128, 152, 181, 215, 255)  # volumes 1 to 10, 3 dB apart

# The vendor's driver does not copy these, nor can the garbage collector see its pointers.
_CHUNKS = [array("h", bytes(2 * CHUNK_SAMPLES)) for _ in range(3)]
_QUEUED: "list[array[int] | memoryview]" = list(_CHUNKS)


class Speaker:
    def __init__(self, echo: "Echo | None") -> None:
        self.running = False
        self._aborting = self._was_busy = False
        self._next = self._samples = 0
        self._ahead_ms = self.queued_at = self._busy_at = 0
        self._echo = echo
        self._volume = 0
        self._quiet_ms = TAIL_MS + (_RINGING_MS if echo else 10)
        M5.Speaker.end()
        M5.Speaker.config(magnification=8)

    def start(self, now: int) -> None:
        self.running = M5.Speaker.begin()
        self.queued_at = now

    def set_volume(self, volume: int) -> None:
        M5.Speaker.setVolume(_LEVELS[volume - 1])
        if self._echo and volume != self._volume:
            self._echo.relearn()
        self._volume = volume

    def room(self) -> int:
        """Return how many more chunks it takes without blocking: 0, 1 or 2."""
        if not self.running:
            return 0
        depth: int = M5.Speaker.isPlaying(_CHANNEL)
        # A chunk that is queued straight after stop() can overwrite the stop.
        self._aborting = self._aborting and depth > 0
        return 0 if self._aborting else 2 - depth

    def play(self, now: int, codes: bytearray, count: int) -> None:
        chunk = _CHUNKS[self._next]
        mulaw.decode(chunk, codes, count)
        _QUEUED[self._next] = chunk if count == CHUNK_SAMPLES else memoryview(chunk)[:count]
        M5.Speaker.playRaw(_QUEUED[self._next], RATE, False, 1, _CHANNEL, False)
        self._next = (self._next + 1) % len(_CHUNKS)
        due_ms = max(self._unheard_ms(now), TAIL_MS)
        if self._echo:
            self._echo.playing(after(now, due_ms), chunk, count)
        self._ahead_ms = due_ms + count * 1000 // RATE
        self.queued_at, self._was_busy = now, True
        self._samples += count

    def heard(self, now: int) -> int:
        """Return how many samples have reached the room since `forget`."""
        return max(0, self._samples - self._unheard_ms(now) * (RATE // 1000))

    def forget(self) -> None:
        """Cut off whatever is playing, and count from zero."""
        if self.running and M5.Speaker.isPlaying(_CHANNEL):
            M5.Speaker.stop(_CHANNEL)
            self._aborting = True
        self._samples = self._ahead_ms = 0

    def silent(self, now: int) -> bool:
        """Return whether all sound is over. Its tail is timed from when the queue is seen empty."""
        busy = self.running and M5.Speaker.isPlaying(_CHANNEL) > 0
        if busy or self._was_busy:
            self._busy_at, self._was_busy = now, busy
        if elapsed(now, self._busy_at) < self._quiet_ms:
            return False
        self._ahead_ms = 0
        return True

    def end(self) -> None:
        M5.Speaker.end()
        self.running = self._aborting = self._was_busy = False

    def _unheard_ms(self, now: int) -> int:
        return max(0, self._ahead_ms - elapsed(now, self.queued_at))
