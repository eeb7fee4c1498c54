"""`companion schedule` and `memory`."""

from typing import Annotated

import typer

from companion_tools.care import scheduling
from companion_tools.commands.terminal import Who, table
from companion_tools.errors import UserError
from companion_tools.store import memories, residents, schedules, typed, units
from companion_tools.store.database import reading, writing

schedule = typer.Typer(help="Have the companion speak first, at set times.")
memory = typer.Typer(help="See and erase what the companion remembers.")


@schedule.command("add")
def add_schedule(
    resident: Who,
    plan: Annotated[str, typer.Argument(help="A plan from `companion plan list`.")],
    at: Annotated[str, typer.Argument(help="On the resident's clock, such as 09:30 or 2pm.")],
    days: Annotated[str, typer.Option(help="Such as weekdays, mon-sat or mon,thu.")] = "daily",
    tries: Annotated[
        int, typer.Option(help="Ten minutes apart, if it is about welfare. Then people are told.")
    ] = schedules.TRIES,
) -> None:
    """Schedule a check-in."""
    with writing() as db:
        found = residents.find(db, resident)
        when = typed.clock_time(at), typed.weekdays(days)
        added = scheduling.add(db, found.id, plan, *when, tries)
        welfare = scheduling.stored(db, plan).is_about_welfare
        has_unit = bool(units.of_resident(db, found.id))
    first = added.next_at.astimezone(found.zone)
    print(f"Scheduled. The first is on {first:%A %d %B at %H:%M}, {found.time_zone} time.")
    if not welfare:
        print(f"{plan} does not say `welfare: yes`, so it is tried once and nobody is told.")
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
            (
                *(one.id, one.resident.name, one.plan, f"{one.at:%H:%M}"),
                typed.days_in_words(one.days),
                one.tries if scheduling.stored(db, one.plan).is_about_welfare else 1,
            )
            for one in found
        ]
    table(("Number", "Resident", "Plan", "At", "Days", "Tries"), rows, "Nothing is scheduled.")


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
