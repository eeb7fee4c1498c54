"""The vendor's `M5`: screen, touch, audio, proximity and power."""

from virtual import bus, clock, lcd, mic, speaker
from virtual.host import parameters, world


class _Touch:
    """The touch panel. It is read only in `M5.update()`, so a touch between two is missed."""

    def __init__(self) -> None:
        self._x = self._y = 0
        self._down = self._was_down = False

    def poll(self) -> None:
        touch = world["touch"]  # x, y and when the panel will have sensed it
        self._was_down, self._down = self._down, touch is not None and clock.now >= touch[2] * 1000
        if self._down:
            self._x, self._y = touch[:2]

    def getCount(self) -> int:
        """Return the number of touches, which includes one that has just been released."""
        return int(self._down or self._was_down)

    def getX(self) -> int:
        return self._x

    def getY(self) -> int:
        return self._y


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

    def getExtOutput(self) -> bool:
        return bus.call.begun


Lcd = Display = lcd.Lcd()
Mic, createMic = mic.Mic(), mic.Mic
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
