"""The power chip: it drains and charges the battery, times the key, and switches the unit off."""

from typing import Any

_HOLD_MS, _OFF_MS = 1000, 4000  # of the key


class PowerChip:
    def __init__(self, battery_minutes: float) -> None:
        self.on = self.mains = True
        self.percent = 100.0
        self._percent_a_ms = 100 / battery_minutes / 60_000  # charging too
        self._key_ms: int | None = None
        self._holds = 0

    def plug(self, mains: bool) -> None:
        """Connect or cut the mains. Its arrival switches the unit on."""
        self.on, self.mains = self.on or (mains and not self.mains), mains

    def key(self, down: bool) -> None:
        """Press or release the key. A press switches a unit on, if it has any power."""
        self._key_ms = 0 if down and self.on else None
        self.on = self.on or (down and (self.mains or self.percent > 0))

    def step(self, ms: int) -> dict[str, Any]:
        """Let time pass, and return what the board can read."""
        rate = self._percent_a_ms if self.mains else -self._percent_a_ms * self.on
        self.percent = min(max(self.percent + ms * rate, 0), 100)
        if self._key_ms is not None:
            self._holds += self._key_ms < _HOLD_MS <= self._key_ms + ms
            self._key_ms += ms
        if (self._key_ms or 0) >= _OFF_MS or not (self.mains or self.percent):
            self.on, self._key_ms = False, None
        return {"mains": self.mains, "battery": round(self.percent), "key_holds": self._holds}
