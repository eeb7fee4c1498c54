"""`companion unit`: install, enrol and inspect units, real or virtual."""

import contextlib
import json
import os
import signal
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from companion_tools.cli.simulate import PanelOption, RuntimeOption
from companion_tools.cli.terminal import table
from companion_tools.device.usb import running
from companion_tools.device.usb.repl import connect
from companion_tools.errors import UserError
from companion_tools.paths import data_folder
from companion_tools.sim.board.parameters import Parameters
from companion_tools.sim.board.process import choose_runtime

Port = Annotated[
    str | None,
    typer.Option(help="Its serial port, or a virtual unit's number. By default, the one on USB."),
]
UnitId = Annotated[
    str | None, typer.Argument(help="Its hardware id. By default, that of the unit on the port.")
]

group = typer.Typer()


@group.command()
def deploy(
    settings: Annotated[Path, typer.Option(help="The settings file.")] = Path("unit.toml"),
    port: Port = None,
    base_image: Annotated[
        Path | None, typer.Option(help="First write this UIFlow2 image, which erases the unit.")
    ] = None,
    token_file: Annotated[
        Path | None, typer.Option(help="From `enrol --save-token`, in place of the database.")
    ] = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="Then wait until the gateway has let it in.")
    ] = False,
    forget_wifi: Annotated[
        bool, typer.Option("--forget-wifi", help="Remove the networks that the file does not list.")
    ] = False,
) -> None:
    """Install the firmware and settings, and enrol the unit. It is safe to run again."""
    from companion_tools.device import deploy

    port = deploy.deploy(settings, port, base_image, token_file, forget_wifi)
    if wait:
        deploy.wait_online(port)


@group.command("list")
def list_all() -> None:
    """List the units that are enrolled in the gateway's database."""
    from companion_tools.store import units
    from companion_tools.store.columns import utc_now
    from companion_tools.store.database import reading

    with reading() as db:
        rows = [
            (
                unit.id,
                unit.resident.name
                if unit.resident
                else "none" + f" ({unit.plan})" * bool(unit.plan),
                "revoked" if unit.revoked else "online" if unit.online(utc_now()) else "offline",
                unit.version,
            )
            for unit in units.listed(db)
        ]
    nothing = "No units yet; `companion unit deploy` installs and enrols one."
    table(("Unit", "Resident", "Link", "Version"), rows, nothing)


@group.command()
def plan(
    unit: Annotated[str, typer.Argument(help="Its hardware id. It must have no resident.")],
    name: Annotated[str, typer.Argument(help="A plan that has an `audience`; or none.")],
) -> None:
    """Have a unit that is nobody's follow a plan for somebody else, such as a candidate."""
    from companion_tools.care.agenda import check_in_plans
    from companion_tools.store import units
    from companion_tools.store.database import writing

    with writing() as db:
        chosen = None if name.lower() == "none" else check_in_plans.row(db, name).name
        units.set_plan(db, units.find(db, unit), chosen)
    print(f"Unit {unit} follows {chosen or 'no plan'} when somebody speaks to it.")


@group.command()
def status(
    port: Port = None, as_json: Annotated[bool, typer.Option("--json", help="As JSON.")] = False
) -> None:
    """Show its state, link, counters and settings, without disturbing it."""
    with running.firmware(port) as repl:
        found = {"unit": repl.unit_id()} | repl.value("companion.status()")
    print(json.dumps(found) if as_json else "\n".join(running.lines(found)))
    if found["state"] == "STOPPED" and not as_json:
        print('To start it: mpremote resume exec "import companion; companion.start()"')


@group.command()
def trace(
    port: Port = None,
    last: Annotated[int, typer.Option(min=1, max=10_000, help="How many records.")] = 50,
) -> None:
    """Print the end of its trace as JSON lines, without disturbing it."""
    with running.firmware(port) as repl:
        entries = repl.value(f"companion.trace({last})")
    for entry in entries:
        print(json.dumps(entry))


@group.command("set")
def set_(
    assignments: Annotated[list[str], typer.Argument(help="Such as mic_gain=4 wake=tap,hand")],
    port: Port = None,
) -> None:
    """Change its settings."""
    changes = running.parse_changes(assignments)
    with running.firmware(port) as repl:
        repl.run(f"companion.configure(**{changes!r})")
    print(*(f"{key}: {value}" for key, value in changes.items()), sep="\n")


