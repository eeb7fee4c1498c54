"""Minimal stand-ins for the vendor's modules that the loop needs, each as a class."""

import errno
import gc as host_gc  # noqa: F401  (the soak measures the heap with it)
import sys
import time as host_time

from month import world

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

EPOCH = 1_800_000_000
MASK = (1 << 30) - 1
FIRST_TICK = MASK - 60_000
SPEECH = 1000  # a frame's first sample, when somebody speaks
_FRAME_MS, _SLACK_MS = 20, 280


def _nothing(*arguments: object, **options: object) -> None:
    pass


def _read_nothing(this: object = None) -> None:
    """Stand in for a call that every pass makes. Unlike `_nothing`, it does not allocate."""


class Mic:
    running = False
    fault = ""
    queued: "list[Any]" = []
    due = 0
    config = _nothing

    @staticmethod
    def begin() -> None:
        if Speaker.running:
            world.problem("the microphone and the speaker ran together")
        Mic.running, Mic.due = True, world.now + _FRAME_MS

    @staticmethod
    def end() -> None:
        Mic.running, Mic.fault = False, ""
        Mic.queued.clear()

    @staticmethod
    def record(frame: "Any", rate: int, stereo: bool = False) -> bool:
        if len(Mic.queued) == 2:
            world.problem("a third microphone buffer was queued")
        Mic.queued.append(frame)
        Mic.fill()
        return True

    @staticmethod
    def isRecording() -> int:
        return len(Mic.queued)

    @staticmethod
    def fill() -> None:
        if world.now - Mic.due > _SLACK_MS:
            Mic.due = world.now
        while Mic.queued and Mic.due <= world.now and Mic.fault != "stall":
            frame = Mic.queued.pop(0)
            frame[0] = 0 if Mic.fault else SPEECH if world.during("speech") else 1
            frame[-1] = 0
            Mic.due += _FRAME_MS


