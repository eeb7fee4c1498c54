"""What commands share at the terminal: tables, private files, and secrets typed at a prompt."""

import os
import sys
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import typer

from companion_tools.errors import trying
from companion_tools.plain_text import printable

Who = Annotated[str, typer.Argument(help="The resident's name or number.")]


def option(meaning: str, metavar: str, *names: str) -> Any:
    """Return an option whose default is not worth showing."""
    return typer.Option(*names, help=meaning, metavar=metavar, show_default=False)


def table(headings: Sequence[str], rows: Sequence[Sequence[object]], if_empty: str = "") -> None:
    """Print a table, in whose cells neither Rich's markup nor terminal escapes take effect."""
    from rich.cells import cell_len, set_cell_size
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    if not rows:
        print(if_empty)
        return
    console = Console(width=None if sys.stdout.isatty() else 1000)
    texts = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(headings, *texts, strict=True)]
    columns = [Column(Text(heading), overflow="fold") for heading in headings]
    grid = Table(*columns, box=None, pad_edge=False)
    # Rich takes a second to lay out 3,000 rows, and those that need no wrapping are only padded.
    if sum(widths) + 2 * len(widths) <= console.width and "".join(chain(*texts)).isprintable():
        for column, width in zip(columns, widths, strict=True):
            column.width = width
        console.print(grid)
        print("\n".join("  ".join(map(set_cell_size, row, widths)) for row in texts))
        return
    for row in texts:
        grid.add_row(*map(Text, row))
    console.print(grid)


def write_private(path: Path, parts: Iterable[bytes]) -> None:
    """Write a new file that only its owner can read. If that fails, none of it is left."""
    with trying(f"write {path}"):
        file = open(path, "xb", opener=partial(os.open, mode=0o600))  # noqa: SIM115
        try:
            with file:
                file.writelines(parts)
        except BaseException:
            path.unlink()
            raise
    print(f"Wrote {path}.")


def secret(prompt: str, twice: bool = False) -> str:
    """Read a secret from a hidden prompt or a pipe, so that it stays out of the shell's history."""
    if sys.stdin.isatty():
        return str(typer.prompt(prompt, hide_input=True, confirmation_prompt=twice))
    return sys.stdin.readline().rstrip("\r\n")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
