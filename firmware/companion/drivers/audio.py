"""Switches between the microphone and the speaker, which share their clock pins."""

import time

from companion.audio.echo import Echo
from companion.drivers.microphone import Microphone
from companion.drivers.speaker import Speaker
from companion.system.ticks import elapsed

_STUCK_MS = 12_000  # longer than the turn machine waits for a gateway that has stalled


class Audio:
    def __init__(self, pdm: "dict[str, int] | None") -> None:
        self.duplex = bool(pdm)
        self.echo = Echo() if pdm else None
        self.speaker = Speaker(self.echo)
        self.mic = Microphone(pdm)
        self.mic_restarts = 0

    def route(self, now: int, listen: bool, play: bool, gain: int) -> None:
        """Move one step towards what is wanted, without waiting."""
        mic, speaker = self.mic, self.speaker
        if mic.dead(now):
            self.mic_restarts += 1
            mic.stop(now)
        if mic.stopping() or not listen or gain != mic.gain or (play and not self.duplex):
            mic.stop(now)
        if speaker.running and not play and speaker.silent(now):
            speaker.end()
        if play and not speaker.running and (self.duplex or not mic.running):
            speaker.start(now)
        if listen and not mic.running and (self.duplex or not (play or speaker.running)):
            if self.echo and gain != mic.gain:
                self.echo.relearn()
            mic.start(now, gain)

    def making_progress(self, now: int, listen: bool) -> bool:
        """Return whether the audio is alive, and so whether to feed the watchdog."""
        if self.speaker.running and elapsed(now, self.speaker.queued_at) > _STUCK_MS:
            return False
        if self.mic.running:
            return elapsed(now, self.mic.alive_at) < 1000
        return self.speaker.running or not listen

    def close(self) -> None:
        """Leave both stopped. Their tasks would otherwise outlive even a soft reset."""
        began = time.ticks_ms()
        self.speaker.forget()
        while self.mic.running or self.speaker.running:
            now = time.ticks_ms()
            self.mic.read(now)
            self.route(now, False, False, 0)
            if elapsed(now, began) > 1000:
                self.speaker.end()
            time.sleep_ms(5)
