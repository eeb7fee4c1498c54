"""Tells the resident that the unit is unplugged, nearly flat, or being switched off."""

from companion import english
from companion.system.ticks import elapsed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from companion.drivers.power import Power

_WAIT_MS = 4000  # somebody who has tripped on the cable must be heard first
_REARM_MS = 60_000  # on mains, so that a loose plug does not keep it talking
_MINUTES = 24 * 60


def words(power: "Power", safe_mode: bool = False) -> str:
    """Return what the screen should say of the power, if anything."""
    if power.switching_off:
        return english.SWITCHING_OFF
    if power.mains:
        return ""
    if safe_mode:  # these words take the place of its advice
        return english.UNPLUGGED_IN_SAFE_MODE
    return english.NEARLY_FLAT if power.nearly_flat else english.UNPLUGGED


class PowerWarning:
    """Says each warning once, and only by day. The gateway tells it when that is."""

    def __init__(self, power: "Power", unix_time: "Callable[[], int | None]") -> None:
        self.daytime = 0, 0  # its first minute after midnight UTC, and the night's
        self._power, self._unix_time = power, unix_time
        self._mains, self._since = True, 0
        self._said = 0  # 1 for no mains, and 2 for the battery too

    def due(self, now: int, may_speak: bool) -> bool:
        """Return whether to give the warning now. It then counts as given."""
        power = self._power
        if power.mains != self._mains:
            self._mains, self._since = power.mains, now
        if power.mains:
            if elapsed(now, self._since) >= _REARM_MS:
                self._said = 0
            return False
        if not may_speak or self._said > power.nearly_flat or elapsed(now, self._since) < _WAIT_MS:
            return False
        if not self._is_day():
            self._since = now  # reading the clock allocates, so not in every pass
            return False
        self._said = 1 + power.nearly_flat
        return True

    def _is_day(self) -> bool:
        seconds, (begins, ends) = self._unix_time(), self.daytime
        if seconds is None:
            return False
        return (seconds // 60 - begins) % _MINUTES < (ends - begins) % _MINUTES
