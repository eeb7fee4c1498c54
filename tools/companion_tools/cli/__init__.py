"""The `companion` command. Each of its subcommands is in a module of this package."""

import gc
import io
import pkgutil
import sys
from typing import Annotated, Any

import typer

from companion import VERSION
from companion_tools.errors import UserError

# Only the module of the command that was asked for is imported, so commands start quickly.
COMMANDS = {
    "demo": "simulate:demo",
    "simulate": "simulate:simulate",
    "talk": "talk:talk",
    "serve": "serve:serve",
    "migrate": "serve:migrate",
    "file": "serve:file",
    "backup": "backup:backup",
    "restore": "backup:restore",
    "provider": "provider:group",
    "plan": "plan:group",
    "understand": "understand:understand",
    "resident": "resident:group",
    "contact": "contact:group",
    "schedule": "schedule:schedule",
    "say": "say:say",
    "reminder": "say:reminder",
    "memory": "schedule:memory",
    "operator": "operator:group",
    "token": "token:group",
    "answers": "answers:answers",
    "vad": "vad:vad",
    "wake": "wake:group",
    "trace": "trace:trace",
    "replay": "trace:replay",
    "unit": "unit:group",
    "release": "release:group",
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
    """Return the app with one command, or with all of them if that is not one."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_overview)
    for name in [command] if command in COMMANDS else COMMANDS:
        found = pkgutil.resolve_name(f"companion_tools.cli.{COMMANDS[name]}")
        if isinstance(found, typer.Typer):
            app.add_typer(found, name=name, no_args_is_help=True)
        else:
            app.command(name)(found)
    return app


def _hide_types_of_flags(command: Any) -> None:
    """Remove the <bool> that Typer's help puts after a flag, as if it took a value."""
    for parameter in command.get_params(typer.Context(command)):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for inner in getattr(command, "commands", {}).values():
        _hide_types_of_flags(inner)


def main() -> None:
    # Libraries are mostly objects that last, which the collector would walk again and again.
    gc.set_threshold(10_000)
    if isinstance(sys.stdout, io.TextIOWrapper):  # an accent must not crash an ASCII terminal
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        command = typer.main.get_command(build(sys.argv[1] if sys.argv[1:] else None))
        _hide_types_of_flags(command)
        command()
    except UserError as error:
        sys.exit(f"companion: {error}")
    except ModuleNotFoundError as error:  # `make deploy` installs only what it needs
        sys.exit(f"companion: {error.name} is not installed; run `make setup`, or `pip install .`")
