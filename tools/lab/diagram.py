"""Prints the state machines as Mermaid, for the manual. Run it with `python -m`."""

from collections.abc import Iterable

from companion.turn import fsm
from companion_tools.care.help import escalation


def arrows() -> dict[tuple[str, str], list[str]]:
    """Return the reasons that lead from one state of the unit to another."""
    return _grouped((reason, row[0], row[1]) for reason, row in fsm.TRANSITIONS.items())


def unit() -> str:
    return _mermaid(fsm.IDLE, arrows())


def call() -> str:
    """Return the escalation machine, without the rows that keep its state or go back to one."""
    rows = escalation.TRANSITIONS.items()
    stays = escalation.STAY, escalation.BACK
    moves = ((name, row.sources, row.target) for name, row in rows if row.target not in stays)
    return _mermaid(escalation.NOTED, _grouped(moves))


def _grouped(rows: Iterable[tuple[str, tuple[str, ...], str]]) -> dict[tuple[str, str], list[str]]:
    names: dict[tuple[str, str], list[str]] = {}
    for name, sources, target in rows:
        for source in sources:
            names.setdefault((source, target), []).append(name)
    return names


def _mermaid(first: str, moves: dict[tuple[str, str], list[str]]) -> str:
    lines = [f"  {a} --> {b}: {', '.join(names)}" for (a, b), names in moves.items()]
    return "\n".join(["```mermaid", "stateDiagram-v2", f"  [*] --> {first}", *lines, "```"])


if __name__ == "__main__":
    print(unit(), call(), sep="\n\n")
