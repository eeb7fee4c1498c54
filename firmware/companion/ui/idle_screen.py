"""What the gateway wants shown in IDLE: a note until it is answered, and a day clock."""

from companion import protocol
from companion.english import OK
from companion.system.ticks import elapsed
from companion.ui.text import drawable

CLOCK_MS = 65_000  # a new face comes each minute, so an older one may be wrong
QUESTION_MS = 3 * 3_600_000  # offline. After that it could be taken for the next dose's


class IdleScreen:
    def __init__(self) -> None:
        self.note, self.note_id, self.choices = "", 0, [OK]
        self.clock: list[str] = []
        # A note's id, the choice and its time, until the gateway has taken that note away
        self.answer: tuple[int, str, int] | None = None
        self._at = self._online_at = 0

    def take(self, message: "protocol.Message", now: int) -> None:
        self.note, self.note_id = drawable(message["note"]), message["id"]
        self._at = self._online_at = now
        face, choices = message["clock"], message.get("choices")
        self.clock = [drawable(str(line)) for line in face] if len(face) == 3 else []
        asks = isinstance(choices, list) and len(choices) == 2
        self.choices = [drawable(str(one)) for one in message["choices"]] if asks else [OK]
        if self.answer and self.answer[0] != self.note_id:
            self.answer = None

    def choose(self, index: int, now: int) -> None:
        self.answer, self.note = (self.note_id, self.choices[index], now), ""

    def expire(self, now: int, online: bool) -> None:
        if self.clock and elapsed(now, self._at) > CLOCK_MS:
            self.clock = []
        if online:
            self._online_at = now
        elif len(self.choices) > 1 and elapsed(now, self._online_at) > QUESTION_MS:
            self.note = ""
