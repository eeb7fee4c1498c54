"""`companion file`: print one of the files that an operator installs."""

from typing import Annotated, Literal

import typer

from companion_tools import paths

Name = Literal[
    "companion.service", "companion.env", "companion", "Caddyfile", "nginx.conf", "card.html"
]


def file(name: Annotated[Name, typer.Argument(help="Which file.")]) -> None:
    """Print the systemd unit, its settings or wrapper, a proxy's file, or the resident's card."""
    top = paths.BOARDS.parent  # of a checkout, or of what a wheel carries
    folder = top / ("docs" if name == "card.html" else "operations")
    typer.echo((folder / name).read_bytes(), nl=False)  # as bytes, whatever the terminal's encoding
