"""The gateway's messages about a turn become the core's inputs, and its outbox messages."""

import time

from companion import protocol
from companion.drivers import board
from companion.playback import BUFFER_SAMPLES
from companion.screen.text import drawable
from companion.tracing import HELP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from companion.display import Display
    from companion.fsm import Facts
    from companion.hearing.spotter import Spotter
    from companion.help_news import HelpNews
    from companion.help_request import HelpRequest
    from companion.net.link import Link
    from companion.playback import Playback
    from companion.protocol import Message

_NO_TURN = 0


def hello(version: str) -> str:
    return protocol.encode(
        "hello",
        protocol=protocol.VERSION,
        unit=board.unit_id(),
        version=version,
        buffer_samples=BUFFER_SAMPLES,
        takes_back=True,
        rests=True,
    )


class Wire:
    def __init__(
        self,
        step: "Callable[[str, int, int], bool]",
        facts: "Facts",
        link: "Link",
        help_request: "HelpRequest",
        news: "HelpNews",
        display: "Display",
        playback: "Playback",
        spotter: "Spotter",
    ) -> None:
        self._spotter, self._confirms = spotter, False
        self._step, self._facts, self._link, self._news = step, facts, link, news
        self._help, self._display, self._playback = help_request, display, playback

    def can_confirm(self) -> bool:
        """An older gateway would take a candidate for a tap, and answer the television."""
        return self._facts.online and self._confirms

    def send(self, now: int, kind: str, turn: int, detail: "str | int") -> None:
        link = self._link
        if kind == "help":
            self._help.ask(now, turn)
        elif kind == "open" and detail in protocol.PHRASES:
            phrases, pre_roll_ms = self._spotter.phrases(), self._spotter.pre_roll_ms
            link.send(kind, reason=detail, turn=turn, phrases=phrases, pre_roll_ms=pre_roll_ms)
        elif kind in ("open", "close"):
            link.send(kind, reason=detail)
        elif kind == "played" and detail:
            link.send(kind, turn=turn, samples=self._playback.speaker.heard(now), by_voice=True)
        elif kind in ("progress", "played"):
            link.send(kind, turn=turn, samples=self._playback.speaker.heard(now))
        elif kind == "pause":
            link.send(kind, turn=turn, pause=detail)
        elif kind == "choice":
            link.send(kind, turn=turn, text=self._display.shown_choices[int(detail)])
        else:
            link.send(kind, turn=turn)

    def acknowledge(self) -> None:
        """OK was touched. If this is lost, the gateway shows the note again."""
        resting = self._display.resting
        self._link.send("noted", id=resting.note_id)
        resting.note = ""

    def take_audio(self, frame: bytearray, count: int) -> None:
        if self._step("audio", count, protocol.header_id(frame)):
            self._playback.add(frame, protocol.HEADER_BYTES, count)

    def follow_help(self) -> None:
        """Tell the core and the screen how a call for help stands."""
        if self._news.state() != self._facts.help:
            self._step("help_state", HELP.index(self._news.state()), _NO_TURN)
        self._display.set("news", self._news.words(self._facts.helping))

    def take(self, message: "Message") -> None:
        self.follow_help()  # at once, since the next message may be an error
        kind = message["type"]
        if "turn" in protocol.FROM_GATEWAY[kind]:
            self._of_a_turn(kind, message)
        elif kind == "welcome":
            self._confirms = message.get("confirms") is True
            self._step("link", 1, _NO_TURN)
        elif kind == "display":
            # For older units the title repeats the news, and must not outlive it here.
            title = "" if message["title"] == message.get("news") else message["title"]
            self._display.step(title, message["choices"])
        elif kind == "rest":
            self._display.resting.take(message, time.ticks_ms())
        elif kind == "check_in":
            self._step(kind, 0, _NO_TURN)

    def _of_a_turn(self, kind: str, message: "Message") -> None:
        turn, value = message["turn"], 0
        if turn > protocol.MAX_TURN:
            raise protocol.ProtocolError("there is no such turn")
        if kind == "hint":
            kind = "guess" if message.get("guess") is True else kind
            value = min(message["patience_ms"], protocol.MAX_UTTERANCE_MS)
            if message["pause"] != self._facts.utterance.pauses:
                turn = _NO_TURN  # the resident has spoken since
        elif kind == "end":
            value = int(message["goodbye"])
        elif kind == "called":
            value = int(message["right"])
        elif kind == "phase":
            value = int(message["phase"] == "thinking")
        if not self._step(kind, value, turn):
            return
        if kind == "heard":
            self._display.set("heard", drawable(message["text"]))
        elif kind == "caption":
            self._display.caption(message["text"], message["start"], message["samples"])
