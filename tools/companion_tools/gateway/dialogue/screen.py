"""What a unit shows: a question, the news of a call, and its idle screen."""

from collections.abc import Callable
from typing import NamedTuple

from companion.protocol import MAX_CHOICES
from companion_tools.language.en.help_lines import NO, YES
from companion_tools.language.en.screen_text import drawable
from companion_tools.plans.steps import Display

_BLANK: dict[str, object] = {"title": "", "choices": []}


class HelpScreen(NamedTuple):
    state: str  # as the protocol names it
    news: str
    question: str = ""


class UnitScreen:
    """Sends a screen to the unit only if it differs from the last one sent."""

    def __init__(self, send: Callable[..., None]) -> None:
        self.help: HelpScreen | None = None
        self._send, self._display, self._shown = send, Display(), _BLANK
        self._idle: dict[str, object] = {}
        self.max_choices = MAX_CHOICES  # that the unit can draw

    def reconnect(self, send: Callable[..., None]) -> None:
        """Use a new link. What was sent last may have been lost with the old one."""
        self._send, self._shown, self._idle = send, {}, {}

    def show(self, display: Display) -> None:
        self._display = display
        self._draw()

    def show_help(self, screen: HelpScreen | None) -> None:
        self.help = screen
        self._draw()

    def redraw(self, display: Display | None = None) -> None:
        """Send the screen even if it has not changed."""
        self._shown = {}
        self.show(display or self._display)

    def show_idle(self, afresh: bool, **fields: object) -> None:
        if afresh or fields != self._idle:
            self._send("rest", **fields)
        self._idle = fields

    def conversation_closed(self) -> None:
        """Note that the unit has cleared its question. It keeps the news of a call."""
        self._display, self._shown = Display(), self._shown | _BLANK

    def _draw(self) -> None:
        title, choices = self._display.title, self._display.choices
        if len(choices) > self.max_choices:  # a part of a scale would sway the answer
            choices = ()
        if self.help and self.help.question:
            title, choices = self.help.question, (YES, NO)
        fields: dict[str, object] = {"title": drawable(title), "choices": [*map(drawable, choices)]}
        if self.help:
            fields |= {"help": self.help.state, "news": self.help.news}
        if fields != self._shown:
            self._send("display", **fields)
        self._shown = fields
