"""Pictures of the screen, drawn from the board's calls only when somebody asks for one."""

import functools
import importlib.metadata
from collections import deque
from typing import Any

import segno
from PIL import Image, ImageDraw, ImageFont

SIZE = 320, 240
SCREEN = 0  # the other surfaces are canvases
SETTLED_MS = 60  # a picture is finished when nothing more is drawn for this long
MAX_PICTURES = 1000
_MAX_PENDING_CALLS = 20_000
_ASCENT = 0.77  # of the font's height


@functools.cache
def _font(em: float) -> ImageFont.FreeTypeFont:
    # DejaVu Sans took its ASCII from Bitstream Vera, which reportlab carries. It is never imported.
    path = importlib.metadata.distribution("reportlab").locate_file("reportlab/fonts/Vera.ttf")
    return ImageFont.truetype(str(path), em)


def _rgb(color: int) -> tuple[int, int, int]:
    return color >> 16 & 0xFF, color >> 8 & 0xFF, color & 0xFF


def _text(pen: ImageDraw.ImageDraw, *details: Any) -> None:
    text, x, y, advances, em, height, (ink, paper) = details
    pen.fontmode = "1"  # the unit's fonts have one bit a pixel
    if text and ink != paper:
        pen.rectangle((x, y, x + sum(advances) - 1, y + height - 1), _rgb(paper))
    for character, advance in zip(text, advances, strict=True):
        if " " < character <= "~":
            pen.text((x, y + round(height * _ASCENT)), character, _rgb(ink), _font(em), "ls")
        x += advance


def _shape(pen: ImageDraw.ImageDraw, shape: str, at: list[int], color: int) -> None:
    rgb = _rgb(color)
    match shape, at:
        case "triangle", _:
            pen.polygon(at, rgb, rgb)
        case "rect", [x, y, w, h, radius] if w and h:
            x, y = min(x, x + w + 1), min(y, y + h + 1)
            pen.rounded_rectangle((x, y, x + abs(w) - 1, y + abs(h) - 1), radius, rgb, rgb)
        case "circle", [x, y, r] if r >= 0:
            pen.ellipse((x - r, y - r, x + r, y + r), rgb, rgb)


def _qr(pen: ImageDraw.ImageDraw, text: str, x: int, y: int, width: int, version: int) -> None:
    rows = segno.make_qr(text, error="L", version=version, boost_error=False).matrix
    module = width // len(rows)
    margin = (width - module * len(rows)) // 2
    pen.rectangle((x, y, x + width - 1, y + width - 1), "white")
    for down, row in enumerate(rows):
        for across in (across for across, dark in enumerate(row) if dark):
            left, top = x + margin + across * module, y + margin + down * module
            pen.rectangle((left, top, left + module - 1, top + module - 1), "black")


class ScreenRenderer:
    """Collects the board's drawing calls, and turns them into images on demand."""

    def __init__(self) -> None:
        self.changes = 0
        self.text: list[tuple[float, str]] = []  # each string, and when it reached the screen
        self._unpushed: dict[int, list[str]] = {}
        self._pending: list[tuple[float, int, str, list[Any]]] = []
        self._surfaces = {SCREEN: Image.new("RGB", SIZE)}
        self._lit = True
        self._drawn_at = 0.0
        self._pictures: deque[tuple[float, Image.Image]] = deque(maxlen=MAX_PICTURES)

    def draw(self, ms: float, surface: int, call: str, *details: Any) -> None:
        if call == "text":
            self._unpushed.setdefault(surface, []).append(details[0])
        if surface == SCREEN:
            self.changes += 1
            shown = self._unpushed.pop(details[0] if call == "push" else SCREEN, [])
            self.text += [(ms, text) for text in shown]
        self._pending.append((ms, surface, call, list(details)))
        if len(self._pending) > _MAX_PENDING_CALLS:
            self._catch_up()

    def switch_off(self, ms: float) -> None:
        self.draw(ms, SCREEN, "rect", [0, 0, *SIZE, 0], 0)
        self.draw(ms, SCREEN, "backlight", 5)

    def image(self) -> Image.Image:
        self._catch_up()
        return self._visible()

    def pictures(self) -> list[tuple[float, Image.Image]]:
        """Return each picture that stayed long enough to be seen, and the present one."""
        self._catch_up()
        self._keep()
        return list(self._pictures)

    def _visible(self) -> Image.Image:
        return self._surfaces[SCREEN].copy() if self._lit else Image.new("RGB", SIZE)

    def _keep(self) -> None:
        image = self._visible()
        if not self._pictures or self._pictures[-1][1] != image:
            self._pictures.append((self._drawn_at, image))

    def _catch_up(self) -> None:
        pending, self._pending = self._pending, []
        for ms, surface, call, details in pending:
            if surface == SCREEN:
                if ms - self._drawn_at >= SETTLED_MS:
                    self._keep()
                self._drawn_at = ms
            self._apply(surface, call, details)

    def _apply(self, surface: int, call: str, details: list[Any]) -> None:
        if call == "canvas":
            self._surfaces[surface] = Image.new("RGB", (details[0], details[1]))
        elif call == "delete":
            del self._surfaces[surface]
        elif call == "backlight":
            self._lit = details[0] > 1  # at the lowest of its nine levels, nothing may be legible
        elif call == "push":
            self._surfaces[SCREEN].paste(self._surfaces[details[0]], (details[1], details[2]))
        elif call == "text":
            _text(ImageDraw.Draw(self._surfaces[surface]), *details)
        elif call == "qr":
            _qr(ImageDraw.Draw(self._surfaces[surface]), *details)
        else:
            _shape(ImageDraw.Draw(self._surfaces[surface]), call, *details)
