"""`companion schedule`, `memory` and `operator`."""

from typing import Annotated

import typer

from companion_tools.commands.terminal import Who, secret, table
from companion_tools.errors import UserError
from companion_tools.store import memories, operators, residents, schedules, typed, units
from companion_tools.store.database import reading, writing

schedule = typer.Typer(help="Have the companion speak first, at set times.")
memory = typer.Typer(help="See and erase what the companion remembers.")
operator = typer.Typer(help="Choose who may log in to the dashboard.")


@schedule.command("add")
def add_schedule(
    resident: Who,
    plan: Annotated[str, typer.Argument(help="A plan from `companion plan list`.")],
    at: Annotated[str, typer.Argument(help="On the resident's clock, such as 09:30 or 2pm.")],
    days: Annotated[str, typer.Option(help="Such as weekdays, mon-sat or mon,thu.")] = "daily",
) -> None:
    """Schedule a check-in."""
    with writing() as db:
        found = residents.find(db, resident)
        added = schedules.add(db, found.id, plan, typed.clock_time(at), typed.weekdays(days))
        has_unit = bool(units.of_resident(db, found.id))
    first = added.next_at.astimezone(found.zone)
    print(f"Scheduled. The first is on {first:%A %d %B at %H:%M}, {found.time_zone} time.")
    if not has_unit:
        print(f"{found.name} has no unit yet: companion resident assign {found.id} UNIT")


@schedule.command("list")
def list_schedules(
    resident: Annotated[str | None, typer.Argument(help="Else everybody's.")] = None,
) -> None:
    """List the scheduled check-ins."""
    with reading() as db:
        found = schedules.listed(db, residents.find(db, resident).id if resident else None)
    rows = [
        (s.id, s.resident.name, s.plan, f"{s.at:%H:%M}", typed.days_in_words(s.days)) for s in found
    ]
    table(("Number", "Resident", "Plan", "At", "Days"), rows, "Nothing is scheduled.")


@schedule.command("remove")
def remove_schedule(
    number: Annotated[int, typer.Argument(help="From `companion schedule list`.")],
) -> None:
    """Stop a scheduled check-in."""
    with writing() as db:
        removed = schedules.remove(db, number)
    print(f"Removed {removed.resident.name}'s {removed.plan} at {removed.at:%H:%M}.")


@memory.command("list")
def list_memories(resident: Who) -> None:
    """List what the companion remembers of a resident."""
    with reading() as db:
        found = residents.find(db, resident)
        rows = [
            (kept.id, f"{kept.at.astimezone(found.zone):%Y-%m-%d}", kept.text)
            for kept in memories.listed(db, found.id)
        ]
    table(("Number", "Since", "Memory"), rows, "Nothing is remembered.")


@memory.command("erase")
def erase_memories(
    resident: Who,
    numbers: Annotated[
        list[int] | None, typer.Argument(help="From `companion memory list`.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Erase them all.")] = False,
) -> None:
    """Erase some of a resident's memories, or all."""
    if bool(numbers) == everything:
        raise UserError("give either the numbers of the memories to erase, or --all")
    with writing() as db:
        found = residents.find(db, resident)
        if unknown := set(numbers or []) - {kept.id for kept in memories.listed(db, found.id)}:
            raise UserError(f"{found.name} has no memory {min(unknown)}, so nothing was erased")
        count = memories.erase(db, found.id, None if everything else numbers)
    print(f"Erased {count} of {found.name}'s memories.")


@operator.command("add")
def add_operator(name: str) -> None:
    """Add an operator. The password is asked for, or read from a pipe."""
    password_hash = operators.hash_password(secret("Password", twice=True))
    with writing() as db:
        operators.add(db, name, password_hash)
    print(f"{name} can now log in to the dashboard.")


@operator.command("password")
def set_password(name: str) -> None:
    """Give an operator a new password, and log them out everywhere."""
    password_hash = operators.hash_password(secret("New password", twice=True))
    with writing() as db:
        operators.set_password(db, name, password_hash)
    print(f"Changed {name}'s password.")


@operator.command("list")
def list_operators() -> None:
    """List the operators."""
    with reading() as db:
        table(("Name",), [(found.name,) for found in operators.listed(db)], "No operators yet.")


@operator.command("remove")
def remove_operator(name: str) -> None:
    """Remove an operator, and log them out everywhere."""
    with writing() as db:
        operators.remove(db, name)
    print(f"Removed {name}.")
