"""Holds the last seconds that were heard, so that an utterance is sent from its pre-roll on."""

from array import array

from companion import protocol
from companion.audio import mulaw
from companion.audio.vad.detector import FRAME_MS, FRAME_SAMPLES
from companion.audio.wake import spotter
from companion.net.link import Link
from companion.system.native import copy

_HELD_FRAMES = spotter.PRE_ROLL_MS // FRAME_MS + 2
_FRAMES_A_MESSAGE = 2


class Uplink:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._held = bytearray(_HELD_FRAMES * FRAME_SAMPLES)
        self._message = bytearray(protocol.HEADER_BYTES + _FRAMES_A_MESSAGE * FRAME_SAMPLES)
        self._next = self._sent = 0

    def begin(self, turn: int) -> None:
        self._message[: protocol.HEADER_BYTES] = protocol.header(protocol.AUDIO, turn)
        self._sent = 0

    def hold(self, frame: "array[int]") -> None:
        mulaw.encode(self._held, self._next * FRAME_SAMPLES, frame, FRAME_SAMPLES)
        self._next = (self._next + 1) % _HELD_FRAMES

    def send(self, utterance_ms: int, talk: bool) -> None:
        """Catch up with an utterance of this length, which ends at the last frame held."""
        frames = utterance_ms // FRAME_MS
        self._message[0] = protocol.TALK_AUDIO if talk else protocol.AUDIO
        self._sent = max(self._sent, frames - _HELD_FRAMES)
        while frames - self._sent >= _FRAMES_A_MESSAGE:
            at = protocol.HEADER_BYTES
            for _ in range(_FRAMES_A_MESSAGE):
                slot = (self._next - frames + self._sent) % _HELD_FRAMES
                at = copy(self._message, at, self._held, slot * FRAME_SAMPLES, FRAME_SAMPLES)
                self._sent += 1
            self._link.send_audio(self._message)
        if talk:  # which is never sent again
            self._link.send_queue.let_go()
