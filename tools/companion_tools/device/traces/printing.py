"""Prints a trace on the terminal."""

from collections.abc import Iterable
from datetime import date

from rich.console import Console
from rich.text import Text

from companion.turn.fsm import STATES
from companion_tools.device.traces import wording
from companion_tools.device.traces.file import Record
from companion_tools.plain_text import printable

_STYLES = {
    "IDLE": "bold",
    "LISTENING": "bold bright_blue",
    "PROCESSING": "bold yellow",
    "SPEAKING": "bold bright_white",
    "plain": "",
    "quiet": "dim",
    "warning": "red",
    "break": "reverse",
}


def print_trace(records: Iterable[Record], day: date) -> None:
    """Print records in words, with a heading for each day after `day`."""
    console, narrator = Console(soft_wrap=True), wording.Narrator()
    for line in [*narrator.tell(records), *narrator.flush()]:
        if line.record["at"].date() != day:
            day = line.record["at"].date()
            print(f"{day:%A %Y-%m-%d}")
        text = printable(line.text if line.kind in STATES else f"    {line.text}")
        text = f"-- {line.text} --" if line.kind == "break" else text
        console.print(Text.assemble(f"{wording.when(line.record)}  ", (text, _STYLES[line.kind])))
