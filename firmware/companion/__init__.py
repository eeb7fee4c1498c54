"""The firmware of a unit. These functions are what an engineer calls at its REPL.

The gateway imports this package too, so the drivers are imported only when they are needed.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from companion.runner import AnyLoop, Runner

VERSION = "0.3.0"

_NEED_A_RESTART = ("gateway", "token", "wifi", "board", "allow_unencrypted")

_runner: "Runner | None" = None
_problem = ""


def start() -> None:
    """Start the unit, unless it is running. What is wrong with its settings goes on the screen."""
    global _runner, _problem
    import companion_boot
    from companion import runner, settings

    if _running():
        return
    try:
        config = settings.load()
        profile = settings.load_board(config["board"])
        if runner.needs_a_hard_reset(profile):
            companion_boot.restart()
        _runner, _problem = runner.Runner(VERSION, config, profile), ""
    except settings.SettingsError as error:
        _problem = str(error)
        runner.ask_for_setting_up(error)


def stop() -> None:
    """Stop the audio and switch the ring off. Left alone, the unit restarts in 30 minutes."""
    if _runner and _running():
        _runner.stop()


def status() -> "dict[str, Any]":
    """Return the state, counters, link, heap and version, ready for JSON."""
    if _running():
        result: dict[str, Any] = _ask(lambda loop: loop.status())
        return result
    problem = _problem or (_runner.error if _runner else "")
    return {"state": "STOPPED", "loops": 0, "version": VERSION, "last_error": problem}


def trace(last: int = 50) -> "list[dict[str, Any]]":
    """Return the last records of the trace, oldest first."""
    from companion.turn import tracing

    def read(loop: "AnyLoop") -> "tuple[int, bytes]":
        loop.trace.close()
        return loop.trace.read(loop.trace.next - last)

    first, data = _ask(read)
    return tracing.decode(data, first)


def tap() -> None:
    """Act as if the screen had been tapped."""
    _ask(lambda loop: loop.step("tap"))


def configure(**changes: "Any") -> None:
    """Check, apply and save settings. Those of the network or the board restart the loop."""
    from companion import settings

    def apply(loop: "AnyLoop") -> None:
        loop.config.change(changes)
        if loop.is_idle():
            loop.config.save()

    running = _running()
    if running and not any(key in _NEED_A_RESTART for key in changes):
        _ask(apply)
        return
    settings.load_board(_changed(changes)["board"])  # refuse before anything is disturbed
    stop()
    settings.save(_changed(changes))
    if running or _problem:
        start()


def _changed(changes: "dict[str, Any]") -> "dict[str, Any]":
    from companion import settings

    try:
        current = settings.load()
    except settings.SettingsError:
        current = {}
    return settings.check(dict(current, **changes))


def _running() -> bool:
    return _runner is not None and _runner.running


def _ask(question: "Callable[[AnyLoop], Any]") -> "Any":
    if not (_runner and _running()):
        raise RuntimeError("the unit is stopped; call companion.start()")
    return _runner.ask(question)
