"""Prints a run's report in words."""

from rich.console import Console
from rich.text import Text

from companion_tools.plain_text import printable
from companion_tools.sim.board.record import ReportRow, RunReport

RUNTIME_NAMES = {
    "micropython": "MicroPython",
    "cpython": "CPython",
    "xtensa": "CPython with the unit's own Xtensa machine code",
}

_LOOKS = {
    "IDLE": ("off", "dim"),
    "LISTENING": ("blue", "bright_blue"),
    "PROCESSING": ("amber", "yellow"),
    "SPEAKING": ("soft white", "bright_white"),
}


def say(*parts: str | tuple[str, str]) -> None:
    """Print a line made of plain parts and of pairs of text and style."""
    text = Text()
    for part in parts:
        words, style = (part, "") if isinstance(part, str) else part
        text.append(printable(words), style)
    Console(soft_wrap=True).print(text)


def tell_transition(entry: ReportRow) -> None:
    colour, style = _LOOKS[entry["to"]]
    say(
        f"{entry['ts'] / 1000:7.2f} s  {entry['from']:<10} -> ",
        (f"{entry['to']:<10}  {colour:<10}", style),
        f"  {entry['reason']}",
    )


def tell_turn(turn: ReportRow) -> None:
    step = f"  (step: {turn['step']})" if turn["step"] else ""
    say("           heard: ", (turn["heard"], "bold"))
    say("           said:  ", (turn["said"], "bold"), (step, "dim"))


def tell_counters(report: RunReport) -> None:
    drops = [
        f"{count} {kind} in {state}"
        for kind, states in report["dropped"].items()
        for state, count in states.items()
    ]
    board = report["board"]
    say(f"Inputs dropped in the wrong state: {', '.join(drops) or 'none'}")
    say(f"Microphone samples lost: {board['mic_samples_lost']}")
    say(f"Exceptions in the firmware: {len(report['exceptions'])}")
    say(f"Board violations: {len(board['violations'])}")


def tell(report: RunReport) -> None:
    say(f"The firmware ran on {RUNTIME_NAMES[report['runtime']]}, on a virtual CoreS3.")
    for entry in report["transitions"]:
        tell_transition(entry)
    for turn in report["turns"]:
        tell_turn(turn)
    tell_counters(report)
