"""Runs a trace's inputs through today's core, with the unit's settings or with others."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from companion import settings
from companion.turn.fsm import IDLE, LISTENING, WAYS_OF_WAKING
from companion_tools.device.traces.file import Record
from companion_tools.device.traces.follower import MOST_REPEATS, Difference, Follower
from companion_tools.errors import UserError

MAX_INPUTS = 10_000_000  # two days of unbroken talk


@dataclass
class Outcome:
    """What a replay found."""

    matched: int = 0  # transitions
    skipped: int = 0  # transitions between a gap or a difference and the next place to begin
    given_up: list[Record] = field(default_factory=list)  # those matched that have a cause
    differences: list[Difference] = field(default_factory=list)


def can_begin_at(record: Record, before: Record | None) -> bool:
    """Return whether a replay can begin here. Facts that only mark new settings are not enough."""
    if record["kind"] != "facts" or record["state"] != IDLE:
        return False
    return before is None or before["kind"] == "transition" or is_restart(before)


def is_restart(record: Record) -> bool:
    return record.get("fault") == "reset"


def replay(records: Sequence[Record], changes: Mapping[str, Any] | None = None) -> Outcome:
    """Replay records, with `changes` from `parse_changes`. Raise UserError if none can be."""
    if sum(min(record.get("count", 0), MOST_REPEATS) for record in records) > MAX_INPUTS:
        raise UserError(f"the trace holds over {MAX_INPUTS:,} inputs; export less")
    outcome, begun = Outcome(), False
    for stretch, broke_off in _unbroken(records):
        begun |= _replay_stretch(stretch, broke_off, changes or {}, outcome)
    if not begun or (outcome.skipped and not outcome.matched and not outcome.differences):
        raise UserError(
            "nothing in this trace can be replayed: a replay begins at a `facts` record in IDLE, "
            "and needs the inputs that follow it; export an earlier or longer stretch"
        )
    return outcome


def _unbroken(records: Sequence[Record]) -> Iterator[tuple[list[Record], bool]]:
    """Yield each stretch with nothing missing, and whether it may end in the middle of a pass."""
    stretch: list[Record] = []
    boot = None
    for record in records:
        lost = record["kind"] in ("gap", "unknown") or record.get("boot", boot) != boot
        if lost or is_restart(record):
            yield stretch, True
            stretch = []
        stretch.append(record)
        boot = record.get("boot", boot)
    yield stretch, False


def _replay_stretch(
    records: list[Record], broke_off: bool, changes: Mapping[str, Any], outcome: Outcome
) -> bool:
    """Add one unbroken stretch to `outcome`. Return False if it held no input to replay.

    Once the core has differed, the inputs that follow are answers to what the unit really did.
    So it begins afresh at the next IDLE. To try other settings on every turn of a conversation,
    a `faithful` core follows the trace as well, and is copied whenever the unit starts to listen.
    """
    trial = faithful = None
    fed = False
    for index, record in enumerate(records):
        if can_begin_at(record, records[index - 1] if index else None):
            trial = trial or Follower(record, changes)
            faithful = faithful or (Follower(record, {}) if changes else None)
        if faithful and faithful.follow(record):
            faithful = None
        fed |= bool(trial) and "input" in record
        if trial and (difference := trial.follow(record)):
            outcome.differences.append(difference)
            if difference.made is None and difference.state == LISTENING:
                later = (records[at] for at in range(index + 1, len(records)))
                trial.listen_on(difference, later)
            trial = None
        elif record["kind"] == "transition":
            outcome.matched += bool(trial)
            outcome.skipped += not trial
            if trial and trial.matched and trial.matched["cause"]:
                outcome.given_up.append(trial.matched)
        if faithful and not trial and record.get("to") == LISTENING:
            trial = copy.deepcopy(faithful)
            trial.change(changes)
    if trial and not broke_off and (difference := trial.finish()):
        outcome.differences.append(difference)
    return fed or bool(outcome.differences)


def parse_changes(typed: Sequence[str]) -> dict[str, Any]:
    """Turn each NAME=VALUE, as the settings are named, into an argument of `Core.configure`."""
    changes: dict[str, Any] = {}
    for text in typed:
        name, _, value = (part.strip() for part in text.partition("="))
        if name == "wake":
            changes[name] = value.replace(",", " ").split()
            if not set(changes[name]) <= set(WAYS_OF_WAKING):
                raise UserError(f"wake must be a list out of {', '.join(WAYS_OF_WAKING)}")
        elif name == "patience_ms":
            changes[name] = _number(name, value)
        elif name == "vad_sensitivity":
            changes["threshold"] = settings.threshold(_number(name, value))
        else:
            raise UserError(
                "--set takes patience_ms, vad_sensitivity or wake, as in --set patience_ms=3000"
            )
    return changes


def _number(name: str, text: str) -> int:
    low, high = settings.RANGES[name]
    if not (text.isdecimal() and len(text) < 10 and low <= int(text) <= high):
        raise UserError(f"{name} must be a whole number from {low} to {high}")
    return int(text)
