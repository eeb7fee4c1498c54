"""`M5.Lcd` and its canvases. Calls are checked and charged here, and the host draws them."""

from virtual import bus, clock, fonts
from virtual.host import parameters

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

SCREEN = 0

_QR_BYTES = (17, 32, 53, 78, 106, 134)  # that each version holds, with the least error correction


class _Surface:
    """The drawing calls that the screen and a canvas share."""

    FONTS = fonts.FONTS

    def __init__(self, number: int, width: int, height: int, pixel_us: float) -> None:
        self._number = number
        self._width, self._height = width, height
        self._pixel_us = pixel_us
        self._color = self._paper = 0
        self._ink = 0xFFFFFF
        self._font = fonts.FONTS.DejaVu9
        self._text_size = 1.0

    def width(self) -> int:
        return self._width

    def height(self) -> int:
        return self._height

    def startWrite(self) -> None:
        """Do nothing: holding the SPI bus saves too little time to model."""

    endWrite = startWrite

    def fillScreen(self, color: int = -1) -> None:
        self.fillRect(0, 0, self._width, self._height, color)

    clear = fillScreen

    def drawPixel(self, x: int, y: int, color: int = -1) -> None:
        self.fillRect(x, y, 1, 1, color)

    def drawLine(self, x0: int, y0: int, x1: int, y1: int, color: int = -1) -> None:
        with bus.call:
            self._draw("line", False, (x0, y0, x1, y1), color, abs(x1 - x0) + abs(y1 - y0))

    def setFont(self, font: fonts.Font) -> None:
        with bus.call:
            if not isinstance(font, fonts.Font):
                clock.crash("%r was used as a font" % (font,))
            self._font = font

    def setTextColor(self, fgcolor: int, bgcolor: int = 0) -> None:
        self._ink, self._paper = fgcolor, bgcolor

    def setTextSize(self, size: float) -> None:
        self._text_size = size

    def fontHeight(self, font: "fonts.Font | None" = None) -> int:
        with bus.call:
            return int((font or self._font).height * self._text_size)

    def textWidth(self, text: str, font: "fonts.Font | None" = None) -> int:
        with bus.call:
            return sum(self._advances(text, font))

    def drawString(self, text: str, x: int, y: int, font: "fonts.Font | None" = None) -> None:
        with bus.call:
            _whole((x, y))
            advances, height = self._advances(text, font), self.fontHeight()
            if text and not " " <= min(text) <= max(text) <= "~":
                clock.violation("the font lacks a glyph of %r" % text)
            cut_below = self._number == SCREEN and not 0 <= y <= self._height - height
            if cut_below or not 0 <= x <= self._width - sum(advances):
                clock.violation("%r ran off the screen" % text)
            em = self._font.em * self._text_size
            colors = self._ink, self._paper
            clock.emit("draw", self._number, "text", text, x, y, advances, em, height, colors)
            clock.spend(int(sum(advances) * height * self._pixel_us))
            clock.spend(len(text) * parameters.glyph_us)

    def drawCenterString(self, text: str, x: int, y: int, font: "fonts.Font | None" = None) -> None:
        self.drawString(text, x - self.textWidth(text, font) // 2, y)

    def drawRightString(self, text: str, x: int, y: int, font: "fonts.Font | None" = None) -> None:
        self.drawString(text, x - self.textWidth(text, font), y)

    def drawQR(self, text: str, x: int, y: int, w: int, version: int = 1) -> None:
        """Draw a white square with the code at its centre, and no margin of its own."""
        with bus.call:
            _whole((x, y, w, version))
            if not 1 <= version <= len(_QR_BYTES):
                raise NotImplementedError("the virtual screen has QR codes of versions 1 to 6")
            modules = 17 + 4 * version
            if len(text.encode()) > _QR_BYTES[version - 1]:
                clock.violation("the text is too long for a QR code of version %d" % version)
            elif w < modules or not (0 <= x <= self._width - w and 0 <= y <= self._height - w):
                clock.violation("a QR code did not fit")
            else:
                clock.emit("draw", self._number, "qr", text, x, y, w, version)
            clock.spend(int(w * w * self._pixel_us) + modules * modules * parameters.qr_module_us)

    def _advances(self, text: str, font: "fonts.Font | None") -> "list[int]":
        if font is not None:
            self.setFont(font)
        return [int(advance * self._text_size) for advance in self._font.advances(text)]

    def _draw(self, shape: str, fill: bool, at: "tuple[int, ...]", color: int, area: int) -> None:
        _whole(at + (color,))
        if color != -1:
            self._color = color
        clock.emit("draw", self._number, shape, fill, at, self._color)
        clock.spend(int(min(area, self._width * self._height) * self._pixel_us))

    # Each shape is a `draw` and a `fill` call, which differ only in the flag.
    def _rect(self, fill: bool, x: int, y: int, w: int, h: int, r: int, color: int) -> None:
        with bus.call:
            self._draw("rect", fill, (x, y, w, h, r), color, abs(w * h if fill else 2 * (w + h)))

    def _ellipse(self, fill: bool, x: int, y: int, rx: int, ry: int, color: int) -> None:
        with bus.call:
            area = 22 * (rx * ry if fill else rx + ry) // 7
            self._draw("ellipse", fill, (x, y, rx, ry), color, area)

    def drawRect(self, x: int, y: int, w: int, h: int, color: int = -1) -> None:
        self._rect(False, x, y, w, h, 0, color)

    def fillRect(self, x: int, y: int, w: int, h: int, color: int = -1) -> None:
        self._rect(True, x, y, w, h, 0, color)

    def drawRoundRect(self, x: int, y: int, w: int, h: int, r: int, color: int = -1) -> None:
        self._rect(False, x, y, w, h, r, color)

    def fillRoundRect(self, x: int, y: int, w: int, h: int, r: int, color: int = -1) -> None:
        self._rect(True, x, y, w, h, r, color)

    def drawCircle(self, x: int, y: int, r: int, color: int = -1) -> None:
        self._ellipse(False, x, y, r, r, color)

    def fillCircle(self, x: int, y: int, r: int, color: int = -1) -> None:
        self._ellipse(True, x, y, r, r, color)

    def drawEllipse(self, x: int, y: int, rx: int, ry: int, color: int = -1) -> None:
        self._ellipse(False, x, y, rx, ry, color)

    def fillEllipse(self, x: int, y: int, rx: int, ry: int, color: int = -1) -> None:
        self._ellipse(True, x, y, rx, ry, color)


def _triangle(fill: bool) -> "Callable[..., None]":
    def draw(
        self: _Surface, x0: int, y0: int, x1: int, y1: int, x2: int, y2: int, color: int = -1
    ) -> None:
        with bus.call:
            area = abs((x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)) // 2
            self._draw("triangle", fill, (x0, y0, x1, y1, x2, y2), color, area)

    return draw


def _arc(fill: bool) -> "Callable[..., None]":
    def draw(
        self: _Surface, x: int, y: int, r0: int, r1: int, angle0: int, angle1: int, color: int = -1
    ) -> None:
        with bus.call:
            area = abs(r1 * r1 - r0 * r0) * ((angle1 - angle0) % 360 or 360) // 115
            self._draw("arc", fill, (x, y, r0, r1, angle0, angle1), color, area)

    return draw


def _whole(numbers: "tuple[int, ...]") -> None:
    """Raise unless all the numbers are integers, as the vendor's bindings do."""
    for number in numbers:
        if not isinstance(number, int):
            raise TypeError("can't convert %s to int" % type(number).__name__)


class _Shapes(_Surface):
    drawTriangle, fillTriangle = _triangle(False), _triangle(True)
    drawArc, fillArc = _arc(False), _arc(True)


class Canvas(_Shapes):
    made = 0
    alive = 0

    def __init__(self, width: int, height: int) -> None:
        Canvas.made += 1
        Canvas.alive += 1
        super().__init__(Canvas.made, width, height, parameters.canvas_pixel_us)
        clock.emit("draw", self._number, "canvas", width, height)

    def push(self, x: int, y: int) -> None:
        with bus.call:
            _whole((x, y))
            clock.emit("draw", SCREEN, "push", self._number, x, y)
            clock.spend(int(self._width * self._height * parameters.push_pixel_us))

    def delete(self) -> None:
        with bus.call:
            Canvas.alive -= 1
            clock.emit("draw", self._number, "delete")


class Lcd(_Shapes):
    def __init__(self) -> None:
        super().__init__(SCREEN, 320, 240, 0.4)  # SPI at 40 MHz
        self._brightness = 127

    def setBrightness(self, brightness: int) -> None:
        with bus.call:
            self._brightness = brightness & 0xFF
            level = self._brightness and (self._brightness + 33) >> 5  # the vendor's nine steps
            clock.emit("draw", SCREEN, "backlight", level)

    def getBrightness(self) -> int:
        return self._brightness

    def setRotation(self, r: int) -> None:
        if r != 1:
            raise NotImplementedError("the virtual screen is always upright")

    def newCanvas(self, w: int, h: int, bpp: int = -1, psram: bool = False) -> Canvas:
        with bus.call:
            if not psram and w * h * 2 > parameters.internal_ram_bytes:
                clock.violation("a canvas of %d x %d needs psram=True" % (w, h))
            if Canvas.alive >= parameters.max_canvases:
                clock.violation("canvases are leaking: only delete() frees one")
            return Canvas(w, h)
