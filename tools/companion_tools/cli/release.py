"""`companion release`: build, sign and roll out firmware and settings."""

from pathlib import Path
from typing import Annotated, Any

import typer

from companion_tools.cli.terminal import table
from companion_tools.device import settings_file
from companion_tools.device.releases import bundle, keys, orders, progress
from companion_tools.device.wake import model_file
from companion_tools.errors import UserError, trying
from companion_tools.paths import FIRMWARE
from companion_tools.store.columns import utc_now
from companion_tools.store.database import opened, reading, writing

Key = Annotated[
    Path | None, typer.Option(help="The private key's file. By default, in your data folder.")
]
Units = Annotated[
    list[str] | None, typer.Argument(help="Hardware ids, from `companion unit list`.")
]

_MAX_NAMED = 10

group = typer.Typer()


@group.command("key")
def make_key(key: Key = None) -> None:
    """Make the key that signs releases and settings, if the first install has not made it."""
    path = key or keys.default_path()
    keys.create(path)
    print(f"Wrote {path}. Back it up, and keep it off the gateway.")
    print(f"Units need {keys.public_path(path)}: name it as release_key in unit.toml.")


@group.command()
def build(
    out: Annotated[Path, typer.Option(help="The folder to write it to.")] = Path("build"),
    key: Key = None,
    firmware: Annotated[Path, typer.Option(help="The source.", show_default=False)] = FIRMWARE,
    wake_model: Annotated[
        Path | None, typer.Option(help="A name from `companion wake train`, for units to wake by.")
    ] = None,
) -> None:
    """Compile and sign the firmware, as the VERSION in companion/__init__.py."""
    name = model_file.read(wake_model) if wake_model else None
    version, data = bundle.build(firmware, keys.load_private(key or keys.default_path()), name)
    path = out / f"companion-{version}.release"
    with trying(f"write {path}"):
        out.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    print(f"Wrote {path} ({len(data):,} bytes)")


@group.command("roll-out")
def roll_out(
    release: Annotated[str, typer.Argument(help="A release file, or a version rolled out before.")],
    units: Units = None,
    rest: Annotated[
        bool, typer.Option("--rest", help="To every unit on which it has not failed.")
    ] = False,
    key: Key = None,
) -> None:
    """Send a release to the units named. Once one has proved it, send it to the rest.

    The key is needed only to go back to a release that does not check signed settings.
    """
    if bool(units) == rest:
        raise UserError("name the units to try it on, or give --rest")
    path = Path(release)
    is_file = path.suffix == ".release" or path.is_file()
    version, data = bundle.read(path) if is_file else (release, None)
    with writing() as db:
        if data:
            orders.add_release(db, version, data)
        if orders.get_release(db, version).withdrawn_at and rest:
            raise UserError(f"{version} was withdrawn; to take that back, roll it out by name")
        chosen = orders.enrolled(db, units or orders.remaining_units(db, version))
        going_back = []
        if not bundle.checks_orders(orders.get_release(db, version).data):
            going_back = [unit.id for unit in chosen if unit.status.get("checks_orders")]
    signatures = _sign(key, going_back, {"version": version})
    with writing() as db:
        ordered = orders.roll_out(db, version, [unit.id for unit in chosen], signatures)
    if ordered:
        print(f"Rolling {version} out to {_units(len(ordered))}.")
    else:
        print(f"No further unit needs {version}.")


