"""What commands share at the terminal: tables, private files, and secrets typed at a prompt."""

import os
import sys
from collections.abc import Iterable, Sequence
from functools import partial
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
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    if not rows:
        print(if_empty)
        return
    columns = [Column(Text(heading), overflow="fold") for heading in headings]
    grid = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        grid.add_row(*(Text(printable(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 1000).print(grid)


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
