"""What one page shows, as the parts that have changed since it was last told."""

import base64
import io
from typing import Any

from companion_tools.device.traces import wording
from companion_tools.sim.narration import RUNTIME_NAMES
from companion_tools.sim.rehearsal.rehearsal import Rehearsal
from companion_tools.sim.rehearsal.scheme import Scheme

MAX_LINES = 300

Changes = dict[str, Any]


class View:
    def __init__(self, rehearsal: Rehearsal) -> None:
        self._rehearsal, self._unit = rehearsal, rehearsal.unit
        self._told: Changes = {}
        self._screen_changes = -1
        self._records = 0
        self._narrator = wording.Narrator()

    def room(self) -> Changes:
        """Return the changes to what is seen and heard in the resident's home."""
        unit, picture = self._unit, self._unit.picture
        changes = self._changed(
            ring=unit.ring,
            state=unit.state,
            online=unit.online,
            muted=picture.muted,
            responder=picture.responder,
            held=unit.held,
            backlight=unit.backlight,
            words=picture.words,
            buttons=[{"label": one.label, "box": one.box} for one in picture.buttons],
            lines=unit.transcript.lines(),
            waiting=self._rehearsal.typist.waiting(),
            wifi=self._rehearsal.wifi.shown(),
            network=unit.network_up,
            duplex=self._rehearsal.duplex,
            runtime=RUNTIME_NAMES[unit.runtime],
        )
        if unit.screen_changes != self._screen_changes:
            self._screen_changes, png = unit.screen_changes, io.BytesIO()
            unit.screen().save(png, "PNG", compress_level=1)
            changes["screen"] = base64.b64encode(png.getvalue()).decode()
        return changes

    def gateway(self) -> Changes:
        """Return the changes to the gateway's messages, agenda and plan."""
        gateway = self._rehearsal.gateway
        if isinstance(gateway, Scheme):
            return self._changed(
                resident=gateway.name,
                messages=gateway.messages(),
                due=gateway.due(),
                steps=gateway.steps(),
            )
        joined = {"site": gateway.site, "unit": gateway.unit_id}
        return self._changed(joined=joined, unreachable=gateway.problem)

    def firmware(self) -> Changes:
        """Return the firmware's new trace lines, and the changes to its counters."""
        unit = self._unit
        records = unit.trace(first=self._records)
        self._records += len(records)
        changes = self._changed(
            dropped=(unit.status() or {}).get("dropped", {}),
            violations=list(unit.violations),
            exceptions=list(unit.exceptions),
        )
        if lines := list(self._narrator.tell(records))[-MAX_LINES:]:
            changes["trace"] = [
                {"time": f"{line.record['ts'] / 1000:.2f}", "kind": line.kind, "text": line.text}
                for line in lines
            ]
        if transitions := [record for record in records if record["kind"] == "transition"]:
            changes["transition"] = transitions[-1]
        return changes

    def _changed(self, **parts: Any) -> Changes:
        changes = {name: part for name, part in parts.items() if self._told.get(name, ...) != part}
        self._told |= changes
        return changes