@group.command()
def configure(
    file: Annotated[Path, typer.Argument(help="The settings to change, written as in unit.toml.")],
    units: Units = None,
    everywhere: Annotated[bool, typer.Option("--all", help="On every unit.")] = False,
    forget_wifi: Annotated[
        bool, typer.Option("--forget-wifi", help="Remove the networks that the file does not list.")
    ] = False,
    key: Key = None,
) -> None:
    """Sign and send a change of settings. A unit that it takes offline goes back by itself."""
    if bool(units) == everywhere:
        raise UserError("name the units to change, or give --all")
    wanted = settings_file.read_changes(file)
    if forget_wifi and "wifi" not in wanted:
        raise UserError(f"--forget-wifi would leave no network, since {file} lists none")
    with reading() as db:
        chosen = orders.enrolled(db, units or None)
    offline = [unit.id for unit in chosen if not unit.online(utc_now())]
    older = [unit.id for unit in chosen if unit.status and not unit.status.get("checks_orders")]
    checking = [unit.id for unit in chosen if unit.id not in older]
    signatures = _sign(key, checking, {"settings": wanted, "forget_wifi": forget_wifi})
    with writing() as db:
        orders.change_settings(db, wanted, [unit.id for unit in chosen], signatures, forget_wifi)
    print(f"Changing {', '.join(wanted)} on {_units(len(chosen))}.")
    if older:
        print(
            f"Older firmware on {_named(older)} checks no signature, and `wifi` replaces its list."
        )
    if offline:
        days = orders.SETTINGS_WAIT.days
        print(f"Offline now: {_named(offline)}.")
        print(f"The change must wait until a unit connects, for at most {days} days.")
        print("A unit that cannot connect with its present settings must be given these on site.")


@group.command()
def status(
    version: Annotated[str | None, typer.Argument(help="By default, the newest.")] = None,
) -> None:
    """Show the releases, and how far one has come on each unit."""
    with reading() as db:
        if version:
            orders.get_release(db, version)
        roll_outs, settings = progress.roll_outs(db), progress.settings_changes(db)
    rows = [
        (
            one.release.version + (" (withdrawn)" if one.release.withdrawn_at else ""),
            f"{one.running} of {one.enrolled}",
            ", ".join(f"{count} {state}" for state, count in one.counts.items()),
        )
        for one in roll_outs
    ]
    table(("Release", "Running on", "Roll-out"), rows, "No release has been rolled out.")
    shown = next((one for one in roll_outs if version in (None, one.release.version)), None)
    listed = [(order, shown.state(order)) for order in shown.orders] if shown else []
    listed += [] if version else [(order, order.state) for order in settings]
    details = [
        (
            order.unit_id,
            order.version or order.changes,
            state + (f" {order.percent}%" if state == "downloading" else ""),
            f"{order.changed_at:%Y-%m-%d %H:%M} UTC",
            order.detail,
        )
        for order, state in listed
    ]
    if details:
        print()
        table(("Unit", "Update", "State", "Since", "Detail"), details)


@group.command()
def withdraw(
    version: Annotated[str | None, typer.Argument(help="The release.")] = None,
    settings: Annotated[
        bool, typer.Option("--settings", help="Changes of settings, in place of a release.")
    ] = False,
) -> None:
    """Stop sending a release, or settings, to the units that have not yet switched."""
    if bool(version) == settings:
        raise UserError("name the version to withdraw, or give --settings")
    with opened() as store:
        with store.write() as db:
            count = (
                orders.withdraw_release(db, version) if version else orders.withdraw_settings(db)
            )
        store.scrub()
    print(f"Withdrew {count} {'order' if count == 1 else 'orders'}.")
    if version:
        print("Units that have switched keep it, until you roll out another version.")


def _sign(path: Path | None, unit_ids: list[str], terms: dict[str, Any]) -> orders.Signatures:
    """Sign an order for each unit. A fleet takes seconds, so call it outside a transaction."""
    if not unit_ids:
        return {}
    key = keys.load_private(path or keys.default_path())
    return {unit_id: keys.sign_order(key, unit_id, terms) for unit_id in unit_ids}


def _named(unit_ids: list[str]) -> str:
    names = ", ".join(unit_ids[:_MAX_NAMED]) + (", ..." if unit_ids[_MAX_NAMED:] else "")
    return f"{_units(len(unit_ids))} ({names})"


def _units(count: int) -> str:
    return f"{count} {'unit' if count == 1 else 'units'}"
