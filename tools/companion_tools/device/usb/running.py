"""Looking into a unit that has the firmware, and changing its settings."""

import contextlib
import difflib
from collections.abc import Iterator
from typing import Any

from pydantic import TypeAdapter, ValidationError

from companion import settings
from companion_tools.device.settings_file import known_board, websocket_address
from companion_tools.device.usb.repl import RemoteError, Repl, connect
from companion_tools.errors import UserError

_ELSEWHERE = {
    "token": "a token never goes on a command line; `companion unit enrol` gives a new one",
    "wifi": "a password never goes on a command line; put it in the settings file and deploy",
}
_AS_IN_THE_FILE = {"board": known_board, "gateway": websocket_address}
_EXPECTED = {bool: "true or false", int: "a whole number"}


@contextlib.contextmanager
def firmware(port: str | None) -> Iterator[Repl]:
    with connect(port) as repl:
        try:
            repl.run("import companion\ncompanion.status")
        except RemoteError:
            raise UserError(
                f"unit {repl.unit_id()} has no whole firmware; `companion unit deploy` installs it"
            ) from None
        yield repl


def import_commands(repl: Repl, names: str) -> None:
    """Import these names from the firmware's `usb` package, at the REPL."""
    try:
        repl.run(f"from companion.usb import {names}")
    except RemoteError as error:
        if not error.kind.endswith(("ImportError", "ModuleNotFoundError")):
            raise
        raise UserError("the unit's firmware is too old; run `companion unit deploy`") from None


@contextlib.contextmanager
def paused(repl: Repl) -> Iterator[None]:
    """Borrow the hardware from the loop. If the cable is pulled, the watchdog restarts it."""
    status = repl.value("companion.status()")
    import_commands(repl, "check_allowed, leave")
    repl.run(f"check_allowed({status.get('muted')})")
    try:
        repl.run("companion.stop()")
        yield
    finally:
        repl.interrupt()
        repl.run("leave()" if status["state"] == "STOPPED" else "companion.start()")


def parse_changes(assignments: list[str]) -> dict[str, Any]:
    """Parse words such as `volume=5` and `wake=tap,hand`. The unit checks the limits."""
    examples = settings.DEFAULTS | {"gateway": ""}
    changes: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        key = key.strip().replace("-", "_")
        if key in _ELSEWHERE:
            raise UserError(_ELSEWHERE[key])
        if not equals:
            raise UserError("write each setting as NAME=VALUE, with no spaces, such as volume=5")
        if key not in examples:
            close = difflib.get_close_matches(key, examples, n=1) or sorted(examples)
            raise UserError(f"there is no setting called {key}; try {', '.join(close)}")
        kind = type(examples[key])
        try:
            typed = text.replace(",", " ").split() if kind is list else text.strip()
            changes[key] = TypeAdapter(kind).validate_python(typed)
            if key in _AS_IN_THE_FILE:
                changes[key] = _AS_IN_THE_FILE[key](changes[key])
        except ValidationError:
            raise UserError(f"{key} must be {_EXPECTED[kind]}") from None
        except ValueError as error:
            raise UserError(f"{key}: {error}") from None
    return changes


def lines(values: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """Yield nested values as one line each, such as `link.state: online`."""
    for key, value in sorted(values.items(), key=lambda item: (item[0] != "state", item[0])):
        if isinstance(value, dict):
            yield from lines(value, f"{prefix}{key}.")
        elif value not in ("", None):
            yield f"{prefix}{key}: {value}"
