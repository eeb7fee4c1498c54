"""Sending a responder's voice to the unit as it comes. Each press of the button is one reply."""

import numpy as np

from companion.protocol import RATE
from companion_tools.audio import Samples, to_mulaw
from companion_tools.gateway.dialogue.reply.playback import FRAME_SAMPLES
from companion_tools.gateway.dialogue.session import Sender

LEAST_SAMPLES = RATE // 25  # in a frame, since each one costs the unit some milliseconds
MAX_UNSENT = 20 * RATE  # which only a page that sends faster than anybody speaks can reach
SILENCE = 50  # times quieter than the loudest sound, or 34 dB
FADE_SAMPLES = RATE // 16  # are played after the last sound


class LiveVoice:
    """Holds sound while the unit has no turn for it, or no room."""

    def __init__(self, link: Sender, buffer_samples: int) -> None:
        self._link, self._buffer = link, buffer_samples
        self._unsent = bytearray()
        self._turn = 0  # the unit's latest
        self._open = self._released = False  # its reply may be sent; the button was let go
        self._sent = self._played = self._loudest = 0
        self._silent = 0  # samples at the end

    def answer(self, turn: int) -> None:
        """Note the unit's turn. A new one can take a reply."""
        if turn != self._turn:
            self._turn, self._open, self._sent, self._played = turn, True, 0, 0
            self._flush()

    def say(self, codes: bytes) -> None:
        """Send a whole reply."""
        self._unsent += codes
        self.release()

    def add(self, samples: Samples) -> None:
        """Send more of what is being said. Raises `ValueError` if far too much is waiting."""
        if len(self._unsent) > MAX_UNSENT:
            raise ValueError("sound came faster than it can be played")
        peak = int(np.abs(samples, dtype=np.int32).max())
        self._loudest = max(self._loudest, peak)
        self._silent = self._silent + len(samples) if peak * SILENCE < self._loudest else 0
        self._unsent += to_mulaw(samples)
        self._released = False
        self._flush()

    def release(self) -> None:
        self._released = True
        self._flush()

    def progress(self, turn: int, samples: int) -> None:
        if turn == self._turn:
            self._played = min(samples, self._sent)
            self._flush()

    def _flush(self) -> None:
        least = 1 if self._released else LEAST_SAMPLES
        while self._open and len(self._unsent) >= least:
            count = min(len(self._unsent), FRAME_SAMPLES, self._played + self._buffer - self._sent)
            if not count:
                return
            self._link.send_audio(self._turn, bytes(self._unsent[:count]))
            del self._unsent[:count]
            self._sent += count
        if self._open and self._released and self._sent:
            # She may answer at once, and the microphone is off while the last silence is played.
            samples = max(self._sent - max(self._silent - FADE_SAMPLES, 0), 1)
            self._link.send("end", turn=self._turn, samples=samples, goodbye=False)
            self._open, self._loudest, self._silent = False, 0, 0
