"""The unit's screen as words and named buttons, for a keyboard and a screen reader."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from companion_tools.sim.board.record import ReportRow

BARE_SPOT = 0, 52  # where no picture has a button, so that a touch there is a plain tap


class Button(NamedTuple):
    label: str
    box: tuple[int, int, int, int]  # x, y, width, height
    is_choice: bool

    @property
    def centre(self) -> tuple[int, int]:
        x, y, width, height = self.box
        return x + width // 2, y + height // 2


@dataclass(frozen=True)
class ScreenContent:
    """What the screen shows. It is empty while the turn machine is not running."""

    state: str | None = None
    reason: str = ""  # of the row that led to the state
    muted: bool = False
    heard: str = ""
    responder: str = ""  # who is on the line
    caption: str = ""  # the part of a reply or a notice that is being played
    words: str = ""  # all that is not on a button
    code: str = ""  # what a camera would read in a QR code
    buttons: tuple[Button, ...] = ()

    @classmethod
    def of(cls, probed: ReportRow) -> Self:
        """Build it from the probe's report, giving each button the text that lies on it."""
        facts = dict(probed)
        texts, buttons = facts.pop("texts", []), []
        for (left, top, width, height), meaning, _ in facts.pop("buttons", []):
            on_it = [t for t in texts if 0 <= t[1] - left < width and 0 <= t[2] - top < height]
            texts = [text for text in texts if text not in on_it]
            buttons.append(Button(_joined(on_it), (left, top, width, height), meaning == "choice"))
        return cls(**facts, words=_joined(texts), buttons=tuple(buttons))


def _joined(texts: list[tuple[str, int, int]]) -> str:
    return " ".join(text for text, _, _ in texts)
