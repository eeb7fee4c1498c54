"""Feeds today's core a trace one record at a time, and compares its transitions with those."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from itertools import takewhile
from typing import Any

from companion.audio.vad.detector import FRAME_MS
from companion.system.ticks import MASK, elapsed
from companion.turn.core import Core
from companion.turn.fsm import DEADLINE_MS, LISTENING
from companion.turn.tracing import Trace
from companion_tools.device.traces import released_inputs
from companion_tools.device.traces.file import Record

# A night's silence is millions of frames, and after the longest deadline they change nothing.
MOST_REPEATS = DEADLINE_MS[LISTENING] // FRAME_MS
_SETTINGS = ("patience_ms", "threshold", "wake", "duplex")


@dataclass
class Difference:
    """A place where today's core moved otherwise than the unit did, or only one of them moved."""

    line: int | None
    recorded: Record | None
    made: Record | None
    state: str  # that today's core is left in
    # Where it went on listening, in ms from the recorded transition:
    heard_for_ms: int = 0  # how much more of the microphone the trace holds
    voice_after_ms: int | None = None
    then: Record | None = None  # the transition that it made later instead


class _Transitions(Trace):
    """Keeps only the transitions that are yet to be compared."""

    def __init__(self) -> None:
        self.made: deque[Record] = deque()

    def transition(self, now: int, source: str, to: str, reason: str, cause: str) -> None:
        self.made.append({"from": source, "to": to, "reason": reason, "ts": now, "cause": cause})

    def _ignore(self, *_: Any, **__: Any) -> None:
        pass

    refusal = facts = input = _ignore

    def add_idle_frame(self, now: int) -> bool:
        return False


class Follower:
    """A core that follows a trace from the facts of an idle unit, with any changed settings."""

    def __init__(self, idle: Record, changes: Mapping[str, Any]) -> None:
        self.matched: Record | None = None  # the last transition that it made as recorded
        self._transitions = _Transitions()
        self._core = Core(self._transitions, idle["ts"])
        self._core.machine.turn = idle["turn"]
        for name in ("online", "muted", "mic_settled", "wakes_in_a_row"):
            setattr(self._core.facts, name, idle[name])
        self._core.facts.help = idle.get("help", "")
        self._last = self._facts = idle
        self.change(changes)

    def change(self, changes: Mapping[str, Any]) -> None:
        self._changes = changes
        settings = {name: self._facts[name] for name in _SETTINGS}
        self._core.configure(self._last["ts"], **{**settings, **changes})

    def follow(self, record: Record) -> Difference | None:
        """Take the next record, and return any difference that it shows."""
        kind, made = record["kind"], self._transitions.made
        if record["ts"] != self._last["ts"]:
            self._end_pass()
        if kind == "transition":
            return self._compare(record)
        if made and kind in ("input", "drop", "facts"):
            return self._unrecorded()
        if kind == "facts":
            self._facts = record
            self.change(self._changes)
        elif kind in ("input", "drop"):
            for now, value in self._inputs(record):
                if record["input"] in released_inputs.NAMES:
                    self._core.machine.advance(now)
                    released_inputs.take(self._core.machine, record["input"], value)
                else:
                    name = released_inputs.renamed(self._core.machine, record["input"])
                    self._core.step(name, now, value, record.get("turn", 0))
        self._last = record
        return None

    def finish(self) -> Difference | None:
        self._end_pass()
        return self._unrecorded() if self._transitions.made else None

    def listen_on(self, difference: Difference, later: Iterable[Record]) -> None:
        """Replay the frames after the unit ended a turn, to find when today's core would."""
        core, began = self._core, self._last["ts"]
        for record in takewhile(lambda record: record["kind"] != "transition", later):
            if record.get("input") != "mic":
                continue
            frames, self._last = self._inputs(record), record
            for now, score in frames:
                core.step("mic", now, score)
                core.tick(now)
                difference.heard_for_ms = elapsed(now, began)
                if self._transitions.made:
                    difference.then = self._take()
                    return
                if difference.voice_after_ms is None and score >= core.facts.utterance.threshold:
                    difference.voice_after_ms = difference.heard_for_ms

    def _end_pass(self) -> None:
        """Tick, as the loop does after a pass's inputs unless an exception cut the pass short."""
        if self._last.get("input") != "fault":
            self._core.tick(self._last["ts"])

    def _compare(self, recorded: Record) -> Difference | None:
        backwards = elapsed(recorded["ts"], self._last["ts"]) > MASK // 2  # by a correction
        if not self._transitions.made and not backwards:
            self._core.tick(recorded["ts"])
            self._last = recorded
        made = self._take() if self._transitions.made else None
        self._last = recorded
        if made and all(made[key] == recorded[key] for key in ("from", "to", "reason", "ts")):
            self.matched = made
            return None
        return Difference(recorded.get("line"), recorded, made, self._core.state)

    def _unrecorded(self) -> Difference:
        return Difference(self._last.get("line"), None, self._take(), self._core.state)

    def _take(self) -> Record:
        made, last = self._transitions.made.popleft(), self._last
        if "at" in last:
            made["at"] = last["at"] - timedelta(milliseconds=elapsed(last["ts"], made["ts"]))
        return made

    def _inputs(self, record: Record) -> list[tuple[int, int]]:
        """Return the time and value of each input that shares this record.

        Only the last time is known. A transition always ends a record, so the others matter
        only in saying when a different core would have acted.
        """
        ts, span = record["ts"], elapsed(record["ts"], self._last["ts"])
        count = min(record["count"], MOST_REPEATS)
        values = record.get("scores") or [record.get("value", 0)] * count
        before = reversed(range(len(values)))
        return [(ts - min(n * FRAME_MS, span), v) for n, v in zip(before, values, strict=True)]
