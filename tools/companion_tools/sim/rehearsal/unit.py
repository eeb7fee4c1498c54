"""The virtual unit behind the rehearsal page."""

from collections import deque
from typing import Any

import numpy as np

from companion.turn.fsm import IDLE, LISTENING
from companion_tools.audio import Samples
from companion_tools.sim.board.room import PER_MS
from companion_tools.sim.board.unit import Moment, VirtualUnit
from companion_tools.sim.rehearsal.screen_content import ScreenContent
from companion_tools.sim.rehearsal.transcript import Transcript

_HEAD_START_MS = 80  # lets the next piece of the microphone's stream be late without a hole
_BACKLOG_MS = 200
_LISTENING_BACKLOG_MS = 3000
_CLICK_MS = 250  # longer than any stall but a handshake
_STEADY_MS = 1500  # after which another touch is no tremor
_WAKE_MS = 1500  # from the end of a phrase
_HOLD_MS = 240_000  # so that words left in the box do not keep it listening for ever


class RehearsalUnit(VirtualUnit):
    """A virtual unit with a live microphone, typed speech and a running transcript."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.picture, self.transcript = ScreenContent(), Transcript()
        self.played: deque[Samples] = deque(maxlen=200)  # steps that the page has not yet taken
        self.typing = self.voicing = False  # a sentence is being typed, or made into sound
        self.saying = ""  # the typed sentence in the room, until it is answered or given up
        self._listening_since = 0
        self._fed_until = self._said_until = 0  # samples
        self._change(watched=True)
        self.follow(self._follow)

    @property
    def backlight(self) -> int:
        return self._record.backlight

    @property
    def network_up(self) -> bool:
        return bool(self._rig.world["router"])

    @property
    def screen_changes(self) -> int:
        return self._rig.screen.changes

    @property
    def held(self) -> bool:
        """Whether it is kept listening until a typed sentence is ready."""
        listening = self.state == LISTENING and self.now - self._listening_since < _HOLD_MS
        return (self.typing or self.voicing) and listening and not self.saying

    def tap(self, x: int = 160, y: int = 120, ms: int = _CLICK_MS) -> None:
        super().tap(x, y, ms)

    def tap_to_move(self, point: tuple[int, int]) -> bool:
        """Tap, and return whether the state changed. A touch may be taken for a tremor."""
        before, steady_at = self.state, self.now + _STEADY_MS
        self.tap(*point)
        self.wait_until(lambda: self.state != before or self.now >= steady_at)
        return self.state != before

    def hear(self, data: bytes) -> None:
        """Feed in the page's microphone, dropping sound while the unit is far behind."""
        samples = np.frombuffer(data, "<i2")
        backlog_ms = self._fed_until / PER_MS - self.now
        most_ms = _LISTENING_BACKLOG_MS if self.state == LISTENING else _BACKLOG_MS
        if backlog_ms > most_ms or self.saying or self.held:
            return
        if backlog_ms <= 0:
            self._feed(np.zeros(_HEAD_START_MS * PER_MS, np.int16))
        self._feed(samples)

    def say(self, text: str, samples: Samples) -> None:
        """Play a typed sentence in the room."""
        with self._lock:
            self._feed(samples)
            self.saying, self._said_until = text, self._fed_until
            self.transcript.add_typed(text)

    def _feed(self, samples: Samples) -> None:
        self._fed_until = max(self._fed_until, self.now * PER_MS) + len(samples)
        self.feed(samples)

    def _follow(self, moment: Moment) -> None:
        sound = self.speaker(moment.began)
        if sound.any():
            self.played.append(sound)
        while self._record.pictures:
            self.picture = ScreenContent.of(self._record.pictures.pop(0))
            self.transcript.follow(self.picture)
        if self.saying:
            self._follow_sentence(self.now - self._said_until / PER_MS)
        if self.state != LISTENING:
            self._listening_since = self.now
        if self.held != self._rig.world["held"]:
            self._change(held=self.held)

    def _follow_sentence(self, over_ms: float) -> None:
        if self.state == IDLE and over_ms >= _WAKE_MS:
            self.transcript.give_up("This did not wake it. Try again, or click its screen.")
        if self.picture.responder and over_ms >= 0:
            self.transcript.give_up(f"This went to {self.picture.responder}, and to nobody else.")
        if over_ms >= 0 and not self.transcript.awaits_answer:
            self.saying = ""
