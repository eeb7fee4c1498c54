"""The vendor's `M5`: screen, touch, audio, proximity and power."""

from virtual import bus, clock, flash, lcd, mic, speaker
from virtual.host import parameters, world

_HOLD_US = 500_000


class _Touch:
    """The touch panel. It is read only in `M5.update()`, so a touch between two is missed."""

    def __init__(self) -> None:
        self._x = self._y = self._since = 0
        self._down = self._was_down = self._held = self._was_held = False

    def poll(self) -> None:
        self._was_down, self._was_held = self._down, self._held
        touch = world["touch"]  # x, y and when the panel will have sensed it
        self._down = touch is not None and clock.now >= touch[2] * 1000
        if self._down:
            self._x, self._y = touch[:2]
            if not self._was_down:
                self._since = clock.now
        self._held = self._down and clock.now - self._since >= _HOLD_US

    def getCount(self) -> int:
        """Return the number of touches, which includes one that has just been released."""
        return int(self._down or self._was_down)

    def getX(self) -> int:
        return self._x

    def getY(self) -> int:
        return self._y

    def getTouchPointRaw(self, i: int = 0) -> "tuple[int, int, int, int]":
        return self._x, self._y, int(self._down), 0

    def getDetail(self, i: int = 0) -> "tuple[int, ...]":
        down, released = self._down, self._was_down and not self._down
        pressed, clicked = down and not self._was_down, released and not self._was_held
        hold = self._held, self._held and not self._was_held
        return (0, 0, 0, 0, down, pressed, clicked, not down, released) + hold


class _Als:
    """The light and proximity sensor. A failed read of proximity gives uninitialised bytes."""

    garbage: "list[int]" = []  # what the next reads give, since they fail

    def getProximitySensorData(self) -> int:
        with bus.call:
            clock.spend(parameters.i2c_us)
            if self.garbage:
                return self.garbage.pop(0)
            if not parameters.has_proximity:
                return clock.now // 1_000_000 % 2 * 2047  # the worst: near and far by turns
            return int(parameters.proximity_near if world["hand"] else parameters.proximity_far)

    def getLightSensorData(self) -> int:
        with bus.call:
            clock.spend(parameters.i2c_us)
            return int(parameters.light * parameters.has_proximity)


class _Power:
    def getVBUSVoltage(self) -> int:
        with bus.call:
            clock.spend(parameters.i2c_us)
            return 5000 if world["mains"] else 0

    def getBatteryLevel(self) -> int:
        with bus.call:
            clock.spend(parameters.i2c_us)
            return int(world["battery"])

    def getBatteryVoltage(self) -> int:
        return 3300 + 9 * self.getBatteryLevel()

    def isCharging(self) -> bool:
        return bool(world["mains"]) and self.getBatteryLevel() < 100

    def getExtOutput(self) -> bool:
        return bus.call.begun

    def setExtOutput(self, enable: bool) -> None:
        with bus.call:
            flash.charge("nvs")


Lcd = Display = lcd.Lcd()
Mic = mic.Mic()
Speaker = speaker.Speaker()
Touch = _Touch()
Als = _Als()
Power = _Power()


def begin() -> None:
    bus.call.begun = True
    Lcd.clear(0)
    Lcd.setFont(Lcd.FONTS.DejaVu9)


def update() -> None:
    with bus.call:
        clock.spend(parameters.update_us)
        Touch.poll()


def getBoard() -> int:
    return 10


def createMic() -> mic.Mic:
    return mic.Mic()
