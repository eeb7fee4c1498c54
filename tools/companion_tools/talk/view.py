"""What one page shows, as the parts that have changed since it was last told."""

import base64
import io
from typing import Any

from companion_tools.simulator.home import VirtualHome
from companion_tools.simulator.narration import RUNTIME_NAMES
from companion_tools.store import conversations
from companion_tools.store.columns import utc_now
from companion_tools.talk.hardware import Hardware
from companion_tools.traces import wording

MAX_LINES = 300
MAX_TURNS = 20

Changes = dict[str, Any]


class View:
    def __init__(self, hardware: Hardware, home: VirtualHome, steps: list[str]) -> None:
        self._hardware, self._home, self._steps = hardware, home, steps
        self._told: Changes = {}
        self._screen_changes = -1
        self._records = 0
        self._narrator = wording.Narrator()

    def outside(self) -> Changes:
        """What is seen in the room."""
        hardware, unit = self._hardware, self._home.unit
        changes = self._changed(
            ring=unit.ring,
            state=unit.state,
            online=unit.online,
            network=hardware.network_up,
            duplex=hardware.duplex,
            runtime=RUNTIME_NAMES[unit.runtime],
        )
        if hardware.screen_changes != self._screen_changes:
            self._screen_changes, png = hardware.screen_changes, io.BytesIO()
            unit.screen().save(png, "PNG", compress_level=1)
            changes["screen"] = base64.b64encode(png.getvalue()).decode()
        return changes

    def inside(self) -> Changes:
        """What the firmware and the gateway know."""
        unit = self._home.unit
        records = unit.trace(first=self._records)
        self._records += len(records)
        changes = self._changed(
            dropped=(unit.status() or {}).get("dropped", {}),
            violations=list(unit.violations),
            turns=self._home.gateway.turns()[-MAX_TURNS:],
            steps=self._plan(),
        )
        if lines := list(self._narrator.tell(records))[-MAX_LINES:]:
            changes["trace"] = [
                {"time": f"{line.record['ts'] / 1000:.2f}", "kind": line.kind, "text": line.text}
                for line in lines
            ]
        if transitions := [record for record in records if record["kind"] == "transition"]:
            changes["transition"] = transitions[-1]
        return changes

    def _plan(self) -> list[dict[str, str]]:
        with self._home.gateway.store.read() as db:
            latest = conversations.of_unit(db, self._home.unit.parameters.unique_id, utc_now(), 1)
        marks: dict[str, str] = {}
        for conversation in latest:
            marks |= dict.fromkeys(conversation.finished, "done")
            marks |= dict.fromkeys(conversation.unfinished, "unfinished")
        current = next((step for step in self._steps if step not in marks), None)
        return [
            {"id": step, "mark": marks.get(step, "current" if step == current else "ahead")}
            for step in self._steps
        ]

    def _changed(self, **parts: Any) -> Changes:
        changes = {name: part for name, part in parts.items() if self._told.get(name, ...) != part}
        self._told |= changes
        return changes
