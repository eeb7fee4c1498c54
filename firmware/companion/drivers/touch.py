"""The touch screen and the power key, which are read only in `M5.update()`.

A touch counts when the finger lands, since a slow finger may stay a long time. One that begins and
ends in a stall has no place, but the interrupt line stays low until the vendor's driver clears it.
"""

import time

import M5
import machine

from companion.system.ticks import elapsed

_INTERRUPT_PIN = 21
_STALL_MS = 50  # no tap is shorter, and other chips share the line
_SECOND_TRY_MS = 8000  # after a missed touch


class Touch:
    def __init__(self) -> None:
        self._interrupt = machine.Pin(_INTERRUPT_PIN)  # with no mode, it stays the driver's
        self._down = self._was_quiet = self._missed = self._key_held = False
        self._landed: tuple[int, int] | None = None
        self._missed_at: int | None = None
        self._sampled_at = 0

    def sample(self) -> None:
        """Read the screen and the key, and keep what happened until it is taken."""
        now = time.ticks_ms()
        signalled = self._was_quiet and not self._interrupt.value()
        M5.update()
        was_down, self._down = self._down, M5.Touch.getCount() > 0
        if self._down and not was_down:
            self._landed, self._missed_at = (M5.Touch.getX(), M5.Touch.getY()), None
        elif signalled and elapsed(now, self._sampled_at) >= _STALL_MS:
            self._missed, self._missed_at = True, now
        elif self._missed_at is not None and elapsed(now, self._missed_at) >= _SECOND_TRY_MS:
            self._missed_at = None
        self._key_held = self._key_held or M5.BtnPWR.wasHold()
        self._was_quiet, self._sampled_at = bool(self._interrupt.value()), now

    def take_point(self) -> "tuple[int, int] | None":
        point, self._landed = self._landed, None
        return point

    def take_missed(self) -> bool:
        missed, self._missed = self._missed, False
        return missed

    def take_key(self) -> bool:
        """Return whether the power key has been held for a second."""
        held, self._key_held = self._key_held, False
        return held

    def awaited(self) -> bool:
        """Return whether a missed touch may be about to come again, so that nothing may stall."""
        return self._missed_at is not None
