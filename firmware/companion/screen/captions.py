"""Pages of large type, turned in step with the speech."""

from companion.screen.text import drawable, wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from companion.screen.text import Measure

SIZE = 40
WIDTH = 312
MAX_PAGES = 64  # ahead of the speech; far more than the reply buffer holds


class Captions:
    def __init__(self, measure: "Measure") -> None:
        self.page: list[str] = []
        self.sentence = ""  # that the page is a part of
        self._measure = measure
        self._coming: list[tuple[int, list[str], str]] = []  # each from the sample that it is due

    def clear(self) -> None:
        self.page, self._coming = [], []

    def add(self, text: str, start: int, samples: int, rows: int) -> None:
        """Share a sentence's time among its pages by their lengths."""
        text = drawable(text)
        lines = wrap(text, SIZE, WIDTH, self._measure)
        total, done = sum(len(line) + 1 for line in lines), 0
        while lines and len(self._coming) < MAX_PAGES:
            pages_left = (len(lines) + rows - 1) // rows
            take = (len(lines) + pages_left - 1) // pages_left  # so no page is one fleeting word
            page, lines = lines[:take], lines[take:]
            self._coming.append((start + samples * done // total, page, text))
            done += sum(len(line) + 1 for line in page)

    def turn_page(self, heard: int) -> bool:
        turned = False
        while self._coming and self._coming[0][0] <= heard:
            _, self.page, self.sentence = self._coming.pop(0)
            turned = True
        return turned
