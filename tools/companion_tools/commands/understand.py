"""`companion understand`"""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from companion_tools.commands.terminal import table
from companion_tools.errors import UserError

if TYPE_CHECKING:
    from companion_tools.language.understanding import Understanding

MAX_LINE_BYTES = 1 << 20
COMPANION = "Robin"  # as in the shipped plans


def understand(
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")] = False,
) -> None:
    """Show what the gateway makes of utterances, read one a line from stdin."""
    from companion_tools.language import understanding

    if sys.stdin.isatty():
        print("Type one utterance a line. Ctrl-D ends.", file=sys.stderr)
    understood = (understanding.understand(line, companion=COMPANION) for line in _lines())
    if as_json:
        for one in understood:
            print(json.dumps(asdict(one) | {"finished": one.finished}), flush=True)
        return
    headings = "Text", "Concern", "Intent", "Wait", "Memories"
    table(headings, list(map(_row, understood)), "There were no lines to read.")


def _row(one: "Understanding") -> tuple[str, ...]:
    concern = f"{one.concern} (suicidal)" if one.suicidal else one.concern
    return one.text, concern, one.intent or "none", f"{one.wait_ms} ms", " ".join(one.memories)


def _lines() -> Iterator[str]:
    """Blank ones too, so that each result has its line's number."""
    lines = iter(lambda: sys.stdin.buffer.readline(MAX_LINE_BYTES + 1), b"")
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_BYTES:
            raise UserError(
                f"line {number} is over {MAX_LINE_BYTES >> 20} MB; give one utterance a line"
            )
        try:
            yield line.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise UserError(
                f"line {number} is not UTF-8 text; save it with that encoding"
            ) from None
