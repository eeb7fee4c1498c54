"""`companion resident ...`"""

import json
import os
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

import typer

from companion_tools.care import notify, personal_data
from companion_tools.commands.terminal import Who, table
from companion_tools.errors import UserError, trying
from companion_tools.store import contacts, memories, patience, residents, schedules, typed, units
from companion_tools.store.columns import utc_now
from companion_tools.store.database import opened, reading, writing

group = typer.Typer(help="Add residents, give them units, and export or erase their data.")


def _option(meaning: str, metavar: str) -> Any:
    return typer.Option(help=meaning, metavar=metavar, show_default=False)


FullName = Annotated[str | None, _option("Who needs help, in a message; or none.", "TEXT")]
Flat = Annotated[str | None, _option("Where to go, such as 12B or 'Room 4'; or none.", "TEXT")]
Phone = Annotated[str | None, _option("The number to ring them on; or none.", "NUMBER")]
Notes = Annotated[str | None, _option("What the companion should know about them.", "TEXT")]
Zone = Annotated[str | None, _option("Such as Europe/London.", "ZONE")]
Quiet = Annotated[
    str | None, _option("No check-ins or messages then, such as 21:00-08:00; or none.", "SPAN")
]
Patience = Annotated[
    str | None,
    _option("The longest silence within a turn, 500 to 5000; or none, to learn it.", "MS"),
]
Rate = Annotated[str | None, _option("From 0.5, slow, to 1.5. Normal is 1.", "RATE")]
Volume = Annotated[str | None, _option("From 1 to 10; or none.", "LEVEL")]
Plan = Annotated[str | None, _option("The plan to follow when they speak first; or none.", "NAME")]
DayClock = Annotated[str | None, _option("Show the day and time between conversations.", "on|off")]


def _settings(context: typer.Context) -> residents.Settings:
    """Those of a command's parameters that are a resident's settings."""
    return residents.from_typed(**{name: context.params[name] for name in residents.TYPED})


@group.command()
def add(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="What the companion calls them.")],
    full_name: FullName = None,
    flat: Flat = None,
    phone: Phone = None,
    notes: Notes = None,
    time_zone: Zone = None,
    quiet_hours: Quiet = None,
    patience_ms: Patience = None,
    speech_rate: Rate = None,
    volume: Volume = None,
    plan: Plan = None,
    day_clock: DayClock = None,
    namesake: Annotated[
        bool, typer.Option("--namesake", help="Add them although another has the same name.")
    ] = False,
) -> None:
    """Add a resident."""
    settings = _settings(context)
    with writing() as db:
        if residents.called(db, name) and not namesake:
            raise UserError(f"{name} is already a resident; for another of that name, --namesake")
        resident = residents.add(db, **settings)
    print(f"Added {resident.name} as resident {resident.id}, in time zone {resident.time_zone}.")
    if not time_zone:
        print(f"If they live elsewhere: companion resident set {resident.id} --time-zone ZONE")
    if not resident.flat:
        print(f"So that help knows where to go: companion resident set {resident.id} --flat FLAT")


@group.command("set")
def change(
    context: typer.Context,
    resident: Who,
    name: Annotated[str | None, _option("What the companion calls them.", "TEXT")] = None,
    full_name: FullName = None,
    flat: Flat = None,
    phone: Phone = None,
    notes: Notes = None,
    time_zone: Zone = None,
    quiet_hours: Quiet = None,
    patience_ms: Patience = None,
    speech_rate: Rate = None,
    volume: Volume = None,
    plan: Plan = None,
    day_clock: DayClock = None,
) -> None:
    """Change a resident's settings. A connected unit follows within seconds."""
    settings = _settings(context)
    if not settings:
        raise UserError("nothing to change; see `companion resident set --help`")
    with writing() as db:
        changed = residents.change(db, residents.find(db, resident).id, **settings)
    print(f"Saved {changed.name}'s settings.")


