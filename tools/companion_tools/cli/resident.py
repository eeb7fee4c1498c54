"""`companion resident`: add, change, import, export and erase residents."""

import sys
from collections.abc import Callable
from datetime import timedelta
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated

import typer
from sqlalchemy.orm import Session

from companion_tools.care.agenda import descriptions, scheduling
from companion_tools.care.records import leaving, personal_data
from companion_tools.cli.terminal import Who, option, secret, table, write_private
from companion_tools.errors import UserError, trying
from companion_tools.plain_text import printable
from companion_tools.store import (
    actions,
    agenda,
    answers,
    contacts,
    memories,
    patience,
    residents,
    units,
    zones,
)
from companion_tools.store.columns import utc_now
from companion_tools.store.database import opened, reading, writing

group = typer.Typer()

_SETTINGS = {
    "preferred_name": option("What it calls them instead; or none.", "TEXT"),
    "full_name": option("Who needs help, in a message; or none.", "TEXT"),
    "flat": option("Where to go, such as 12B or 'Room 4'; or none.", "TEXT"),
    "phone": option("The number to ring them on; or none.", "NUMBER"),
    "notes": option("What the companion should know about them.", "TEXT"),
    "time_zone": option("Such as Europe/London.", "ZONE"),
    "quiet_hours": option("No check-ins, and messages wait, such as 21:00-08:00; or none.", "SPAN"),
    "patience_ms": option(
        "The longest silence within a turn, 500 to 5000; or none, to learn it.", "MS"
    ),
    "speech_rate": option("From 0.5, slow, to 1.5. Normal is 1.", "RATE"),
    "volume": option("From 1 to 10; or none.", "LEVEL"),
    "plan": option("The plan to follow when they speak first; or none.", "NAME"),
    "day_clock": option("Show the day and time between conversations.", "on|off"),
}


def _with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each of a resident's settings, in place of its `**typed`."""
    own = list(signature(command).parameters.values())[:-1]
    options = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[str | None, one])
        for name, one in _SETTINGS.items()
    ]
    vars(command)["__signature__"] = Signature(sorted(options + own, key=lambda one: one.kind))
    return command


def _settings(db: Session, **typed: str | None) -> residents.Settings:
    return residents.from_typed(db, **{name: typed[name] for name in residents.TYPED})


@group.command()
@_with_settings
def add(
    name: Annotated[str, typer.Argument(help="What the companion calls them.")],
    *,
    namesake: Annotated[
        bool, typer.Option("--namesake", help="Add them although another has the same name.")
    ] = False,
    **typed: str | None,
) -> None:
    """Add a resident, by default in the time zone that most residents have."""
    with reading() as db:
        if not (typed["time_zone"] or residents.usual_zone(db)) and sys.stdin.isatty():
            typed["time_zone"] = typer.prompt("Time zone, such as Europe/London")
    with writing() as db:
        settings = _settings(db, name=name, **typed)
        taken = [other.name.casefold() for other in residents.called(db, name)]
        if settings["name"].casefold() in taken and not namesake:
            raise UserError(f"{name} is already a resident; for another of that name, --namesake")
        resident = residents.add(db, **settings)
    zone = zones.with_time(resident.time_zone)
    print(f"Added {resident.name} as resident {resident.id}, in time zone {zone}.")
    if not resident.flat:
        print(f"So that help knows where to go: companion resident set {resident.id} --flat FLAT")


@group.command("set")
@_with_settings
def change(
    resident: Who,
    name: Annotated[str | None, option("What the companion calls them.", "TEXT")] = None,
    **typed: str | None,
) -> None:
    """Change a resident's settings. A connected unit follows within seconds."""
    with writing() as db:
        if not (settings := _settings(db, name=name, **typed)):
            raise UserError("nothing to change; see `companion resident set --help`")
        changed = residents.change(db, residents.find(db, resident).id, **settings)
        warnings = descriptions.warnings(db, changed)
    print(f"Saved {changed.name}'s settings.")
    if typed["time_zone"]:
        print(f"Their time zone is {zones.with_time(changed.time_zone)}.")
    for warning in warnings:
        print(f"Warning: {warning}.")


@group.command()
def way_in(
    resident: Who,
    text: Annotated[
        str | None,
        typer.Argument(
            help="Such as 'Key safe by the door, 4821'; or none."
            " Leave it out to type or pipe it unseen."
        ),
    ] = None,
) -> None:
    """Record how to get in. Staff and named contacts see it while a call is open."""
    text = secret("How to get in") if text is None else text
    with writing() as db:
        found = residents.find(db, resident, former=True)
        done = actions.note(db, None, found.id, residents.set_way_in(found, text)).what
    print(f"{done.capitalize()} for {found.name}.")


@group.command()
def away(
    resident: Who,
    until: Annotated[
        str, typer.Argument(help="Their last day away, such as friday or 2027-03-25; or none.")
    ],
) -> None:
    """Pause a resident's check-ins and carers' reminders while they are away."""
    with writing() as db:
        found = residents.find(db, resident)
        scheduling.set_away(db, found, until)
    if found.away_until:
        back = found.away_until + timedelta(1)
        print(f"{found.name}'s check-ins begin again on {back:%A %d %B}.")
        print("Until then no carer's reminder is spoken either, even of a dose.")
    else:
        print(f"{found.name} is at home.")


