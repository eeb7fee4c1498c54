"""`machine`: resets, the watchdog, the RTC and the LED pin."""

import binascii

from virtual import bus, clock, host, panel, touch
from virtual.host import parameters
from virtual.modules import camera, time
from virtual.runtime import Any

PWRON_RESET, HARD_RESET, WDT_RESET, DEEPSLEEP_RESET, SOFT_RESET = 1, 2, 3, 4, 5

_INTERNAL_PINS = (0, 11, 12, 13, 14, 33, 34)  # I2C and I2S
_LED_TIMING = (400, 850, 800, 450)
_RTC_MEMORY_BYTES = 2048

cause: int = host.start["cause"]


def reset() -> None:
    with clock.inside:
        clock.reset(HARD_RESET)


def soft_reset() -> None:
    raise SystemExit


def reset_cause() -> int:
    return cause


def unique_id() -> bytes:
    return binascii.unhexlify(parameters.unique_id)


def freq() -> int:
    return 240_000_000


class WDT:
    """The one watchdog, which nothing stops. Making it again changes its timeout."""

    timeout_us = 0
    fed = 0

    def __init__(self, id: int = 0, timeout: int = 5000) -> None:
        with clock.inside:
            WDT.timeout_us, WDT.fed = timeout * 1000, clock.now
            clock.emit("watchdog", timeout)

    def feed(self) -> None:
        WDT.fed = clock.now


def check_watchdog() -> None:
    if WDT.timeout_us and clock.now - WDT.fed > WDT.timeout_us:
        clock.reset(WDT_RESET)


class RTC:
    def datetime(self, value: "tuple[int, ...] | None" = None) -> "tuple[int, ...] | None":
        with clock.inside:
            if value is None:
                t = time.gmtime()
                return t[0], t[1], t[2], t[6], t[3], t[4], t[5], clock.now % 1_000_000
            if time.timezone() is None:
                clock.crash("the clock was set without a timezone")
            seconds = time.mktime(tuple(value[:3]) + tuple(value[4:7]))
            clock.keep("rtc_offset_s", seconds - clock.now // 1_000_000)
            return None

    def memory(self, data: "Any" = None) -> "bytes | None":
        with clock.inside:
            if data is None:
                return host.unpack(host.kept["rtc_memory"])
            data = data.encode() if isinstance(data, str) else bytes(data)
            if len(data) > _RTC_MEMORY_BYTES:
                raise ValueError("buffer too long")
            clock.keep("rtc_memory", host.pack(data))
            return None


class Pin:
    IN, OUT = 1, 3

    modes: "dict[int, int]" = {}

    def __init__(self, id: int, mode: int = -1, pull: int = -1, *, value: int = 0) -> None:
        self.number, self.mode = id, mode
        if id in _INTERNAL_PINS:
            clock.violation("G%d belongs to the internal I2C or I2S bus" % id)
        if mode != -1:
            self.init(mode)
        if id in panel.PINS:
            self.value(value)

    def init(self, mode: int) -> None:
        self.mode = Pin.modes[self.number] = mode
        panel.on_bare_pins |= self.number in panel.PINS
        if self.number == touch.INTERRUPT_PIN:
            clock.violation("G21 belongs to the vendor's touch driver, so it may only be read")

    def value(self, level: "int | None" = None) -> "int | None":
        with clock.inside:
            if self.number == touch.INTERRUPT_PIN:
                return touch.interrupt_level()
            if self.number not in panel.PINS:
                raise NotImplementedError("only the pins of the screen have a virtual level")
            if level is None:
                return panel.level(self.number)
            panel.drive(self.number, int(level), Pin.modes.get(panel.DATA) == Pin.OUT)
            return None


def bitstream(pin: Pin, encoding: int, timing: "tuple[int, ...]", data: "Any") -> None:
    with clock.inside:
        ring = host.start["ring"]
        if pin.mode != Pin.OUT or encoding != 0 or tuple(timing) != _LED_TIMING:
            clock.violation("the LEDs need an output pin and WS2812 timing")
        elif pin.number == camera.CLOCK_PIN and camera.ready:
            clock.violation("the camera's clock is on G2, so Port A cannot drive LEDs")
        elif ring and pin.number == ring["pin"] and bus.call.begun:  # begin() switches 5 V on
            clock.emit("ring", host.pack(bytes(data)[: 3 * ring["count"]]))
        clock.spend(parameters.led_setup_us + 10 * len(data))
