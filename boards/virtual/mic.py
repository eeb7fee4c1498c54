"""`M5.Mic` and `M5.createMic()`: two queued buffers, fed from a DMA ring that overflows."""

from virtual import bus, clock, host, runtime
from virtual.host import parameters
from virtual.runtime import Any

RATE = 16_000

running: "list[Mic]" = []
fault: "str | None" = None  # "zeros" or "stall", until the next start

# The sound at the microphone, as far ahead as the host has granted time.
_air = b""
_air_start = clock.sample()


def hear(samples: bytes) -> None:
    """Add the next step's sound, and drop what no microphone can still need."""
    global _air, _air_start
    oldest = clock.sample()
    for mic in running:
        oldest = min(oldest, mic.oldest_needed())
    _air = _air[2 * (oldest - _air_start) :] + samples
    _air_start = oldest


class _Slot:
    def __init__(self, buffer: "Any") -> None:
        self.buffer = buffer
        self.count = len(runtime.bytes_of(buffer)) // 2


class Mic:
    def __init__(self) -> None:
        self._config: "dict[str, Any]" = {
            "sample_rate": RATE,
            "stereo": True,
            "over_sampling": 1,
            "magnification": 2,
            "noise_filter_level": 0,
            "dma_buf_len": 128,
            "dma_buf_count": 8,
            "task_priority": 2,
            "task_pinned_core": 255,
            "i2s_port": 1,
            "pin_mck": 0,
            "pin_bck": 34,
            "pin_ws": 33,
            "pin_data_in": 14,
            "use_adc": False,
        }
        self._queue: "list[_Slot]" = []
        self._restarted = False
        self._began_us = 0
        self._first = self._next = 0  # samples: the first since begin(), the next to hand over
        self._block = self._slack = 1

    def config(self, key: "str | None" = None, **changes: "Any") -> "Any":
        with bus.call:
            if changes and self in running:
                clock.violation("the microphone was configured while it ran")
            length = changes.get("dma_buf_len", 4)
            if length % 4 or length > 1020:
                clock.violation("dma_buf_len must be a multiple of 4, and at most 1020")
            return bus.configure(self._config, key, changes)

    def begin(self) -> bool:
        with bus.call:
            if self not in running:
                self._start()
            elif not self._restarted:
                self._restarted = True
                if self._queue:
                    clock.violation("the microphone restarted in mid-capture: begin() it twice")
                self._wait_until(0)
                self.end()
                self._start()
            return True

    def end(self) -> None:
        with bus.call:
            if self not in running:
                return
            self.update()
            if len(self._queue) == 2 and fault != "stall":
                clock.violation("Mic.end() left a buffer queued")
            if fault == "stall":
                self._queue = self._queue[1:]
            elif self._queue:
                self._wait_until(len(self._queue) - 1)
            running.remove(self)
            bus.release_i2s(self._config["i2s_port"])
            clock.spend_ms(parameters.audio_end_ms)

    def record(self, buf: "Any", rate: int = RATE, stereo: bool = False) -> bool:
        with bus.call:
            if rate != RATE or stereo:
                raise NotImplementedError("the virtual microphone records only 16 kHz mono")
            if isinstance(buf, bytes):
                raise TypeError("object with buffer protocol required")
            self.begin()
            self.update()
            if len(self._queue) == 2:
                clock.violation("Mic.record() blocked on a third buffer")
                self._wait_until(1)
            if not self._queue:
                self._overflow()
            elif self._queue[0].buffer is buf:
                clock.violation("a microphone buffer was queued again before it was full")
            self._queue.append(_Slot(buf))
            return True

    def isRecording(self) -> int:
        with bus.call:
            self.update()
            if clock.now < self._began_us + parameters.mic_pickup_ms * 1000:
                return 0
            return len(self._queue)

    def isRunning(self) -> bool:
        return self in running

    def isEnabled(self) -> bool:
        return True

    def update(self) -> None:
        """Fill the buffers whose sound has arrived."""
        while self._queue and self in running and fault != "stall":
            slot = self._queue[0]
            if self._next + slot.count > self._captured():
                return
            self._fill(self._queue.pop(0))

    def oldest_needed(self) -> int:
        """Return the first sample that may yet be put in a buffer."""
        if fault == "stall":
            self._next = self._captured()
        return self._next if self._queue else max(self._next, self._captured() - self._slack)

    def _start(self) -> None:
        global fault
        config = self._config
        bus.claim_i2s(config["i2s_port"], self)
        clock.emit("mic", config["magnification"] / (2 * config["over_sampling"]))
        clock.spend_ms(parameters.audio_begin_ms)
        fault = host.world["lasting_mic_fault"]
        self._block = config["dma_buf_len"] // config["over_sampling"]
        self._slack = (config["dma_buf_count"] - parameters.mic_dma_margin) * self._block
        self._began_us = clock.now
        self._first = self._next = clock.sample()
        running.append(self)

    def _captured(self) -> int:
        """Return the sample up to which DMA has delivered, which it does in whole blocks."""
        return self._first + (clock.sample() - self._first) // self._block * self._block

    def _fill(self, slot: _Slot) -> None:
        if runtime.abandoned(slot):
            clock.violation("a queued microphone buffer was left to the garbage collector")
        target, size = runtime.bytes_of(slot.buffer), 2 * slot.count
        if len(target) // 2 != slot.count:
            clock.crash("a queued microphone buffer was resized")
        at = 2 * (self._next - _air_start)
        target[:size] = bytes(size) if fault == "zeros" else _air[at : at + size]
        self._next += slot.count

    def _overflow(self) -> None:
        """Skip and report the sound that was lost while no buffer was queued."""
        lost = max(0, self._captured() - self._slack - self._next)
        chunk = max(1, self._block // 4)
        lost += -(self._next + lost - self._first) % chunk
        if lost:
            self._next += lost
            clock.emit("lost", lost)

    def _wait_until(self, queued: int) -> None:
        while len(self._queue) > queued:
            clock.spend(250)
            self.update()
