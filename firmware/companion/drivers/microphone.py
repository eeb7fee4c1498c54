"""Gapless 20 ms frames from the built-in microphones, or from a PDM unit."""

from array import array

import M5

from companion.audio.vad.detector import FRAME_SAMPLES
from companion.protocol import RATE
from companion.system.ticks import elapsed

SETTLE_FRAMES = 8  # the codec's start-up and the room's echo, which the VAD must not hear
DEAD_MS = 1500  # so long without a frame, or with only zeros
_DRAIN_MS = 300
_UNFILLED = 32767  # the vendor's driver never produces it, so it marks a buffer that is not full

# The vendor's driver keeps bare pointers to these, so they must outlive every Microphone.
_FRAMES = [array("h", bytes(2 * FRAME_SAMPLES)) for _ in range(4)]


class Microphone:
    def __init__(self, pdm: "dict[str, int] | None") -> None:
        self.running = False
        self.settled = False
        self.frames = 0
        self.alive_at = 0  # when it last gave sound
        self.gain = 0
        self._mic = M5.Mic
        self._primed = self._wanted = False
        self._oldest = self._queued = self._hidden = self._changed_at = 0
        if pdm:
            self._mic = M5.createMic()
            pins = {"pin_ws": pdm["clock_pin"], "pin_data_in": pdm["data_pin"]}
            self._mic.config(i2s_port=0, pin_bck=-1, pin_mck=-1, stereo=False, **pins)
            self._mic.config(sample_rate=RATE, over_sampling=2, dma_buf_len=640, dma_buf_count=16)
        else:
            self._mic.config(dma_buf_len=320, dma_buf_count=16)  # rides out a stall of 280 ms

    def start(self, now: int, gain: int) -> None:
        """Start recording. A failure shows as `dead`.

        Nothing is queued until the next pass, because at first isRecording() does not see a buffer
        that a stalled microphone left queued.
        """
        self._mic.config(magnification=gain)
        self._mic.begin()
        if not self._primed:
            self._mic.begin()  # or the first record() would restart it, losing samples
        self._primed = self.running = self._wanted = True
        self.gain, self._hidden, self._changed_at = gain, SETTLE_FRAMES, now

    def read(self, now: int) -> "array[int] | None":
        """Return the next frame, if there is one. It stays valid until the next call."""
        frame = _FRAMES[self._oldest]
        if not self._queued or frame[-1] == _UNFILLED:
            self._queue()
            return None
        self._oldest, self._queued = (self._oldest + 1) % len(_FRAMES), self._queued - 1
        self._queue()
        sound = any(frame)
        if sound:
            self.alive_at = now
        if self._hidden:
            self._hidden -= 1
            self.settled = self._wanted and sound and not self._hidden
            return None
        self.settled = self._wanted and (self.settled or sound)
        self.frames = self.frames % 0x3FFFFFFF + 1
        return frame

    def dead(self, now: int) -> bool:
        quiet = min(elapsed(now, self.alive_at), elapsed(now, self._changed_at))
        return self._wanted and quiet > DEAD_MS

    def stopping(self) -> bool:
        return self.running and not self._wanted

    def stop(self, now: int) -> None:
        """Stop once the queue has drained. Keep calling this and `read` while `running`."""
        if self._wanted:
            self._wanted, self.settled, self._changed_at = False, False, now
        drained = not self._queued and not self._mic.isRecording()
        if self.running and (drained or elapsed(now, self._changed_at) > _DRAIN_MS):
            self._mic.end()
            self._oldest = (self._oldest + self._queued) % len(_FRAMES)
            self._queued, self.running = 0, False

    def _queue(self) -> None:
        # record() blocks while two are queued, and isRecording() lags it, so count both ways.
        while self._wanted and self._queued < 2 and self._mic.isRecording() < 2:
            frame = _FRAMES[(self._oldest + self._queued) % len(_FRAMES)]
            frame[-1] = _UNFILLED
            # Some of the vendor's versions take a missing third argument to mean stereo.
            if not self._mic.record(frame, RATE, False):
                return
            self._queued += 1
