"""`M5.Speaker`: two slots a channel, each freed one DMA ring before its end is heard."""

import math
from array import array

from virtual import bus, clock, host, runtime
from virtual.host import parameters
from virtual.runtime import Any

RATE = 16_000
CHANNELS = 8


class _Slot:
    def __init__(self, buffer: "Any", rate: int, stereo: bool, repeat: int) -> None:
        self.buffer = buffer
        self.original = self.sound = bytes(memoryview(buffer))  # always a copy
        if rate != RATE or stereo:
            frames, step = array("h", self.original), 2 if stereo else 1
            count = len(frames) // step * RATE // rate
            self.sound = bytes(array("h", [frames[i * rate // RATE * step] for i in range(count)]))
        self.repeat = repeat
        self.mixed = 0  # bytes


class _Channel:
    def __init__(self) -> None:
        self.queue: "list[_Slot]" = []
        self.next = 0  # the sample at which what is mixed next will be heard
        self.stop_at: "int | None" = None  # when the mixer will see the stop marker
        self.volume = 255


class Speaker:
    def __init__(self) -> None:
        self._config: "dict[str, Any]" = {
            "sample_rate": 48_000,
            "stereo": False,
            "magnification": 4,
            "dma_buf_len": 256,
            "dma_buf_count": 8,
            "task_priority": 2,
            "task_pinned_core": 255,
            "i2s_port": 1,
            "pin_bck": 34,
            "pin_ws": 33,
            "pin_data_out": 13,
        }
        self._channels = [_Channel() for _ in range(CHANNELS)]
        self._running = False
        self._volume = 64
        self._block = self._ring = 0  # 16 kHz samples
        self._tone = array("h")

    def config(self, key: "str | None" = None, **changes: "Any") -> "Any":
        with bus.call:
            if changes and self._running:
                clock.violation("the speaker was configured while it ran")
            return bus.configure(self._config, key, changes)

    def begin(self) -> bool:
        with bus.call:
            if not self._running:
                config = self._config
                bus.claim_i2s(config["i2s_port"], self)
                clock.spend_ms(parameters.audio_begin_ms)
                self._block = config["dma_buf_len"] * RATE // config["sample_rate"]
                self._ring = self._block * config["dma_buf_count"]
                self._running = True
            return True

    def end(self) -> None:
        with bus.call:
            if self._running:
                self.update()
                self._running = False
                for channel in self._channels:
                    channel.queue, channel.next, channel.stop_at = [], 0, None
                clock.emit("cut", clock.sample())
                bus.release_i2s(self._config["i2s_port"])
                clock.spend_ms(parameters.audio_end_ms)

    def playRaw(
        self,
        raw: "Any",
        rate: int = 44_100,
        stereo: bool = False,
        repeat: int = 1,
        channel: int = -1,
        stop_current_sound: bool = False,
    ) -> bool:
        with bus.call:
            self.begin()
            self.update()
            target = self._choose(channel)
            if stop_current_sound:
                target.queue, target.stop_at = [], None
            if target.stop_at is not None:
                clock.violation("playRaw() overwrote the marker of stop(), so the sound went on")
                target.stop_at = None
            if len(target.queue) == 2:
                clock.violation("Speaker.playRaw() blocked on a third buffer")
            while len(target.queue) == 2:
                clock.spend(250)
                self.update()
            if not target.queue:
                target.next = max(target.next, clock.sample() + self._block)
            target.queue.append(_Slot(raw, rate, stereo, repeat))
            return True

    def tone(
        self, frequency: int, duration: int, channel: int = 0, stop_current_sound: bool = True
    ) -> None:
        step = 2 * math.pi * frequency / RATE
        self._tone = array("h", [int(32_000 * math.sin(i * step)) for i in range(duration * 16)])
        self.playRaw(memoryview(self._tone), RATE, False, 1, channel, stop_current_sound)

    def isPlaying(self, channel: "int | None" = None) -> int:
        with bus.call:
            self.update()
            if channel is None:
                return self._busy() > 0
            one = self._channels[channel]
            return len(one.queue) + (one.stop_at is not None)

    def stop(self, ch: "int | None" = None, channel: "int | None" = None) -> None:
        """Stop one channel or all. The vendor's binding ignores the keyword `channel`."""
        with bus.call:
            self.update()
            for one in self._channels if ch is None else [self._channels[ch]]:
                if one.queue and one.stop_at is None:
                    one.queue = one.queue[:1]
                    one.stop_at = clock.sample() + self._block

    def setVolume(self, master_volume: int) -> None:
        with bus.call:
            self.update()
            if not 0 <= master_volume <= 255:
                clock.violation("the volume %d was truncated to 8 bits" % master_volume)
            self._volume = master_volume & 0xFF

    def getVolume(self) -> int:
        return self._volume

    def setChannelVolume(self, channel: int, volume: int) -> None:
        self._channels[channel].volume = volume & 0xFF

    def setAllChannelVolume(self, volume: int) -> None:
        for channel in self._channels:
            channel.volume = volume & 0xFF

    def isRunning(self) -> bool:
        return self._running

    def isEnabled(self) -> bool:
        return True

    def update(self) -> None:
        """Mix as far ahead as the DMA ring reaches."""
        if not self._running:
            return
        present = clock.sample()
        for channel in self._channels:
            if channel.stop_at is not None and channel.stop_at <= present:
                self._mix(channel, channel.stop_at + self._ring)
                channel.queue, channel.stop_at = [], None
            elif channel.queue:
                self._mix(channel, present + self._ring)

    def _busy(self) -> int:
        return sum([bool(channel.queue) for channel in self._channels])

    def _choose(self, number: int) -> _Channel:
        free = [channel for channel in self._channels if not channel.queue]
        target = self._channels[number] if number >= 0 else (free or self._channels)[-1]
        if self._busy() > bool(target.queue):
            clock.violation("two speaker channels played on top of each other")
        return target

    def _mix(self, channel: _Channel, until: int) -> None:
        level = (self._volume * channel.volume / 255 / 255) ** 2
        gain = 0.123 * self._config["magnification"] * level
        while channel.queue and channel.next < until:
            slot = channel.queue[0]
            if runtime.bytes_of(slot.buffer) != slot.original:
                clock.violation("a speaker buffer was changed while it was queued")
                slot.original = bytes(slot.buffer)
            piece = slot.sound[slot.mixed : slot.mixed + 2 * (until - channel.next)]
            clock.emit("sound", channel.next, gain, host.pack(piece))
            channel.next += len(piece) // 2
            slot.mixed += len(piece)
            if slot.mixed == len(slot.sound):
                if runtime.abandoned(slot):
                    clock.violation("a queued speaker buffer was left to the garbage collector")
                slot.mixed, slot.repeat = 0, slot.repeat - 1
                if slot.repeat == 0 or not slot.sound:
                    channel.queue.pop(0)
