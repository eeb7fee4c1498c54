"""Queues messages for the gateway, in order, over a link that may be slower than speech.

An utterance's are kept once they are sent, so that a new connection can be given them again.
Adding and sending allocate nothing, except when a long utterance doubles the queue.
"""

from companion.net.websocket import WebSocket, WebSocketError
from companion.protocol import MAX_MESSAGE_BYTES
from companion.system.native import copy

SIZE = 1_056_000  # the longest utterance, and the reports that fall within it
_AT_REST = SIZE // 16  # 4 s of speech. Each collection reads every byte that is held
_HEAD = 4  # a message's kind, whether it is part of an utterance, and its length
_VOID = 0  # the kind of a message that is not to be sent after all
_AT_ONCE = 8  # messages, since catching up must not hold up the microphone


class SendQueue:
    def __init__(self) -> None:
        self._bytes = self._small = bytearray(_AT_REST)
        self._message = bytearray(MAX_MESSAGE_BYTES)
        self._sent = self._end = 0
        self.let_go()

    def let_go(self) -> None:
        """Stop keeping the utterance to resend on a new connection. What is unsent still goes."""
        self.whole = True  # all of the utterance so far is here
        self._kept_from = -1

    def withdraw(self) -> None:
        """Cancel all that is unsent of any utterance."""
        self.let_go()
        self._void(spoken=True)

    def rewind(self) -> None:
        """Prepare for a new connection: it gets the utterance from its start, and nothing else."""
        self._sent = self._end if self._kept_from < 0 else self._kept_from
        self._void(spoken=False)

    def waiting(self) -> int:
        return self._end - self._sent

    def shrink(self) -> None:
        """Give up the room that a long utterance took, if nothing is in it."""
        if not self._end:
            self._bytes = self._small

    def add(self, kind: int, data: bytearray, spoken: bool) -> None:
        count = len(data)
        if self._end + _HEAD + count > len(self._bytes):
            self._grow()
        held = self._bytes
        if self._end + _HEAD + count > len(held):
            self._end, self._sent = copy(held, 0, held, self._sent, self.waiting()), 0
            self.whole, self._kept_from = False, -1
        if self._end + _HEAD + count > len(held) or count > MAX_MESSAGE_BYTES:
            raise WebSocketError("the link is too slow")
        at = self._end
        held[at], held[at + 1] = kind, spoken
        held[at + 2], held[at + 3] = count >> 8, count & 0xFF
        self._end = copy(held, at + _HEAD, data, 0, count)
        if spoken and self.whole and self._kept_from < 0:
            self._kept_from = at

    def send(self, websocket: WebSocket) -> None:
        """Send only what the socket takes at once, since what it has cannot be withdrawn."""
        websocket.flush()
        left = _AT_ONCE
        while left and self.waiting() and not websocket.unsent():
            at, count = self._sent, self._length(self._sent)
            self._sent += _HEAD + count
            if self._bytes[at] != _VOID:
                copy(self._message, 0, self._bytes, at + _HEAD, count)
                websocket.send(self._bytes[at], self._message, count)
                websocket.flush()
                left -= 1
        if self._kept_from < 0 and not self.waiting():
            self._sent = self._end = 0

    def _grow(self) -> None:
        held = self._bytes
        if len(held) >= SIZE:
            return
        try:
            larger = bytearray(min(2 * len(held), SIZE))
        except MemoryError:  # the utterance is then sent, but not kept
            return
        larger[: len(held)] = held
        self._bytes = larger

    def _void(self, spoken: bool) -> None:
        at = self._sent
        while at < self._end:
            if self._bytes[at + 1] == spoken:
                self._bytes[at] = _VOID
            at += _HEAD + self._length(at)

    def _length(self, at: int) -> int:
        return self._bytes[at + 2] << 8 | self._bytes[at + 3]
