"""Chooses the firmware to start, and takes a bad choice back. No release replaces this file.

The USB install is in /flash, and releases are in two slots beside it. A release or a change of
settings starts on trial. Unless the firmware calls `accept` in time, the unit goes back, and
that needs nothing of the code on trial. Releases rely on every name here, so none may change.
"""

import _thread
import io
import json
import os
import sys
import time

import machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FILE = "boot.json"
SLOTS = ("/flash/slots/a", "/flash/slots/b")

TRIAL_S = 300  # a router can take four minutes to return from a power cut
MAX_STARTS = 3  # of a trial. Power cuts do not fail it, but a release can cause brown-outs
SAFE_AFTER = 3  # crashes
USB_AFTER = 5  # crashes, so two in safe mode itself, and then the USB install's is tried
_START_MS = 60_000
_ATTENDED_MS = 30 * 60_000

state: "dict[str, Any]" = {
    "format": 1,
    "slot": "",  # empty for the USB install
    "trial": None,  # its order, its starts so far, and a slot or settings
    "outcome": None,  # of the last trial: its order, and why it failed, if it did
    "crashes": 0,  # with no long run between them
    "cause": "",  # of the last crash
    "error": "",  # what the firmware raised in this run
    "expected": False,  # the next reset is no crash
}
trial: "dict[str, Any] | None" = None  # the one that this run has yet to pass
safe = False
attended = False  # an engineer has stopped the unit, so a trial's clock stands still


def choose() -> None:
    """Put the firmware to run on the import path, and decide on a trial or safe mode."""
    global trial, safe
    reset = machine.reset_cause()
    machine.WDT(timeout=_ATTENDED_MS if reset == machine.SOFT_RESET else _START_MS)
    try:
        with open(FILE) as file:
            state.update(json.load(file))
    except (OSError, ValueError, TypeError):
        pass
    try:
        save(**_reckon(reset))
        trial = state["trial"]
    except OSError:
        state["trial"] = None  # one whose starts cannot be counted might never end
    slot = state["slot"] if state["crashes"] < USB_AFTER else ""
    safe = state["crashes"] >= SAFE_AFTER
    if trial and "slot" in trial:
        slot, safe = trial["slot"], False
    if slot:
        sys.path.insert(0, slot)
    if trial:
        _thread.stack_size(8192)
        _thread.start_new_thread(_time_the_trial, ())


def save(**changes: "Any") -> None:
    """Change `state` and its file. The rename is atomic, so the unit switches at one moment."""
    changed = dict(state, **changes)
    if changed != state:
        with open(FILE + ".new", "w") as file:
            file.write(json.dumps(changed))
        os.rename(FILE + ".new", FILE)
        state.update(changes)


def accept() -> None:
    """Keep what is on trial. Set `trial` to None first if this write has to wait."""
    passed = state["trial"]
    fresh = {"slot": passed["slot"], "crashes": 0} if "slot" in passed else {}
    save(trial=None, outcome=[passed["order"], ""], **fresh)


def restart(**changes: "Any") -> None:
    try:
        save(expected=True, **changes)
    finally:
        machine.reset()


def attend() -> None:
    """Note that an engineer has stopped the unit, which pauses a trial and the watchdog."""
    global attended, safe
    attended, safe = True, False
    machine.WDT(timeout=_ATTENDED_MS)


def needs_setting_up(error: Exception) -> None:
    """Wait for an engineer, unless it is the release on trial that cannot read the settings."""
    if trial:
        crashed(error)
    attend()


def crashed(error: BaseException) -> None:
    """End a trial at once. Otherwise keep the cause, and leave the restart to the watchdog."""
    if isinstance(error, KeyboardInterrupt):
        attend()
        return
    text = io.StringIO()
    sys.print_exception(error, text)
    innermost = text.getvalue().strip().split("\n")[-2:]  # the place, and the error itself
    cause = "it crashed: " + " ".join(line.strip() for line in innermost)[:200]
    if trial:
        restart(**_failure(cause))
    try:
        if state["crashes"] < USB_AFTER:  # or a unit that can only crash would wear its flash out
            save(error=cause)
    except OSError:
        pass


def _reckon(reset: int) -> "dict[str, Any]":
    """Return the changes that this start makes to `state`, given the cause of the reset."""
    changes: dict[str, Any] = {"expected": False, "error": ""}
    hung = reset == machine.WDT_RESET
    cause = state["error"] or ("it hung" if hung else "the board crashed")
    crash = (hung or reset == machine.HARD_RESET) and not state["expected"]
    pending = state["trial"]
    if pending and pending["starts"] and crash:
        changes.update(_failure(cause))
    elif pending and pending["starts"] >= MAX_STARTS:
        changes.update(_failure("it lost power %d times" % MAX_STARTS))
    elif pending:
        starts = pending["starts"] + (reset != machine.SOFT_RESET)
        changes["trial"] = dict(pending, starts=starts or 1)
    elif crash:
        changes.update(crashes=min(state["crashes"] + 1, USB_AFTER), cause=cause)
    elif not state["expected"]:
        changes["crashes"] = 0  # a power cut, or somebody at the REPL
    return changes


def _failure(cause: str) -> "dict[str, Any]":
    return {"trial": None, "outcome": [state["trial"]["order"], cause]}


def _time_the_trial() -> None:
    left = TRIAL_S
    while trial and left:
        time.sleep(1)
        left -= not attended
    if trial:
        restart(**_failure("it did not come online and stay well"))
