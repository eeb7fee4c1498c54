"""What was seen of a unit during a run, and the report that is made of it."""

import base64
from dataclasses import dataclass, field
from typing import Any, TypedDict

from companion.system.ticks import MASK
from companion.turn import tracing

Rgb = tuple[int, int, int]
ReportRow = dict[str, Any]


class BoardReport(TypedDict):
    ring: list[ReportRow]
    touches: list[ReportRow]
    played: list[ReportRow]
    speaker: list[ReportRow]
    text: list[ReportRow]
    mic_samples_lost: int
    flash_writes: list[ReportRow]
    collections: list[ReportRow]
    resets: list[ReportRow]
    violations: list[str]


class RunReport(TypedDict):
    runtime: str
    transitions: list[ReportRow]
    dropped: dict[str, dict[str, int]]
    turns: list[ReportRow]
    exceptions: list[str]
    board: BoardReport


@dataclass
class Observations:
    """What the host has seen of a unit. Times are ms since it was first switched on."""

    ring: list[Rgb]
    state: str | None = None
    online: bool = False
    states: list[str | None] = field(default_factory=list)
    trace: list[ReportRow] = field(default_factory=list)
    ring_changes: list[ReportRow] = field(default_factory=list)
    touches: list[ReportRow] = field(default_factory=list)
    played: list[ReportRow] = field(default_factory=list)
    flash_writes: list[ReportRow] = field(default_factory=list)
    collections: list[ReportRow] = field(default_factory=list)
    resets: list[ReportRow] = field(default_factory=list)
    violations: list[str] = field(default_factory=list)
    exceptions: list[str] = field(default_factory=list)  # tracebacks, from the firmware's loop
    pictures: list[ReportRow] = field(default_factory=list)  # for a watcher to take
    backlight: int = 5  # of the vendor's nine levels
    mic_samples_lost: int = 0
    faces_seen: int = 0
    garbage_bytes: int = 0

    def enter(self, state: str | None, online: bool) -> None:
        if state != self.state:
            self.states.append(state)
        self.state, self.online = state, online

    def light(self, ms: float, grb: bytes) -> None:
        """Set the ring's LEDs. Those beyond the end of the data keep their colour."""
        lit = [(grb[i + 1], grb[i], grb[i + 2]) for i in range(0, len(grb) - 2, 3)]
        if lit[:1] not in ([], self.ring[:1]):
            self.ring_changes.append({"ts": int(ms), "rgb": list(lit[0])})
        self.ring = lit + self.ring[len(lit) :]

    def add_trace(self, ms: float, ticks: int, first: int, packed: str) -> None:
        """Add trace records on the host's clock, given the unit's `ticks` at `ms`."""
        for entry in tracing.decode(base64.b64decode(packed), first):
            self.trace.append(entry | {"ts": int(ms) - (ticks - entry["ts"] & MASK)})

    def violate(self, text: str) -> None:
        if text not in self.violations:
            self.violations.append(text)

    def add_exception(self, traceback: str) -> None:
        """Keep one traceback for each place and error, however often it is raised again."""
        innermost = traceback.strip().rpartition('File "')[2]
        if not any(known.endswith(innermost) for known in self.exceptions):
            self.exceptions.append(traceback.strip())


def failures(report: RunReport) -> list[str]:
    """Return what the firmware did wrong in a run, for the terminal."""
    raised = [f"the firmware raised an exception:\n{text}" for text in report["exceptions"]]
    return raised + [f"violation: {text}" for text in report["board"]["violations"]]


def since(start: int, entries: list[ReportRow]) -> list[ReportRow]:
    """Return the entries from `start` on, with their times counted from it."""
    return [one for one in shift(start, entries) if one["ts" if "ts" in one else "start"] >= 0]


def shift(start: int, entries: list[ReportRow]) -> list[ReportRow]:
    """Return the entries with their times counted from `start`."""
    return [
        entry | {key: entry[key] - start for key in ("ts", "start", "end") if key in entry}
        for entry in entries
    ]
