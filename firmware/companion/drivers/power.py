"""The mains, the battery, and whether the power key is about to switch the unit off."""

import M5

from companion.protocol import NEARLY_FLAT_PERCENT
from companion.system.ticks import elapsed

_READ_EVERY_MS = 500
_KEY_MS = 6000  # from the first second of a hold. The power chip switches off at the fourth


class Power:
    def __init__(self, now: int) -> None:
        self.mains = self._last_reading = on_mains()
        self.nearly_flat = self.switching_off = False
        self._read_at = self._key_at = now

    def poll(self, now: int, key_held: bool) -> bool:
        """Follow the mains and the key, and return whether there is news of them."""
        if key_held or (self.switching_off and elapsed(now, self._key_at) >= _KEY_MS):
            self.switching_off, self._key_at = key_held, now
            return True
        if elapsed(now, self._read_at) < _READ_EVERY_MS:
            return False
        self._read_at = now
        return self._read()

    def _read(self) -> bool:
        had_mains, was_flat, reading = self.mains, self.nearly_flat, on_mains()
        if reading == self._last_reading:  # a failed read looks like no mains
            self.mains = reading
        self._last_reading = reading
        if self.mains:
            self.nearly_flat = False
        elif not self.nearly_flat:  # the level wavers, and is unknown at the very end
            self.nearly_flat = (battery() or 100) <= NEARLY_FLAT_PERCENT
        return self.mains != had_mains or self.nearly_flat != was_flat


def on_mains() -> bool:
    """Return whether USB has power. The charger cannot say: a full battery does not charge."""
    millivolts: int = M5.Power.getVBUSVoltage()
    return millivolts > 4000


def battery() -> "int | None":
    """Return the battery's percentage. The power chip gives 0 or less until it knows."""
    level: int = M5.Power.getBatteryLevel()
    return level if level > 0 else None
