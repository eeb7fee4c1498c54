"""A touch of the help control, kept until the gateway has it, through power cuts too."""

import json
import os
import struct

from companion.net.clock import WallClock
from companion.net.link import Link
from companion.system import flash
from companion.system.ticks import MASK, elapsed

FILE = "help.json"
FORMAT = 1
_REPEAT_MS = 10_000


def random_id() -> int:
    """Return an id that, unlike a counter, does not repeat when the flash is wiped."""
    number: int = struct.unpack("<I", os.urandom(4))[0]
    return number % MASK + 1


class HelpRequest:
    def __init__(self, link: Link, clock: WallClock) -> None:
        self.id = 0  # none is pending
        self._link, self._clock = link, clock
        self._at: int | None = None
        self._touched: int | None = None
        self._sent = self._connection = 0
        try:
            stored = json.loads(flash.read(FILE, 200) or b"")
            self.id, self._at = stored["id"], stored["at"]
        except (ValueError, KeyError, TypeError):
            pass
        self._stored_id = self.id

    def ask(self, now: int, turn: int = 0) -> None:
        """Send a request, or repeat the pending one. With a turn, the gateway answers aloud."""
        if not self.id:
            self.id, self._at, self._touched = random_id(), self._clock.now(), now
        self._send(now, {"turn": turn} if turn else {})

    def acknowledged(self, number: int) -> bool:
        """End the pending request if it has this id, and return whether it had."""
        if not self.id or number != self.id:
            return False
        self.id = 0
        return True

    def repeat(self, now: int) -> None:
        reconnected = self._connection != self._link.connections
        if self.id and self._link.online and (reconnected or elapsed(now, self._sent) > _REPEAT_MS):
            self._send(now, {})

    def unsaved(self) -> bool:
        return self.id != self._stored_id

    def store(self, between: "flash.Between" = flash.nothing) -> None:
        """Save a change. It is outside the flash budget, since it must not wait and is rare."""
        if self.unsaved():
            stored = {"format": FORMAT, "id": self.id, "at": self._at}
            flash.write(FILE, json.dumps(stored).encode(), between)
            self._stored_id = self.id

    def _send(self, now: int, fields: "dict[str, int]") -> None:
        seconds = self._clock.now()
        if self._at is None and seconds and self._touched is not None:
            self._at = seconds - elapsed(now, self._touched) // 1000
        if self._at:
            fields["at"] = self._at
        self._link.send("help", id=self.id, **fields)
        self._sent, self._connection = now, self._link.connections
