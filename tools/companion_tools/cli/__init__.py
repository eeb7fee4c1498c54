"""The `companion` command. Each of its subcommands is in a module of this package."""

import atexit
import gc
import importlib
import io
import sys
from typing import Annotated, Any

import typer

from companion import VERSION
from companion_tools.errors import UserError

# Their help is here, so that only the module of the command that was asked for is imported.
COMMANDS = {
    "demo": "Hold a spoken conversation with the firmware on a virtual CoreS3.",
    "simulate": "Play a scenario to the firmware on a virtual CoreS3, with a gateway of its own.",
    "talk": "Rehearse the whole product in your browser, with the firmware on a virtual CoreS3.",
    "serve": "Run the gateway that units connect to.",
    "migrate": "Bring the database up to this version. Older gateways cannot use it afterwards.",
    "file": "Print the systemd unit, its settings or wrapper, a proxy's file, or the"
    " resident's card.",
    "backup": "Save the whole database to a file, even while the gateway runs.",
    "restore": "Load a backup into the database. Stop the gateways first.",
    "understand": "Show what the gateway makes of utterances, read one a line from stdin.",
    "say": "Have a message spoken word for word, and shown until the resident acknowledges it.",
    "answers": "Export answers and scores as CSV, with those in the listener's own words.",
    "vad": "Run the unit's voice activity detector on recordings.",
    "trace": "Show what a unit did around some time.",
    "replay": "Run a trace's inputs through today's core. Exit 1 unless it makes the same"
    " transitions.",
    "provider": "Test the ASR, LLM, TTS and judge.",
    "plan": "Write and test plans for conversations.",
    "resident": "Add residents, give them units, and export or erase their data.",
    "contact": "Choose who is told when a resident asks for help or a unit is down.",
    "schedule": "Have the companion speak first, at set times.",
    "reminder": "See, snooze and cancel residents' reminders and messages.",
    "memory": "See and erase what the companion remembers.",
    "operator": "Choose who may log in to the dashboard, and see what they did.",
    "token": "Choose which other systems may read the API.",
    "wake": "Try the wake phrases on recordings, or train another name.",
    "unit": "Install, enrol and inspect units, real or virtual.",
    "release": "Update units' firmware and settings from afar.",
}
# A command is in the module of its own name, or else in this one, as `group` or under its name.
_MODULES = {"demo": "simulate", "migrate": "serve", "file": "serve", "restore": "backup"}
_MODULES |= {"reminder": "say", "memory": "schedule", "replay": "trace"}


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
    """Return the app with one command, or else with only the names and help of them all."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_overview)
    if command not in COMMANDS:
        for name, summary in COMMANDS.items():
            app.command(name, help=summary)(lambda: None)
        return app
    module = importlib.import_module(f"{__name__}.{_MODULES.get(command, command)}")
    found = getattr(module, "group", None) or getattr(module, command)
    if isinstance(found, typer.Typer):
        app.add_typer(found, name=command, help=COMMANDS[command], no_args_is_help=True)
    else:
        app.command(command, help=COMMANDS[command])(found)
    return app


def _hide_types_of_flags(command: Any) -> None:
    """Remove the <bool> that Typer's help puts after a flag, as if it took a value."""
    for parameter in command.get_params(typer.Context(command)):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for inner in getattr(command, "commands", {}).values():
        _hide_types_of_flags(inner)


def _skip_last_collection() -> None:
    if "soxr" not in sys.modules:  # which would print a warning for each resampler that is left
        gc.freeze()


def main() -> None:
    # Libraries are mostly objects that last, which the collector would walk again and again,
    # and once more at the exit.
    gc.set_threshold(100_000)
    atexit.register(_skip_last_collection)
    if isinstance(sys.stdout, io.TextIOWrapper):  # an accent must not crash an ASCII terminal
        sys.stdout.reconfigure(errors="backslashreplace")
    named = next((word for word in sys.argv[1:] if word != "--"), None)
    try:
        command = typer.main.get_command(build(named))
        _hide_types_of_flags(command)
        command()
    except UserError as error:
        sys.exit(f"companion: {error}")
    except ModuleNotFoundError as error:  # `make deploy` installs only what it needs
        sys.exit(f"companion: {error.name} is not installed; run `make setup`, or `pip install .`")