@group.command()
def enrol(
    unit: UnitId = None,
    port: Port = None,
    save_token: Annotated[
        Path | None, typer.Option(help="Put the token in this new file, for `deploy --token-file`.")
    ] = None,
) -> None:
    """Give it a new token, in place of any before."""
    from companion_tools.device import enrolment
    from companion_tools.store.database import opened

    if bool(unit) != bool(save_token):
        raise UserError("give both an id and --save-token FILE, or neither for the unit on USB")
    with opened() as store:
        if unit and save_token:
            enrolment.enrol_to_file(store, unit, save_token)
            return
        with running.firmware(port) as repl:
            repl.run("import companion.settings\ncompanion.settings.load()")  # or it is not taken
            repl.run(f"companion.configure(token={enrolment.enrol(store, repl.unit_id())!r})")


@group.command()
def revoke(unit: UnitId = None, port: Port = None) -> None:
    """Make the gateway refuse it, until it is enrolled again."""
    from companion_tools.store import units
    from companion_tools.store.database import writing

    if unit is None:
        with connect(port) as repl:
            unit = repl.unit_id()
    with writing() as db:
        units.revoke(db, unit)
    print(f"Revoked the token of unit {unit}")


@group.command()
def record(
    wav: Annotated[Path, typer.Argument(help="The file to write.")] = Path("recording.wav"),
    port: Port = None,
    seconds: Annotated[int, typer.Option(min=1, max=30, help="How long to record.")] = 5,
) -> None:
    """Record from its microphone, for tuning. Its screen says so, and a muted unit refuses."""
    from companion_tools.audio import write_wav
    from companion_tools.device.usb import recording

    _check_writable(wav)
    with running.firmware(port) as repl:
        samples = recording.record(repl, seconds)
    write_wav(wav, samples)
    print(f"Wrote {wav}: {recording.describe(samples)}")


@group.command()
def selftest(
    report: Annotated[Path, typer.Argument(help="The file to write.")] = Path("selftest.json"),
    port: Port = None,
    seconds: Annotated[int, typer.Option(min=1, max=1200, help="Of the long capture.")] = 600,
) -> None:
    """Measure its hardware and its link, and write a report that you can send us."""
    from companion_tools.device.usb import selftest, selftest_page

    _check_writable(report)
    ask = partial(typer.confirm, default=None) if sys.stdin.isatty() else None
    with running.firmware(port) as repl:
        findings = selftest.run(repl, seconds, ask)
    findings["estimates"] = selftest_page.estimates(findings["checks"], asdict(Parameters()))
    findings["suggested"] = selftest_page.suggestions(findings["checks"])
    report.write_text(json.dumps(findings, indent=2) + "\n")
    print(*selftest_page.page(findings), sep="\n")
    print(f"Wrote {report}")
    if findings["failed"]:
        raise UserError(f"these checks failed: {', '.join(findings['failed'])}")


@group.command()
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
    panel: PanelOption = Parameters.panel,
) -> None:
    """Run a virtual CoreS3 that mpremote can drive, with a gateway of its own, until Ctrl-C."""
    from companion_tools.sim.board import flash
    from companion_tools.sim.board.serial_port import SerialPort
    from companion_tools.sim.home import open_blank_home, open_home
    from companion_tools.sim.local_gateway import LocalGateway
    from companion_tools.sim.narration import RUNTIME_NAMES, say

    runtime = choose_runtime(runtime)
    flash.profile(board)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        serial = stack.enter_context(contextlib.closing(SerialPort(port)))
        # A blank unit is enrolled by a deploy, which writes to the usual database.
        usual = f"sqlite:///{data_folder() / 'companion.db'}" if blank else None
        database_url = os.environ.get("COMPANION_DATABASE_URL") or usual
        gateway = LocalGateway(database_url=database_url)
        opening = open_blank_home if blank else open_home
        parameters = {"unique_id": serial.unit_id, "panel": panel}
        unit = stack.enter_context(
            opening(gateway, runtime=runtime, board=board, parameters=parameters)
        ).unit
        if not blank:
            unit.wait_online()
        serial.attach(unit)
        say(f"A virtual CoreS3 on {RUNTIME_NAMES[runtime]}: mpremote connect {serial.url} resume")
        say(f"Its gateway: {gateway.url}")
        say(f"The gateway's database: {gateway.store.engine.url}")
        say(f"Its hardware id: {serial.unit_id}")
        told = raised = 0
        while True:
            unit.run(100)
            for text in unit.violations[told:]:
                say(f"violation: {text}")
                told += 1
            for text in unit.exceptions[raised:]:
                print(f"The firmware raised an exception:\n{text}", flush=True)
                raised += 1


def _check_writable(path: Path) -> None:
    """Raise UserError now, rather than lose a long measurement at its end."""
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise UserError(f"cannot write {path}; check the folder's name and permissions")
