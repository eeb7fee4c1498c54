"""How the unit is: for the watchdog, the gateway and the REPL. No secrets, and nobody's words."""

import time

import machine

import companion
from companion.drivers import board
from companion.drivers.blackbox import Blackbox
from companion.fsm import IDLE
from companion.help_request import random_id
from companion.ticks import elapsed
from companion.trace_upload import TraceUpload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from companion.loop import Loop

STATUS_EVERY_MS = 30_000
_SECRET = ("token", "wifi")


class Health:
    def __init__(self, loop: "Loop") -> None:
        self.boot = random_id()
        self.last_error = ""
        self.upload = TraceUpload(loop.trace, loop.link, self.boot, loop.now, loop.clock.now() or 0)
        self.blackbox = Blackbox(loop.trace, self.boot)
        self._loop = loop
        self._watchdog = board.watchdog(board.WATCHDOG_MS)
        self._passes = self._uptime_s = self._mic_restarts = self._reported_on = 0
        self._second = self._reported_at = loop.now
        self._reported_idle = True
        loop.trace.fault(loop.now, IDLE, "reset", machine.reset_cause())

    def poll(self) -> None:
        loop = self._loop
        now, link, idle = loop.now, loop.link, loop.core.state == IDLE
        self._passes = self._passes % 0x3FFFFFFF + 1
        if elapsed(now, self._second) >= 1000:
            self._second = time.ticks_add(self._second, 1000)
            self._uptime_s += 1
        if loop.audio.mic_restarts != self._mic_restarts:
            self._mic_restarts = loop.audio.mic_restarts
            loop.trace.fault(now, loop.core.state, "microphone")
        if loop.audio.making_progress(now, not loop.core.facts.muted):
            self._watchdog.feed()
        self.blackbox.save()
        self.upload.poll(now, idle)
        changed = idle != self._reported_idle or link.connections != self._reported_on
        if changed or elapsed(now, self._reported_at) >= STATUS_EVERY_MS:
            self._reported_at, self._reported_idle, self._reported_on = now, idle, link.connections
            self.blackbox.anchor(now, loop.clock.now() or 0)
            if link.online:
                link.send("status", status=self.status())

    def status(self) -> "dict[str, object]":
        loop = self._loop
        core, link = loop.core, loop.link
        dropped = {name: _counted(counts) for name, counts in loop.trace.dropped.items()}
        return {
            "state": core.state,
            "state_ms": elapsed(loop.now, core.conversation.entered),
            "loops": self._passes,
            "version": companion.VERSION,
            "unit": board.unit_id(),
            "boot": self.boot,
            "uptime_s": self._uptime_s,
            "muted": core.facts.muted,
            "dropped": {name: counts for name, counts in dropped.items() if counts},
            "refused": _counted(loop.trace.refused),
            "cut_off": core.cut_off,
            "link": {
                "state": "online" if link.online else "offline",
                "error": link.problem,
                "rssi": link.wifi.rssi(),
                "connections": link.connections,
            },
            "heap": {"free": loop.heap.free},
            "hearing_ok": loop.hearing_ok,
            "mic": {"frames": loop.audio.mic.frames, "restarts": loop.audio.mic_restarts},
            "camera": loop.face.working if loop.face else None,
            "mains": board.on_mains(),
            "help_pending": loop.help.id != 0,
            "last_error": self.last_error,
            "settings": {key: value for key, value in loop.settings.items() if key not in _SECRET},
        }


def _counted(counts: "dict[str, int]") -> "dict[str, int]":
    return {key: count for key, count in counts.items() if count}
