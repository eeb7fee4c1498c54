"""`M5.Touch`. It is read only in `M5.update()`, so a touch between two has no place.

Such a touch still leaves the interrupt line low, until an update finds no finger and clears it.
"""

from virtual import clock
from virtual.host import parameters, world

INTERRUPT_PIN = 21

_cleared = world["touches"]  # how many there had been, when the line was last cleared


def interrupt_level() -> int:
    lifted = world["touches"] > _cleared and parameters.touch_latches
    return int(not (lifted or _finger_is_sensed()))


def _finger_is_sensed() -> bool:
    touch = world["touch"]  # x, y and when the panel will have sensed it
    return touch is not None and clock.now >= touch[2] * 1000


class Touch:
    def __init__(self) -> None:
        self._x = self._y = 0
        self._down = self._was_down = False

    def poll(self) -> None:
        global _cleared
        self._was_down, self._down = self._down, _finger_is_sensed()
        if self._down:
            self._x, self._y = world["touch"][:2]
        else:
            _cleared = world["touches"]

    def getCount(self) -> int:
        """Return the number of touches, which includes one that has just been released."""
        return int(self._down or self._was_down)

    def getX(self) -> int:
        return self._x

    def getY(self) -> int:
        return self._y
