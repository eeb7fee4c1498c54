"""`companion unit virtual`."""

import contextlib
import os
import signal
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from companion_tools.commands.simulate import RuntimeOption
from companion_tools.paths import data_folder
from companion_tools.simulator.process import choose_runtime


def virtual(
    port: Annotated[
        int,
        typer.Option(min=0, max=65535, help="Its serial port, on loopback. 0 takes a free one."),
    ] = 0,
    blank: Annotated[
        bool, typer.Option("--blank", help="Start as from the factory, with no firmware.")
    ] = False,
    board: Annotated[str, typer.Option(help="The profile that it is wired by.")] = "cores3",
    runtime: RuntimeOption = None,
) -> None:
    """Run a virtual CoreS3 that mpremote can drive, with a gateway of its own, until Ctrl-C."""
    from companion_tools.simulator import flash
    from companion_tools.simulator.local_gateway import LocalGateway
    from companion_tools.simulator.narration import RUNTIME_NAMES, say
    from companion_tools.simulator.parameters import Parameters
    from companion_tools.simulator.serial_port import SerialPort
    from companion_tools.simulator.unit import VirtualUnit

    runtime = choose_runtime(runtime)
    flash.profile(board)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        serial = stack.enter_context(contextlib.closing(SerialPort(port)))
        # A blank unit is enrolled by a deploy, which writes to the usual database.
        usual = f"sqlite:///{data_folder() / 'companion.db'}" if blank else None
        database_url = os.environ.get("COMPANION_DATABASE_URL") or usual
        gateway = stack.enter_context(LocalGateway(database_url=database_url))
        if blank:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            flash.install_factory(folder)
            unit = VirtualUnit(runtime=runtime, board=board, flash=folder)
            unit.networks(None)
        else:
            settings = {"gateway": gateway.url, "token": gateway.enrol(Parameters.unique_id)}
            unit = VirtualUnit(runtime=runtime, board=board, settings=settings)
        stack.enter_context(unit)
        if blank:
            unit.run(2 * unit.parameters.boot_ms)  # until the launcher is up
        else:
            unit.wait_online()
        serial.attach(unit)
        say(f"A virtual CoreS3 on {RUNTIME_NAMES[runtime]}: mpremote connect {serial.url} resume")
        say(f"Its gateway: {gateway.url}")
        say(f"The gateway's database: {gateway.store.engine.url}")
        told = 0
        while True:
            unit.run(100)
            for text in unit.violations[told:]:
                say(f"violation: {text}")
                told += 1