class Speaker:
    running = False
    ends: "list[int]" = []
    config = setVolume = _nothing

    @staticmethod
    def begin() -> bool:
        if Mic.running:
            world.problem("the microphone and the speaker ran together")
        Speaker.running = True
        return True

    @staticmethod
    def end() -> None:
        Speaker.running = False
        Speaker.ends.clear()

    @staticmethod
    def stop(channel: int) -> None:
        Speaker.ends.clear()

    @staticmethod
    def isPlaying(channel: int) -> int:
        while Speaker.ends and Speaker.ends[0] <= world.now:
            Speaker.ends.pop(0)
        return len(Speaker.ends)

    @staticmethod
    def playRaw(samples: "Any", *how: object) -> None:
        if Speaker.isPlaying(0) == 2:
            world.problem("a third speaker buffer was queued")
        Speaker.ends.append(max(Speaker.ends + [world.now]) + len(samples) // 16)


class Lcd:
    class FONTS:
        DejaVu18, DejaVu24, DejaVu40 = 18, 24, 40

    def textWidth(self, text: str, size: int) -> int:
        return len(text) * size * 3 // 5

    def __getattr__(self, name: str) -> "Any":
        return _nothing


class M5:
    Mic, Speaker, Lcd = Mic, Speaker, Lcd()
    update = _read_nothing

    class Touch:
        getCount = staticmethod(lambda: world.during("touch"))
        getX = staticmethod(lambda: world.touch[0])
        getY = staticmethod(lambda: world.touch[1])

    class Als:
        getProximitySensorData = staticmethod(lambda: 900 if world.during("hand") else 8)
        getLightSensorData = staticmethod(lambda: 100)

    class Power:
        getVBUSVoltage = staticmethod(lambda: 0 if world.during("power cut") else 5000)
        getBatteryLevel = staticmethod(lambda: 80)

    class BtnPWR:
        wasHold = _read_nothing


class machine:
    leds = b""
    reset_cause = staticmethod(lambda: 1)
    unique_id = staticmethod(lambda: b"soak")

    class WDT:
        timeout = fed = 0

        def __init__(self, timeout: int) -> None:
            machine.WDT.timeout = timeout

        def feed(self) -> None:
            machine.WDT.fed = world.now

    class RTC:
        datetime = _nothing

        def memory(self, data: object = None) -> bytes:
            return b""

    class Pin:
        OUT = 3
        __init__, value = _nothing, _read_nothing

    @staticmethod
    def bitstream(pin: object, encoding: int, timing: object, data: bytes) -> None:
        machine.leds = data

    @staticmethod
    def reset() -> None:
        world.problem("the unit restarted")


class time:
    gmtime = host_time.gmtime
    ticks_ms = staticmethod(lambda: (FIRST_TICK + world.now) & MASK)
    ticks_add = staticmethod(lambda ticks, ms: (ticks + ms) & MASK)
    time = staticmethod(lambda: EPOCH + world.now // 1000)


class network:
    STA_IF = 0

    class WLAN:
        PM_NONE = 0
        __init__ = active = config = _nothing
        joins_at: "int | None" = None

        def connect(self, ssid: bytes, key: str, bssid: bytes) -> None:
            self.joins_at = world.now + 1000

        def disconnect(self) -> None:
            self.joins_at = None

        def scan(self) -> "list[tuple[bytes, bytes, int, int]]":
            return [] if world.during("router off") else [(b"home", bytes(6), 1, -55)]

        def isconnected(self) -> bool:
            if world.during("router off"):
                self.joins_at = None
            return self.joins_at is not None and self.joins_at <= world.now

        def status(self, what: str = "") -> int:
            return -55 if what else 201 if self.joins_at is None else 1001


class socket:
    IPPROTO_TCP = TCP_NODELAY = 1
    opened: "list[Any]" = []
    gateway: "Any" = None

    @staticmethod
    def getaddrinfo(host: str, port: int) -> "list[Any]":
        if world.during("black hole"):
            raise OSError(-202)
        return [((host, port),)]

    class socket:
        setblocking = setsockopt = _nothing

        def __init__(self) -> None:
            if world.during("no memory"):
                raise MemoryError
            if socket.opened:
                world.problem("a socket was left open")
            socket.opened.append(self)
            self.incoming: "list[bytes]" = []
            self.ended = False

        def connect(self, address: object) -> None:
            socket.gateway.accept(self)
            raise OSError(errno.EINPROGRESS)

        def close(self) -> None:
            socket.opened.remove(self)

        def write(self, data: bytearray, start: int, count: int) -> "int | None":
            if world.during("black hole"):
                return None
            count = min(count, 100) if world.during("slow link") else count
            if not self.ended:
                socket.gateway.hear(bytes(memoryview(data)[start : start + count]))
            return count

        def readinto(self, target: bytearray, most: int) -> "int | None":
            if not self.incoming or world.during("black hole"):
                return 0 if self.ended else None
            data = self.incoming[0][:most]
            self.incoming[0] = self.incoming[0][most:]
            if not self.incoming[0]:
                self.incoming.pop(0)
            target[: len(data)] = data
            return len(data)


class select:
    POLLOUT = 4

    class poll:
        register = _nothing

        def poll(self, ms: int) -> bool:
            return not world.during("black hole")


class _thread:
    stack_size = _nothing
    start_new_thread = staticmethod(lambda function, arguments: function(*arguments))


class gc:
    """A `gc` that does nothing, as a month has fifty thousand calls that would walk the heap."""

    mem_free = mem_alloc = staticmethod(lambda: 0)
    collect = threshold = _nothing


class esp32:
    HEAP_DATA = 4
    idf_heap_info = staticmethod(lambda kind: [(0, 0, 0, 0)])


def install() -> None:
    stand_ins: "list[Any]" = [M5, machine, time, network, socket, select, _thread, gc, esp32]
    sys.modules.update({module.__name__: module for module in stand_ins})
    sys.modules["tls"] = sys.modules["ntptime"] = stand_ins[2]  # neither is used over ws://
