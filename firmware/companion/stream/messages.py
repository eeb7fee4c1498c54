"""Translates between the core and the link: messages into inputs, and the outbox into messages."""

import binascii
import os
import time

from companion import english, protocol
from companion.drivers import board
from companion.stream.playback import BUFFER_SAMPLES
from companion.system.ticks import elapsed
from companion.turn import fsm
from companion.turn.tracing import HELP
from companion.ui.text import drawable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from companion.audio.wake.spotter import Spotter
    from companion.help.help_news import HelpNews
    from companion.help.help_request import HelpRequest
    from companion.net.link import Link
    from companion.stream.playback import Playback
    from companion.ui.display import UnitDisplay

_NO_TURN = 0
_MAX_NAME = 32  # characters, so that a responder's is never on a second page


def hello(version: str) -> str:
    return protocol.encode(
        "hello",
        protocol=protocol.VERSION,
        unit=board.unit_id(),
        version=version,
        buffer_samples=BUFFER_SAMPLES,
        max_choices=protocol.MAX_CHOICES,
    )


class TurnMessages:
    """The unit's end of a conversation with the gateway. It reports, and the core decides."""

    def __init__(
        self,
        step: "Callable[[str, int, int], bool]",
        facts: fsm.Facts,
        link: "Link",
        help_request: "HelpRequest",
        news: "HelpNews",
        display: "UnitDisplay",
        playback: "Playback",
        spotter: "Spotter",
        mute: "Callable[[bool], None]",
    ) -> None:
        self._spotter, self._mute = spotter, mute
        self.responder = ""  # who was last put through
        self._opening: protocol.Message = {}  # the fields of the conversation's `open`
        self._played = [0, 0]  # the last `played`, in case it was lost with the link
        self._step, self._facts, self._link, self._news = step, facts, link, news
        self._help, self._display, self._playback = help_request, display, playback

    def send(self, now: int, kind: str, turn: int, detail: "str | int") -> None:
        """Carry out one entry of the machine's outbox."""
        link = self._link
        if kind == "help":
            self._help.ask(now, _NO_TURN if self._facts.talk else turn)
        elif kind == "open":
            self._open(turn, str(detail))
        elif kind == "reopen":
            self._reopen(now, turn)
        elif kind == "turn_ended":
            self._end_turn(str(detail))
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

    def send_answer(self, now: int) -> None:
        """Send the touch that answered a note. It goes again on each new connection."""
        if self._display.idle_screen.answer:
            number, choice, at = self._display.idle_screen.answer
            self._link.send("noted", id=number, choice=choice, ago_s=elapsed(now, at) // 1000)

    def report_link(self, now: int) -> None:
        """Give the core an input for each way in which the link has changed."""
        link, facts = self._link, self._facts
        if facts.open and link.may_resume() != facts.resumable:
            self._step("resumable", not facts.resumable, _NO_TURN)
        if facts.open and link.online and link.struggling(now) != facts.slow:
            self._step("slow", not facts.slow, _NO_TURN)
        if facts.online and not link.online:
            self._step("offline", link.silent_ms(now), _NO_TURN)
            if facts.help and not facts.open:
                self._display.step("", [])  # it may be a question that nobody now waits on

    def take_audio(self, frame: bytearray, count: int) -> None:
        turn = protocol.header_id(frame)
        if self._step("audio", count, turn):
            self._playback.add(frame, protocol.HEADER_BYTES, count)
            self._playback.jitter.arrived(time.ticks_ms(), count, self._link.round_trip_ms)
            self._report_jitter_buffer(turn)

    def follow_help(self) -> None:
        """Tell the core and the screen how a call for help stands."""
        if self._news.state() != self._facts.help:
            self._step("help_state", HELP.index(self._news.state()), _NO_TURN)
        self._display.set("news", self._news.words(self._facts.helping or self._facts.talk))

    def take(self, message: "protocol.Message") -> None:
        """Take a control message from the gateway."""
        self.follow_help()  # at once, since the next message may be an error
        kind = message["type"]
        if "turn" in protocol.FROM_GATEWAY[kind]:
            self._of_a_turn(kind, message)
        elif kind == "welcome":
            if not self._facts.online:
                self._step("online", 0, _NO_TURN)
            self.send_answer(time.ticks_ms())
        elif kind == "display":
            self._display.step(message["title"], message["choices"])
        elif kind == "rest":
            self._display.idle_screen.take(message, time.ticks_ms())
        elif kind in ("check_in", "ring", "hang_up"):
            self._step(kind, 0, _NO_TURN)
        elif kind == "put_through" and self._step(kind, 0, _NO_TURN):
            self.responder = drawable(message["name"][:_MAX_NAME]).strip() or english.SOMEBODY

    def _open(self, turn: int, reason: str) -> None:
        """Open a conversation, with a key by which the gateway knows it on a new connection."""
        self._opening = {"reason": reason, "key": binascii.hexlify(os.urandom(8)).decode()}
        if reason in protocol.PHRASES:
            phrases, pre_roll_ms = self._spotter.phrases(), self._spotter.pre_roll_ms
            self._opening.update(turn=turn, phrases=phrases, pre_roll_ms=pre_roll_ms)
        self._link.send("open", **self._opening)

    def _reopen(self, now: int, turn: int) -> None:
        """On a new connection, ask for the rest of a reply, or else send the utterance again."""
        link, playback = self._link, self._playback
        if self._facts.sound:
            link.send_queue.withdraw()
            playing = [turn, playback.speaker.heard(now), playback.jitter.received]
            link.send_first("open", again=True, playing=playing, **self._plain_opening())
        else:
            playback.clear()
            self._display.new_turn()
            link.send_first("open", again=True, played=self._played, **self._opening)

    def _end_turn(self, unsent: str) -> None:
        if unsent == fsm.WITHDRAW:
            self._link.send_queue.withdraw()
        elif unsent == fsm.FINISH:
            self._link.send_queue.let_go()
        if unsent != fsm.JOIN:
            self._opening = self._plain_opening()

    def _plain_opening(self) -> "protocol.Message":
        """Return the `open` without its wake phrase, for when that will not be sent again."""
        if self._opening.get("reason") in protocol.PHRASES:
            return {"reason": "tap", "key": self._opening["key"]}
        return self._opening

    def _report_jitter_buffer(self, turn: int) -> None:
        withheld = self._playback.jitter.held_at == 0
        if withheld != self._facts.withheld:
            self._step("withheld", withheld, turn)

    def _of_a_turn(self, kind: str, message: "protocol.Message") -> None:
        turn, value, jitter = message["turn"], 0, self._playback.jitter
        if turn > protocol.MAX_TURN:
            raise protocol.ProtocolError("there is no such turn")
        if kind == "hint":
            kind = "seems_finished" if message.get("guess") is True else "finished"
            value = min(message["patience_ms"], protocol.MAX_UTTERANCE_MS)
            if message["pause"] != self._facts.utterance.pauses:
                kind = "late_hint"  # the resident has spoken since
        elif kind == "end":
            value, wait_ms = int(message["goodbye"]), message.get("wait_ms")
            if type(wait_ms) is int and wait_ms > 0:
                self._step("wait", min(wait_ms, protocol.MAX_WAIT_MS), turn)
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
            self._report_jitter_buffer(turn)
        elif kind == "end":
            jitter.release()
            if self._facts.talk:  # what follows is silence, in which she may already be answering
                self._playback.ends_at = message["samples"]
        elif kind == "said_mute":
            self._mute(True)
