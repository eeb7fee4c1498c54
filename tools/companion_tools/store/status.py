"""Reading a unit's status, which may come from any version of the firmware, or a broken one."""

import re
from typing import Any

from companion.protocol import MAX_UTTERANCE_MS
from companion_tools.store.columns import storable

MAX_COUNTERS = 64
_NAME = re.compile(r"\w{1,32}", re.ASCII)
_TYPES = {
    **dict.fromkeys(("state", "version", "safe_mode", "panel"), str),
    **dict.fromkeys(("boot", "uptime_s", "state_ms", "loops", "cut_off"), int),
    **dict.fromkeys(("muted", "mains", "switching_off", "hearing_ok", "talks"), bool),
    **dict.fromkeys(("dropped", "refused", "link", "heap", "mic", "settings"), dict),
}

Counter = tuple[str, str, str]  # counter, kind, state


def clean(status: dict[str, Any]) -> dict[str, Any]:
    """Return a status without known fields of the wrong type, or values that cannot be stored."""
    kept: dict[str, Any] = _plain(status, depth=4)
    return {name: v for name, v in kept.items() if type(v) is _TYPES.get(name, type(v))}


def _plain(value: object, depth: int) -> Any:
    if isinstance(value, str):
        return storable(value)[:300]
    if isinstance(value, int | float):
        return value if abs(value) < 1 << 40 else None
    if isinstance(value, dict) and depth:
        return {name: _plain(v, depth - 1) for name, v in value.items() if _NAME.fullmatch(name)}
    if isinstance(value, list) and depth:
        return [_plain(item, depth - 1) for item in value]
    return None


def patience_ms(status: dict[str, Any]) -> int | None:
    match status:
        case {"settings": {"patience_ms": int(ms)}} if 0 < ms <= MAX_UTTERANCE_MS:
            return ms
    return None


def counters(status: dict[str, Any]) -> dict[Counter, int]:
    """Return the counters of a clean status, each counted since the unit's boot."""
    found = {("cut_off", "", ""): status.get("cut_off")}
    found["mic_restarts", "", ""] = status.get("mic", {}).get("restarts")
    for kind, states in status.get("dropped", {}).items():
        if isinstance(states, dict):
            found |= {("dropped", kind, state): count for state, count in states.items()}
    found |= {("refused", kind, ""): count for kind, count in status.get("refused", {}).items()}
    # An idle unit drops every frame of its microphone. That says nothing, and would hide the rest.
    found.pop(("dropped", "mic", "IDLE"), None)
    valid = [(key, count) for key, count in found.items() if type(count) is int and count > 0]
    return dict(valid[:MAX_COUNTERS])


def rises(before: dict[str, Any], after: dict[str, Any]) -> dict[Counter, int]:
    """Return how much each counter rose between two statuses."""
    old = counters(before) if before.get("boot") == after.get("boot") else {}
    return {
        key: count - old.get(key, 0) if count > old.get(key, 0) else count
        for key, count in counters(after).items()
        if count != old.get(key)
    }
