"""The vendor's `M5`: screen, touch, audio, proximity and power."""

from virtual import bus, clock, lcd, mic, speaker, touch
from virtual.host import parameters, world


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
            level = parameters.proximity_near if world["hand"] else parameters.proximity_far
            return int(level + clock.now // 1000 % (parameters.proximity_noise + 1))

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

    def getExtOutput(self) -> bool:
        return bus.call.begun


class _PowerKey:
    """The power chip keeps a hold until it is read, and `wasHold` lasts for one update."""

    def __init__(self) -> None:
        self._holds, self._held = world["key_holds"], False

    def poll(self) -> None:
        self._holds, self._held = world["key_holds"], world["key_holds"] > self._holds

    def wasHold(self) -> bool:
        return self._held


Lcd = Display = lcd.Lcd()
Mic, createMic = mic.Mic(), mic.Mic
Speaker = speaker.Speaker()
Touch = touch.Touch()
Als = _Als()
Power = _Power()
BtnPWR = _PowerKey()


def begin() -> None:
    bus.call.begun = True
    Lcd.begin()


def update() -> None:
    with bus.call:
        clock.spend(parameters.update_us)
        Touch.poll()
        BtnPWR.poll()