@group.command()
def move_out(
    resident: Who,
    undo: Annotated[bool, typer.Option("--undo", help="Bring them back.")] = False,
) -> None:
    """End a resident's check-ins, reminders and relatives' logins, and take back their unit."""
    with writing() as db:
        found = residents.find(db, resident, former=undo)
        said = leaving.move_back(db, found) if undo else leaving.move_out(db, found)
    print(f"{found.name} {'is back' if undo else 'has moved out'}. {said}")
    if not undo:
        print(f"To undo this: companion resident move-out {found.id} --undo")


@group.command("import")
def import_all(
    file: Annotated[Path, typer.Argument(help="CSV or xlsx, with a column headed Name.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what it would do.")] = False,
    time_zone: Annotated[
        str | None, option("For new residents without one. Else the most usual.", "ZONE")
    ] = None,
) -> None:
    """Add or update residents, with their units, contacts and check-ins, from a spreadsheet."""
    from companion_tools.care.roster import importing, sheet

    with trying(f"read {file}"), file.open("rb") as source:
        rows = sheet.read(source.read(sheet.MAX_BYTES + 1))
    with writing() as db:
        report = importing.apply(db, rows, time_zone)
        lines = [f"{who}: {'; '.join(changes)}" for who, changes in report.entries]
        if report.mistakes:
            mistakes = "\n".join(report.mistakes)
            raise UserError(printable(f"nothing was imported from {file}\n{mistakes}"))
        if dry_run:
            db.rollback()
    for line in *lines, *(f"Note: {remark}." for remark in report.remarks):
        print(printable(line))
    done = "would be added or changed" if dry_run else "added or changed"
    print(f"Residents in the file: {len(report.changes)}. Of those, {len(lines)} {done}.")


@group.command("list")
def list_all(
    moved_out: Annotated[bool, typer.Option("--moved-out", help="Those who have left.")] = False,
) -> None:
    """List the residents."""
    with reading() as db:
        fleet = units.by_resident(db)
        rows = [
            (r.id, r.name, r.time_zone, " ".join(unit.id for unit in fleet[r.id]))
            for r in residents.listed(db, moved_out)
        ]
    nobody = "Nobody has moved out." if moved_out else "No residents yet."
    table(("Number", "Name", "Time zone", "Units"), rows, nobody)


@group.command()
def show(resident: Who) -> None:
    """Show a resident's settings, units, contacts and latest check-ins."""
    from companion_tools.care.channels import notify
    from companion_tools.care.notifications import contact_check

    now = utc_now()
    with reading() as db:
        found = residents.find(db, resident, former=True)
        facts = {
            "Preferred name": [found.preferred_name] if found.preferred_name else [],
            "Full name": [found.full_name],
            "Flat": [found.flat],
            "Telephone": [found.phone],
            "How to get in": ["recorded, and shown while a call is open"] * bool(found.way_in),
            "Notes": [found.notes],
            "Time zone": [zones.with_time(found.time_zone)],
            "Away until": [f"{found.away_until:%A %d %B}"] if found.is_away(now) else [],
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
                f"{c.name}, {notify.masked(c.url)}, {contact_check.status(db, c)}"
                for c in contacts.listed(db, found.id)
            ],
            "Schedule": [
                f"{s.label} at {s.at:%H:%M}, {descriptions.days_in_words(s)}"
                for s in agenda.schedules(db, found.id)
            ],
            "Check-ins": [
                f"{c.due_at.astimezone(found.zone):%a %d %b %H:%M} {c.label}: {c.state}"
                for c in agenda.occasions(db, now - timedelta(days=7), found.id)
            ],
            "Answers": [
                f"{a.at.astimezone(found.zone):%a %d %b %H:%M} {a.topic}: {a.wording}"
                for a in reversed(answers.since(db, now - timedelta(days=7), found.id))
            ],
            "Memories": [str(len(memories.listed(db, found.id)))],
        }
    rows = [(label, "\n".join(lines) or "none") for label, lines in facts.items()]
    table((f"Resident {found.id}", found.name), rows)
    if found.moved_out_at:
        print(f"They moved out on {found.day(found.moved_out_at):%d %B %Y}.")
    elif found.doses_held_at:
        since = f"{found.doses_held_at.astimezone(found.zone):%A %d %B at %H:%M}"
        print(f"No dose is invited since a possible overdose on {since}.")
        print('To end that, press "Resume doses" on the dashboard.')


@group.command()
def assign(
    resident: Who, unit: Annotated[str, typer.Argument(help="From `companion unit list`.")]
) -> None:
    """Give a unit to a resident."""
    with writing() as db:
        found = residents.find(db, resident)
        units.give(db, unit, found.id)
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
    out: Annotated[Path | None, option("A new file; else it is printed.", "FILE")] = None,
) -> None:
    """Export all that is stored about a resident, as JSON."""
    with reading() as db:
        text = personal_data.as_json(db, residents.find(db, resident, former=True).id)
    if out is None:
        print(text)
        return
    write_private(out, [f"{text}\n".encode()])


@group.command()
def erase(
    resident: Who, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False
) -> None:
    """Erase a resident and all that is stored about them, for good."""
    with opened() as store:
        with store.read() as db:
            found = residents.find(db, resident, former=True)
            leaving.refuse_during_a_call(db, found)
        if not yes:
            typer.confirm(f"Erase {found.name} (resident {found.id}) for good?", abort=True)
        scrubbed = personal_data.erase(store, found.id)
    if scrubbed:
        print(f"Erased {found.name}.")
    else:
        print(
            f"Removed {found.name}, but their words are still in the database's files, which a"
            " backup or another program is reading. They are overwritten when that ends, or within"
            " a minute of it if a gateway is running."
        )
    print("Any backup that was begun before now still holds them.")
