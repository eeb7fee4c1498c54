"""Reports the unit's status and trace, with no secrets and nobody's words."""

import time

import machine

from companion.diagnostics.trace_upload import TraceUpload
from companion.drivers import board, panel
from companion.drivers.blackbox import Blackbox
from companion.drivers.power import Power, battery
from companion.help.help_request import random_id
from companion.system.heap import Heap
from companion.system.ticks import elapsed
from companion.turn.fsm import IDLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from companion.net.clock import WallClock
    from companion.net.link import Link
    from companion.turn.tracing import Trace

    Status = dict[str, object]

STATUS_EVERY_MS = 30_000


class HealthReporter:
    def __init__(
        self, link: "Link", clock: "WallClock", power: Power, trace: "Trace", now: int
    ) -> None:
        self.last_error = ""
        self.heap = Heap(now)
        self._power, self._panel = power, panel.found().get("panel")
        self._link, self._clock, self._boot = link, clock, random_id()
        self.upload = TraceUpload(trace, link, self._boot, now, clock.now() or 0)
        self.blackbox = Blackbox(trace, self._boot)
        self.watchdog = board.watchdog(board.WATCHDOG_MS)
        self._passes = self._uptime_s = self._reported_on = self._cut_offs = 0
        self._second = self._reported_at = now
        self._reported_idle = True
        trace.fault(now, IDLE, "reset", machine.reset_cause())

    def note_cut_offs(self, count: int) -> None:
        """Report a new cut-off at once, so that the resident's next turn gets more patience."""
        if count != self._cut_offs:
            self._cut_offs = count
            self.report_at_once()

    def report_at_once(self) -> None:
        self._reported_on = -1

    def poll(self, now: int, idle: bool, whole_status: "Callable[[], Status]") -> None:
        link = self._link
        self._passes = self._passes % 0x3FFFFFFF + 1
        if elapsed(now, self._second) >= 1000:
            self._second = time.ticks_add(self._second, 1000)
            self._uptime_s += 1
        self.blackbox.save()
        self.upload.poll(now, idle)
        changed = idle != self._reported_idle or link.connections != self._reported_on
        if changed or elapsed(now, self._reported_at) >= STATUS_EVERY_MS:
            self._reported_at, self._reported_idle, self._reported_on = now, idle, link.connections
            self.blackbox.anchor(now, self._clock.now() or 0)
            if link.online:
                link.send("status", status=whole_status())

    def status(self) -> "Status":
        link = self._link
        status: Status = {
            "loops": self._passes,
            "unit": board.unit_id(),
            "boot": self._boot,
            "uptime_s": self._uptime_s,
            "link": {
                "state": "online" if link.online else "offline",
                "error": link.problem,
                "rssi": link.wifi.rssi(),
                "connections": link.connections,
            },
            "heap": self.heap.sizes,
            "panel": self._panel,
            "mains": self._power.mains,
            "battery": battery(),
            "last_error": self.last_error,
        }
        return dict(status, switching_off=True) if self._power.switching_off else status
