"""`companion say` and `companion reminder`."""

from typing import Annotated

import typer

from companion_tools.commands.terminal import table
from companion_tools.errors import UserError
from companion_tools.store import reminders, residents, schedules, typed, units
from companion_tools.store.database import reading, writing

reminder = typer.Typer(help="See and cancel residents' reminders, and the messages sent to them.")


def say(
    words: Annotated[
        list[str],
        typer.Argument(metavar="[RESIDENT] MESSAGE", help="Put the message in quotes."),
    ],
    everybody: Annotated[bool, typer.Option("--all", help="To every resident.")] = False,
    at: Annotated[str, typer.Option(help="On their clock, such as 14:30. Else now.")] = "",
    on: Annotated[str, typer.Option(help="Such as 2027-03-25. Else the next such time.")] = "",
    sender: Annotated[str, typer.Option("--from", help="Who it is from, to be spoken.")] = "",
) -> None:
    """Have a message spoken word for word, and shown until the resident acknowledges it."""
    if len(words) != (1 if everybody else 2):
        raise UserError(
            'give a resident or --all, and then the message in quotes: Ada "Tea is at 4"'
        )
    with writing() as db:
        to = residents.listed(db) if everybody else [residents.find(db, words[0])]
        moments = reminders.send(db, to, words[-1], sender, at, on)
        housed = {unit.resident_id for unit in units.listed(db) if not unit.revoked}
    for resident, moment in zip(to, moments, strict=True):
        when = f"on {moment:%A %d %B at %H:%M}" if at else "as soon as their unit is free"
        if schedules.is_quiet(resident, moment.time()):
            when = f"when their quiet hours end, at {resident.quiet_until:%H:%M}"
        has_unit = resident.id in housed
        print(
            f"{resident.name} will hear it {when}."
            if has_unit
            else f"{resident.name} has no unit yet."
        )
    print("To see whether it was acknowledged: companion reminder list")


@reminder.command("list")
def list_all(
    resident: Annotated[str | None, typer.Argument(help="Else everybody's.")] = None,
) -> None:
    """List those that are open, and those of the last week."""
    with reading() as db:
        found = reminders.listed(db, residents.find(db, resident).id if resident else None)
    rows = [
        (
            one.id,
            one.resident.name,
            f"{one.due_at.astimezone(one.resident.zone):%a %d %b %H:%M}",
            f"{one.kind}, {typed.days_in_words(one.days)}" if one.days else one.kind,
            one.standing,
            one.text,
        )
        for one in found
    ]
    table(("Number", "Resident", "Due", "Kind", "State", "Words"), rows, "There are none.")


@reminder.command()
def cancel(number: Annotated[int, typer.Argument(help="From `companion reminder list`.")]) -> None:
    """Cancel a reminder with its repeats, or take a message back."""
    with writing() as db:
        found = reminders.get(db, number)
        reminders.cancel(db, found.series)
    print(f"Cancelled {found.resident.name}'s {found.kind}.")
