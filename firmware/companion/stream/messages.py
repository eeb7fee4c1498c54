"""The gateway's messages about a turn become the core's inputs, and its outbox messages."""

import binascii
import os
import time

from companion import protocol
from companion.drivers import board
from companion.stream.playback import BUFFER_SAMPLES
from companion.system.ticks import elapsed
from companion.turn.tracing import HELP
from companion.ui.text import drawable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from companion.audio.wake.spotter import Spotter
    from companion.help.help_news import HelpNews
    from companion.help.help_request import HelpRequest
    from companion.net.link import Link
    from companion.protocol import Message
    from companion.stream.playback import Playback
    from companion.turn.fsm import Facts
    from companion.ui.display import Display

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


class TurnMessages:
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
        mute: "Callable[[bool], None]",
    ) -> None:
        self._mute = mute
        self._spotter, self._confirms, self._connection = spotter, False, 0
        self._turn = _NO_TURN
        self._opening: Message = {}  # the fields of the conversation's `open`
        self._played = [0, 0]  # the last `played`, in case it was lost with the link
        self._step, self._facts, self._link, self._news = step, facts, link, news
        self._help, self._display, self._playback = help_request, display, playback

    def can_confirm(self) -> bool:
        """An older gateway would take a candidate for a tap, and answer the television."""
        return self._facts.online and self._confirms

    def send(self, now: int, kind: str, turn: int, detail: "str | int") -> None:
        link = self._link
        if kind == "help":
            self._help.ask(now, turn)
        elif kind == "open":
            self._open(turn, str(detail))
        elif kind == "close":
            link.send(kind, reason=detail)
        elif kind == "played":
            self._played = [turn, self._playback.speaker.heard(now)]
            link.send(kind, turn=turn, samples=self._played[1], by_voice=bool(detail))
        elif kind == "progress":
            link.send(kind, turn=turn, samples=self._playback.speaker.heard(now))
        elif kind == "pause":
            link.send_spoken(kind, turn=turn, pause=detail)
        elif kind == "choice":
            link.send_spoken(kind, turn=turn, text=self._display.shown_choices[int(detail)])
        elif kind in ("resume", "commit", "take_back"):
            link.send_spoken(kind, turn=turn)
        else:
            link.send(kind, turn=turn)

    def begin_turn(self, turn: int, reason: str) -> None:
        """Before anything of the new turn is sent. `reason` is that of the last row taken."""
        self._turn = turn
        if reason == "take_back":  # the two parts are one utterance
            return
        if reason == "cancel":  # an impatient tap, after what may have been a call for help
            self._link.send_queue.let_go()
        else:
            self._link.send_queue.withdraw()
        self._opening = self._plain_opening()

    def send_answer(self, now: int) -> None:
        """Send the touch that answered a note. It goes again on each new connection."""
        if self._display.idle_screen.answer:
            number, choice, at = self._display.idle_screen.answer
            self._link.send("noted", id=number, choice=choice, ago_s=elapsed(now, at) // 1000)

    def take_audio(self, frame: bytearray, count: int) -> None:
        """The core counts no sound until the first may be played, so the ring stays amber."""
        turn, jitter = protocol.header_id(frame), self._playback.jitter
        waiting = jitter.held_at == 0
        if self._step("audio", 0 if waiting else count, turn):
            self._playback.add(frame, protocol.HEADER_BYTES, count)
            jitter.arrived(time.ticks_ms(), count, self._link.round_trip_ms)
            if waiting and jitter.held_at < 0:
                self._step("audio", jitter.received, turn)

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
            if not self._facts.online:
                self._step("link", 1, _NO_TURN)
            elif self._connection != self._link.connections:  # the core never knew of the loss
                self._resume()
            self._connection = self._link.connections
            self.send_answer(time.ticks_ms())
        elif kind == "display":
            # For older units the title repeats the news, and must not outlive it here.
            title = "" if message["title"] == message.get("news") else message["title"]
            self._display.step(title, message["choices"])
        elif kind == "rest":
            self._display.idle_screen.take(message, time.ticks_ms())
        elif kind == "check_in":
            self._step(kind, 0, _NO_TURN)

    def _open(self, turn: int, reason: str) -> None:
        """By its key the gateway knows a conversation that comes again on a new connection."""
        self._opening = {"reason": reason, "key": binascii.hexlify(os.urandom(8)).decode()}
        if reason in protocol.PHRASES:
            phrases, pre_roll_ms = self._spotter.phrases(), self._spotter.pre_roll_ms
            self._opening.update(turn=turn, phrases=phrases, pre_roll_ms=pre_roll_ms)
        self._link.send("open", **self._opening)

    def _resume(self) -> None:
        """A reply that has begun goes on. Otherwise the utterance goes again."""
        link, playback = self._link, self._playback
        if self._facts.sound:
            link.send_queue.withdraw()
            heard = playback.speaker.heard(time.ticks_ms())
            playing = [self._turn, heard, playback.jitter.received]
            link.send_first("open", again=True, playing=playing, **self._plain_opening())
        else:
            playback.clear()
            self._display.new_turn()
            link.send_first("open", again=True, played=self._played, **self._opening)

    def _plain_opening(self) -> "Message":
        """Without a wake phrase, for when that is no longer in what will be sent."""
        if self._opening.get("reason") in protocol.PHRASES:
            return {"reason": "tap", "key": self._opening["key"]}
        return self._opening

    def _of_a_turn(self, kind: str, message: "Message") -> None:
        turn, value, jitter = message["turn"], 0, self._playback.jitter
        if turn > protocol.MAX_TURN:
            raise protocol.ProtocolError("there is no such turn")
        if kind == "hint":
            kind = "guess" if message.get("guess") is True else kind
            value = min(message["patience_ms"], protocol.MAX_UTTERANCE_MS)
            if message["pause"] != self._facts.utterance.pauses:
                turn = _NO_TURN  # the resident has spoken since
        elif kind == "end":
            value = int(message["goodbye"])
            if jitter.received and not self._facts.received:  # its first sentence broke off
                self._step("audio", jitter.received, turn)
        elif kind == "called":
            value = int(message["right"])
        elif kind == "mute":
            kind = "said_mute"  # used only while her words await their answer
        elif kind == "phase":
            value = int(message["phase"] == "thinking")
        if not self._step(kind, value, turn):
            return
        if kind == "heard":
            self._display.set("heard", drawable(message["text"]))
        elif kind == "caption":
            self._display.caption(message["text"], message["start"], message["samples"])
            jitter.sentence(message["start"], message["samples"])
        elif kind == "end":
            jitter.release()
        elif kind == "said_mute":
            self._mute(True)
