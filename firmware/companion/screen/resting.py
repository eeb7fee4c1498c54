"""What the gateway wants shown in IDLE: a note until it is acknowledged, and a day clock."""

from companion.screen.text import drawable
from companion.ticks import elapsed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from companion.protocol import Message

CLOCK_MS = 65_000  # a new face comes each minute, so an older one may be wrong


class Resting:
    def __init__(self) -> None:
        self.note, self.note_id, self._at = "", 0, 0
        self.clock: list[str] = []

    def take(self, message: "Message", now: int) -> None:
        self.note, self.note_id, self._at = drawable(message["note"]), message["id"], now
        face = message["clock"]
        self.clock = [drawable(str(line)) for line in face] if len(face) == 3 else []

    def expire(self, now: int) -> None:
        if self.clock and elapsed(now, self._at) > CLOCK_MS:
            self.clock = []
