"""Prints the state machines as Mermaid, for the manual. Run it with `python -m`."""

from collections.abc import Iterable

from companion.turn import fsm
from companion_tools.care.help import escalation


def unit() -> str:
    return _mermaid(fsm.IDLE, ((name, row[0], row[1]) for name, row in fsm.TRANSITIONS.items()))


def call() -> str:
    """Return the escalation machine, without the rows that keep its state or go back to one."""
    rows = escalation.TRANSITIONS.items()
    stays = escalation.STAY, escalation.BACK
    moves = ((name, row.sources, row.target) for name, row in rows if row.target not in stays)
    return _mermaid(escalation.NOTED, moves)


def _mermaid(first: str, rows: Iterable[tuple[str, tuple[str, ...], str]]) -> str:
    arrows: dict[str, list[str]] = {}
    for name, sources, target in rows:
        for source in sources:
            arrows.setdefault(f"{source} --> {target}", []).append(name)
    lines = [f"  {arrow}: {', '.join(names)}" for arrow, names in arrows.items()]
    return "\n".join(["```mermaid", "stateDiagram-v2", f"  [*] --> {first}", *lines, "```"])


if __name__ == "__main__":
    print(unit(), call(), sep="\n\n")