@group.command("list")
def list_all() -> None:
    """List the residents."""
    with reading() as db:
        fleet = units.listed(db)
        rows = [
            (r.id, r.name, r.time_zone, " ".join(u.id for u in fleet if u.resident_id == r.id))
            for r in residents.listed(db)
        ]
    table(("Number", "Name", "Time zone", "Units"), rows, "No residents yet.")


@group.command()
def show(resident: Who) -> None:
    """Show a resident's settings, units, contacts and latest check-ins."""
    now = utc_now()
    with reading() as db:
        found = residents.find(db, resident)
        facts = {
            "Full name": [found.full_name],
            "Flat": [found.flat],
            "Telephone": [found.phone],
            "Notes": [found.notes],
            "Time zone": [found.time_zone],
            "Quiet hours": [residents.quiet_hours(found)],
            "Patience": [patience.described(found)],
            "Speech rate": [f"{found.speech_rate:g}"],
            "Volume": [str(found.volume or "the unit's own")],
            "Day clock": ["on" if found.day_clock else "off"],
            "Plan": [found.plan or ""],
            "Units": [
                f"{unit.id}, {'online' if unit.online(now) else 'offline'}"
                for unit in units.of_resident(db, found.id)
            ],
            "Contacts": [
                f"{c.name}, {notify.masked(c.url)}, {'tested' if c.tested_at else 'not tested'}"
                for c in contacts.listed(db, found.id)
            ],
            "Schedule": [
                f"{s.plan} at {s.at:%H:%M}, {typed.days_in_words(s.days)}"
                for s in schedules.listed(db, found.id)
            ],
            "Check-ins": [
                f"{c.due_at.astimezone(found.zone):%a %d %b %H:%M} {c.plan}: {c.outcome}"
                for c in schedules.check_ins(db, now - timedelta(days=7), found.id)
            ],
            "Memories": [str(len(memories.listed(db, found.id)))],
        }
    rows = [(label, "\n".join(lines) or "none") for label, lines in facts.items()]
    table((f"Resident {found.id}", found.name), rows)


@group.command()
def assign(
    resident: Who, unit: Annotated[str, typer.Argument(help="From `companion unit list`.")]
) -> None:
    """Give a unit to a resident."""
    with writing() as db:
        found, former = residents.find(db, resident), units.get(db, unit).resident
        if former and former.id != found.id:
            raise UserError(
                f"unit {unit} is {former.name}'s; free it with `companion resident unassign {unit}`"
            )
        units.assign(db, unit, found.id)
    print(f"Unit {unit} is now {found.name}'s.")


@group.command()
def unassign(unit: Annotated[str, typer.Argument(help="The unit's hardware id.")]) -> None:
    """Take a unit back from its resident."""
    with writing() as db:
        units.assign(db, unit, None)
    print(f"Unit {unit} has no resident.")


@group.command()
def export(
    resident: Who,
    out: Annotated[Path | None, _option("A new file; else it is printed.", "FILE")] = None,
) -> None:
    """Export all that is stored about a resident, as JSON."""
    with reading() as db:
        data = personal_data.export(db, residents.find(db, resident).id)
    text = json.dumps(data, default=personal_data.iso, ensure_ascii=False, indent=1)
    if out is None:
        print(text)
        return
    with trying(f"write {out}"), open(out, "x", encoding="utf-8", opener=_for_its_owner) as file:
        print(text, file=file)
    print(f"Wrote {out}.")


def _for_its_owner(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


@group.command()
def erase(
    resident: Who, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False
) -> None:
    """Erase a resident and all that is stored about them, for good."""
    with opened() as store:
        with store.read() as db:
            found = residents.find(db, resident)
        if not yes:
            typer.confirm(f"Erase {found.name} (resident {found.id}) for good?", abort=True)
        personal_data.erase(store, found.id)
    print(f"Erased {found.name}.")
