"""Tells the host the firmware's state, status, trace and screen, while the loop sleeps.

It changes one thing, and only for the rehearsal page: it can hold the wait for speech.
"""

from virtual import clock, heap, host, loader
from virtual.modules import time
from virtual.runtime import Any

TRACE_EVERY_US = 500_000  # well before the firmware's ring of records wraps

_loop: "Any" = None
_state: "str | None" = None
_online = False
_picture: "Any" = None
_reason = ""  # of the last move that the screen was told of
_next_record = 0
_trace_due = 0


def watch() -> None:
    """Report what has changed since the last call."""
    global _loop, _state, _online, _next_record
    package = loader.modules.get("companion")
    # Firmware 0.1 keeps its loop in the package.
    loop = getattr(getattr(package, "_runner", None), "loop", getattr(package, "_loop", None))
    if loop is not _loop:
        _read_trace()
        if loop is None or _loop is None or loop.trace is not _loop.trace:
            _next_record = 0
        _loop = loop
        if loop and hasattr(loop, "display"):
            _note_reasons(loop.display)
    state, online = (loop.core.state, loop.core.online) if loop else (None, False)
    if state != _state or online != _online:
        _state, _online = state, online
        clock.emit("state", state, online)
        _read_trace()
    elif clock.now >= _trace_due:
        _read_trace()
    if host.world["watched"]:
        _read_picture()
    if host.world["held"] and state == "LISTENING":
        _loop.core.machine._deadline_from = _loop.now


def look() -> None:
    """Report the firmware's status and the rest of its trace, in no virtual time."""
    clock.frozen = True
    try:
        watch()
        _read_trace()
        clock.emit("garbage", heap.used() - heap.live)
        clock.emit("status", _loop.status() if _loop else None)
    finally:
        clock.frozen = False


def _note_reasons(display: "Any") -> None:
    follow = display.follow

    def noting(state: str, reason: str, now: int) -> None:
        global _reason
        _reason = reason
        follow(state, reason, now)

    display.follow = noting


def _read_trace() -> None:
    global _next_record, _trace_due
    _trace_due = clock.now + TRACE_EVERY_US
    while _loop:
        first, data = _loop.trace.read(_next_record)
        if not data:
            return
        clock.emit("trace", time.ticks_at(clock.now), first, host.pack(data))
        tracing = loader.modules[type(_loop.trace).__module__]  # wherever this release keeps it
        _next_record = first + len(data) // tracing.RECORD_BYTES


def _read_picture() -> None:
    """Report the screen's words and buttons, and what is being heard and said."""
    global _picture
    picture = getattr(getattr(_loop, "display", None), "_picture", None)
    if picture is _picture:
        return
    _picture, shown = picture, {}
    if picture:
        content, strokes = _loop.display.content, picture.header + picture.body
        shown = {
            "state": _loop.core.state,
            "reason": _reason,
            "muted": content.muted,
            "heard": content.heard,
            "responder": getattr(content, "responder", ""),  # which a released unit lacks
            "caption": " ".join(content.caption),
            "texts": [stroke[1:4] for stroke in strokes if stroke[0] == "text"],
            "code": "".join([stroke[1] for stroke in strokes if stroke[0] == "drawQR"]),
            "buttons": picture.buttons,
        }
    clock.emit("picture", shown)
