"""The unit's half of the `companion unit` commands, which the laptop runs at the REPL over USB."""

from companion import runner, settings
from companion.drivers import board
from companion.ui import display

TYPE_CHECKING = False
if TYPE_CHECKING:
    Findings = dict[str, object]  # of a check: "ok", where the unit can judge, and figures


def check_allowed(muted_now: "bool | None") -> None:
    """Raise if the microphone is muted, which binds an engineer too, or needs a hard reset."""
    if settings.load()["muted"] if muted_now is None else muted_now:
        raise RuntimeError("the unit is muted; turn its microphone on first")
    if runner.needs_a_hard_reset(profile()):
        raise RuntimeError("a soft reset has stopped the microphone; press the unit's reset button")


def profile() -> "settings.Settings":
    return settings.load_board(settings.load()["board"])


def show(words: str, detail: str = "") -> None:
    """Show on the screen what is going on, and restart the watchdog's timeout."""
    board.watchdog(board.STOPPED_MS)
    display.show_halted(profile(), words, detail)


def leave() -> None:
    runner.stopped(profile())
