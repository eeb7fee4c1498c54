"""The `companion` command. Each package keeps its own commands; this only finds them."""

import importlib
import io
import sys
from typing import Annotated

import typer

from companion import VERSION
from companion_tools.errors import UserError

# Only the module of the command that was asked for is imported, so commands start quickly.
COMMANDS = {
    "demo": "simulator.cli",
    "talk": "talk.cli",
    "simulate": "simulator.cli",
    "serve": "gateway.cli",
    "migrate": "store.cli",
    "plan": "plans.cli",
    "understand": "commands.understand",
    "resident": "care.cli",
    "contact": "care.cli",
    "schedule": "care.cli",
    "memory": "care.cli",
    "operator": "care.cli",
    "vad": "vad.cli",
    "trace": "traces.cli",
    "replay": "traces.cli",
    "unit": "unit.cli",
    "release": "releases.cli",
}


def _print_version(asked: bool) -> None:
    if asked:
        print(f"companion {VERSION}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """A voice companion for older residents: its gateway, virtual unit and tools."""


def build(command: str | None = None) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_overview)
    modules = [COMMANDS[command]] if command in COMMANDS else dict.fromkeys(COMMANDS.values())
    for module in modules:
        app.add_typer(importlib.import_module(f"companion_tools.{module}").app)
    return app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # an accent must not crash an ASCII terminal
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build(sys.argv[1] if sys.argv[1:] else None)()
    except UserError as error:
        sys.exit(f"companion: {error}")
