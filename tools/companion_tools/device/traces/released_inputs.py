"""Replays the inputs that only traces of formats 1 to 6 hold.

That firmware decided some things outside its turn machine, and traced only the result.
"""

from companion.turn.fsm import IDLE, MAX_HELD_UP_MS, PROCESSING, SPEAKING, Machine
from companion_tools.device.traces.file import Record

NAMES = ("link", "delay", "lone_cry")
HINTS = {"hint": "finished", "guess": "seems_finished"}


def renamed(machine: Machine, name: str) -> str:
    """Return today's name for an input. That firmware ignored a hint early in a silence."""
    if name not in HINTS:
        return name
    utterance = machine.facts.utterance
    is_pause = utterance.silent_ms >= min(240, utterance.patience_ms // 3)
    return HINTS[name] if is_pause else "late_hint"


def take(machine: Machine, name: str, value: int) -> None:
    """Do to today's machine what this input did to the machine that traced it."""
    facts = machine.facts
    if name == "link":  # 0 meant that any turn had been given up
        facts.online = bool(value)
        if not value and machine.state != IDLE and not facts.notice():
            machine.fail("link_lost", "offline")
    elif name == "delay":  # a second in which the link held the turn up
        held_up = machine.state in (PROCESSING, SPEAKING) and not facts.waiting
        if held_up and facts.held_up_ms < MAX_HELD_UP_MS:
            facts.held_up_ms += 1000
            machine.restart_deadline()
    elif machine.state == IDLE and machine.hears("cry"):  # with no gateway to confirm it
        machine.notify("offline")


def is_online(record: Record) -> bool | None:
    """Return what a record of any format says of the link, or None if it says nothing."""
    if record.get("input") == "link":
        return bool(record["value"])
    return {"online": True, "offline": False}.get(record.get("input", ""), record.get("online"))
