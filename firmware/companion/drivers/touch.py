"""Reports a touch when the finger lands, since a slow finger may stay a long time."""

import M5


class Touch:
    def __init__(self) -> None:
        self._down = False

    def poll(self) -> "tuple[int, int] | None":
        M5.update()
        was_down, self._down = self._down, M5.Touch.getCount() > 0
        if self._down and not was_down:
            return M5.Touch.getX(), M5.Touch.getY()
        return None
