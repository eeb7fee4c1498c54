"""A picture is two lists of strokes, and the places that can be touched."""

from companion.ui.text import LINE_HEIGHT, LONG_WORD_SIZE, fit, wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from companion.ui.text import Measure

    Stroke = tuple[Any, ...]  # "text" or the name of an M5.Lcd call, then its arguments
    Box = tuple[int, int, int, int]  # x, y, width, height

WIDTH = 320
HEIGHT = 240
HEADER = 56
FOOTER = 196
BLACK = 0x000000
WHITE = 0xFFFFFF


class Picture:
    def __init__(self, measure: "Measure", header_colour: int, brightness: int) -> None:
        self.brightness = brightness
        self.header: list[Stroke] = [("fillRect", 0, 0, WIDTH, HEADER, header_colour)]
        self.body: list[Stroke] = [("fillRect", 0, HEADER, WIDTH, HEIGHT - HEADER, BLACK)]
        self.buttons: list[tuple[Box, str, int]] = []  # each with its input and that one's value
        self.measure = measure
        self.has_pages = False

    def add(self, top: int, *strokes: "Stroke") -> None:
        (self.header if top < HEADER else self.body).extend(strokes)

    def lines(self, lines: "list[str]", size: int, box: "Box", ink: int, paper: int) -> None:
        x, y, width, height = box
        y += (height - len(lines) * LINE_HEIGHT[size]) // 2
        for line in lines:
            own = size if self.measure(line, size) <= width - 8 else min(size, LONG_WORD_SIZE)
            left = x + (width - self.measure(line, own)) // 2
            self.add(box[1], ("text", line, left, y + (size - own) // 2, own, ink, paper))
            y += LINE_HEIGHT[size]

    def text(
        self,
        text: str,
        box: "Box",
        ink: int = WHITE,
        paper: int = BLACK,
        sizes: "tuple[int, ...]" = (40, 24, 18),
    ) -> int:
        """Draw text in the largest size that fits the box, and return that size."""
        size, lines = fit(text, box[2] - 8, box[3], self.measure, sizes)
        self.lines(lines, size, box, ink, paper)
        return size

    def wrap(self, text: str, size: int, width: int) -> "list[str]":
        return wrap(text, size, width - 8, self.measure)

    def pages(self, text: str, box: "Box", page: int) -> int:
        """Draw as `text` does, but a page at a time if it would need the smallest type."""
        rows = box[3] // LINE_HEIGHT[24]
        if len(self.wrap(text, 24, box[2])) <= rows:
            return self.text(text, box, sizes=(40, 24))
        lines = self.wrap(text, 24, box[2] - self.measure("...", 24))
        first = page % ((len(lines) + rows - 1) // rows) * rows
        shown, self.has_pages = lines[first : first + rows], True
        if first + rows < len(lines):
            shown[-1] += "..."
        self.lines(shown, 24, box, WHITE, BLACK)
        return 24

    def button(
        self,
        label: str,
        box: "Box",
        colours: "tuple[int, int]",
        name: str,
        value: int = 0,
        largest: int = 24,
    ) -> None:
        ink, paper = colours
        self.add(box[1], ("fillRoundRect",) + box + (8, paper))
        self.text(label, box, ink, paper, (largest, 24, 18))
        self.buttons.append((box, name, value))

    def touched(self, x: int, y: int) -> "tuple[str, int]":
        """Return the input that a touch means. Anywhere but on a button, that is a tap."""
        for (left, top, width, height), name, value in self.buttons:
            if left <= x < left + width and top <= y < top + height:
                return name, value
        return "tap", 0
