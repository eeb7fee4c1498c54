"""Draws pictures a little at a time: the whole screen takes 31 ms, too long for one pass."""

import time

import M5

from companion.system.ticks import elapsed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from companion.ui.picture import Picture, Stroke

_STRIP_ROWS = 56  # 7 ms at the full width
_BUDGET_MS = 2  # after this no further stroke is begun
_FONTS = {18: M5.Lcd.FONTS.DejaVu18, 24: M5.Lcd.FONTS.DejaVu24, 40: M5.Lcd.FONTS.DejaVu40}


def measure(text: str, size: int) -> int:
    width: int = M5.Lcd.textWidth(text, _FONTS[size])
    return width


class Screen:
    def __init__(self) -> None:
        self._regions: list[list[Stroke]] = [[], []]
        self._to_draw: list[list[Stroke]] = [[], []]
        self._brightness = -1

    def show(self, picture: "Picture") -> None:
        """Queue the regions of a picture that differ from the last."""
        for i, strokes in enumerate((picture.header, picture.body)):
            if strokes != self._regions[i]:
                self._regions[i] = strokes
                self._to_draw[i] = [strip for stroke in strokes for strip in _strips(stroke)]
        if picture.brightness != self._brightness:
            self._brightness = picture.brightness
            M5.Lcd.setBrightness(picture.brightness)

    def draw(self) -> bool:
        """Draw for 10 ms at most, and return whether there is more."""
        began = time.ticks_ms()
        for strokes in self._to_draw:
            while strokes:
                if elapsed(time.ticks_ms(), began) >= _BUDGET_MS:
                    return True
                _draw(strokes.pop(0))
        return False

    def show_at_once(self, picture: "Picture") -> None:
        self.show(picture)
        while self.draw():
            pass


def _strips(stroke: "Stroke") -> "list[Stroke]":
    if stroke[0] != "fillRect":
        return [stroke]
    name, x, top, width, height, colour = stroke
    rows = range(top, top + height, _STRIP_ROWS)
    return [(name, x, y, width, min(_STRIP_ROWS, top + height - y), colour) for y in rows]


def _draw(stroke: "Stroke") -> None:
    if stroke[0] == "text":
        _, text, x, y, size, ink, paper = stroke
        M5.Lcd.setTextColor(ink, paper)
        M5.Lcd.drawString(text, x, y, _FONTS[size])
    else:
        getattr(M5.Lcd, stroke[0])(*stroke[1:])
