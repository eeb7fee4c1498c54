"""`M5.Lcd` and its canvases. Calls are checked and charged here, and the host draws them."""

from virtual import bus, clock, fonts, panel
from virtual.host import parameters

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

    def width(self) -> int:
        return self._width

    def height(self) -> int:
        return self._height

    def fillScreen(self, color: int = -1) -> None:
        self.fillRect(0, 0, self._width, self._height, color)

    clear = fillScreen

    def fillRect(self, x: int, y: int, w: int, h: int, color: int = -1) -> None:
        self.fillRoundRect(x, y, w, h, 0, color)

    def fillRoundRect(self, x: int, y: int, w: int, h: int, r: int, color: int = -1) -> None:
        with bus.call:
            self._fill("rect", (x, y, w, h, r), color, abs(w * h))

    def fillCircle(self, x: int, y: int, r: int, color: int = -1) -> None:
        with bus.call:
            self._fill("circle", (x, y, r), color, 22 * r * r // 7)

    def fillTriangle(
        self, x0: int, y0: int, x1: int, y1: int, x2: int, y2: int, color: int = -1
    ) -> None:
        with bus.call:
            area = abs((x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)) // 2
            self._fill("triangle", (x0, y0, x1, y1, x2, y2), color, area)

    def setFont(self, font: fonts.Font) -> None:
        with bus.call:
            if not isinstance(font, fonts.Font):
                clock.crash("%r was used as a font" % (font,))
            self._font = font

    def setTextColor(self, fgcolor: int, bgcolor: int = 0) -> None:
        self._ink, self._paper = fgcolor, bgcolor

    def fontHeight(self, font: "fonts.Font | None" = None) -> int:
        with bus.call:
            return (font or self._font).height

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
            em, colors = self._font.em, (self._ink, self._paper)
            self._draw("text", text, x, y, advances, em, height, colors)
            clock.spend(int(sum(advances) * height * self._pixel_us))
            clock.spend(len(text) * parameters.glyph_us)

    def drawCenterString(self, text: str, x: int, y: int, font: "fonts.Font | None" = None) -> None:
        self.drawString(text, x - self.textWidth(text, font) // 2, y)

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
                self._draw("qr", text, x, y, w, version)
            clock.spend(int(w * w * self._pixel_us) + modules * modules * parameters.qr_module_us)

    def _draw(self, *details: object) -> None:
        if self._number == SCREEN:
            panel.check_drawing()
        clock.emit("draw", self._number, *details)

    def _advances(self, text: str, font: "fonts.Font | None") -> "list[int]":
        if font is not None:
            self.setFont(font)
        return self._font.advances(text)

    def _fill(self, shape: str, at: "tuple[int, ...]", color: int, area: int) -> None:
        _whole(at + (color,))
        if color != -1:
            self._color = color
        self._draw(shape, at, self._color)
        clock.spend(int(min(area, self._width * self._height) * self._pixel_us))


def _whole(numbers: "tuple[int, ...]") -> None:
    """Raise unless all the numbers are integers, as the vendor's bindings do."""
    for number in numbers:
        if not isinstance(number, int):
            raise TypeError("can't convert %s to int" % type(number).__name__)


class Canvas(_Surface):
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
            panel.check_drawing()
            clock.emit("draw", SCREEN, "push", self._number, x, y)
            clock.spend(int(self._width * self._height * parameters.push_pixel_us))

    def delete(self) -> None:
        with bus.call:
            Canvas.alive -= 1
            clock.emit("draw", self._number, "delete")


class Lcd(_Surface):
    def __init__(self) -> None:
        super().__init__(SCREEN, 320, 240, parameters.pixel_us)
        self._writing = False

    def begin(self) -> None:
        """Reset the controller and clear the screen, as for the old controller."""
        panel.reset()
        clock.emit("draw", SCREEN, "rect", (0, 0, 320, 240, 0), 0)
        clock.spend(int(320 * 240 * self._pixel_us))
        self.setFont(self.FONTS.DejaVu9)

    def startWrite(self) -> None:
        self._writing = True

    def endWrite(self) -> None:
        self._writing = False

    def writeCommand(self, cmd: int) -> None:
        self._write(cmd, False)

    def writeData(self, data: int) -> None:
        self._write(data, True)

    def setBrightness(self, brightness: int) -> None:
        with bus.call:
            brightness &= 0xFF
            level = brightness and (brightness + 33) >> 5  # the vendor's nine steps
            clock.emit("draw", SCREEN, "backlight", level)

    def newCanvas(self, w: int, h: int, bpp: int = -1, psram: bool = False) -> Canvas:
        with bus.call:
            if not psram and w * h * 2 > parameters.internal_ram_bytes:
                clock.violation("a canvas of %d x %d needs psram=True" % (w, h))
            if Canvas.alive >= parameters.max_canvases:
                clock.violation("canvases are leaking: only delete() frees one")
            return Canvas(w, h)

    def _write(self, byte: int, is_data: bool) -> None:
        with bus.call:
            if self._writing and not panel.on_bare_pins:
                panel.take(byte & 0xFF, is_data)
            else:
                clock.violation("a byte for the screen's controller went nowhere")
