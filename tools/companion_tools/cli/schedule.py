"""`companion schedule` and `memory`."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Annotated

import typer
from sqlalchemy.orm import Session

from companion_tools.care.agenda import descriptions, policies, scheduling
from companion_tools.cli.terminal import Who, option, table
from companion_tools.errors import UserError
from companion_tools.language.en.dates import WEEKDAYS
from companion_tools.plain_text import printable
from companion_tools.store import agenda, memories, residents, typed, units
from companion_tools.store.columns import utc_now
from companion_tools.store.database import reading, writing
from companion_tools.store.models import Item, Resident

YEARS = 10  # either side of today, within which a schedule's dates lie

schedule = typer.Typer()
memory = typer.Typer()


_AT = "On the resident's clock, such as 09:30 or 2pm."
_TRIES = "Ten minutes apart, if it is about welfare. Then people are told."
Number = Annotated[int, typer.Argument(help="From `companion schedule list`.")]
Page = Annotated[int, typer.Option(min=1, max=agenda.MAX_PAGE, help=f"Of {agenda.PAGE} rows.")]
Days = Annotated[
    str | None, option("Such as daily, weekdays, mon-sat or mon,thu.", "DAYS", "--days")
]
Every = Annotated[
    str | None,
    option("Such as '2 weeks' or month, counted from its first day.", "INTERVAL", "--every"),
]
First = Annotated[str | None, option("Its first day, such as 2027-03-25.", "DATE", "--from")]
Last = Annotated[str | None, option("Its last day; or none.", "DATE", "--until")]
Skipped = Annotated[
    list[str] | None,
    option("A day to leave out, and may be repeated; or none.", "DATE", "--except"),
]


@schedule.command("add")
def add_schedule(
    resident: Who,
    plan: Annotated[str, typer.Argument(help="A plan from `companion plan list`.")],
    at: Annotated[str, typer.Argument(help=_AT)],
    days: Days = None,
    tries: Annotated[int, typer.Option(help=_TRIES)] = policies.TRIES,
    every: Every = None,
    first: First = None,
    last: Last = None,
    skipped: Skipped = None,
) -> None:
    """Schedule a check-in. It is daily, unless --days or --every says otherwise."""
    with writing() as db:
        found = residents.find(db, resident)
        repeat = _repeat(found, None, days, every, first, last, skipped)
        added = scheduling.add_check_in(db, found.id, plan, typed.clock_time(at), tries, **repeat)
        said = f"Scheduled {_described(added)}.\n{descriptions.outlook(db, added)}"
        has_unit = bool(units.of_resident(db, found.id))
    print(printable(said))
    if not added.welfare:
        print(f"{plan} does not say `welfare: yes`, so it is tried once and nobody is told.")
    if not has_unit:
        print(f"{found.name} has no unit yet: companion resident assign {found.id} UNIT")


@schedule.command("edit")
def edit_schedule(
    number: Number,
    at: Annotated[str | None, option(_AT, "TIME", "--at")] = None,
    days: Days = None,
    words: Annotated[str | None, option("Of a carer's reminder.", "TEXT", "--words")] = None,
    tries: Annotated[int | None, option(_TRIES, "NUMBER", "--tries")] = None,
    every: Every = None,
    first: First = None,
    last: Last = None,
    skipped: Skipped = None,
) -> None:
    """Change a check-in or a carer's reminder. A day on which it was spoken gets no other."""
    with writing() as db:
        item = agenda.schedule(db, number)
        repeat = _repeat(item.resident, item, days, every, first, last, skipped)
        if not repeat and (at, words, tries) == (None, None, None):
            raise UserError("nothing to change; see `companion schedule edit --help`")
        clock = None if at is None else typed.clock_time(at)
        scheduling.edit(db, item, clock, words, tries=tries, **repeat)
        said = f"Saved {item.resident.name}'s {_described(item)}.\n{descriptions.outlook(db, item)}"
        if tries and tries != _tries(db, item):
            said += "\nIt is not about welfare, so it is tried once and nobody is told."
    print(printable(said))


def _repeat(
    resident: Resident,
    item: Item | None,
    days: str | None,
    every: str | None,
    first: str | None,
    last: str | None,
    skipped: list[str] | None,
) -> scheduling.Repeat:
    """Return the changes that these options make to an item's days, or to a new one's."""
    today, repeat = resident.day(utc_now()), scheduling.Repeat()
    if every is not None:
        repeat["weeks"], repeat["months"] = typed.interval(every)
        if item and (item.weeks, item.months) != (repeat["weeks"], repeat["months"]):
            repeat["first_day"] = max(today, item.first_day)  # a new interval counts from now
    if first is not None:
        repeat["first_day"] = _day(first, today, past=True)
    if last is not None:
        repeat["last_day"] = None if last.lower() == "none" else _day(last, today)
    for text in skipped or ():
        kept = repeat.get("skipped", item.skipped if item else [])
        clear = text.lower() == "none"
        repeat["skipped"] = [] if clear else sorted({*kept, _day(text, today).isoformat()})
    was_daily = item and item.weeks == 1 and len(item.days) == len(WEEKDAYS)
    if days is not None:
        if repeat.get("months", item and item.months):
            raise UserError("a monthly one falls on the date of --from, so leave out --days")
        repeat["days"] = typed.weekdays(days)
    elif repeat.get("weeks") and (not item or item.months or was_daily):
        repeat["days"] = [repeat.get("first_day", today).weekday()]
    return repeat


def _day(text: str, today: date, past: bool = False) -> date:
    day = typed.coming_day(text, today)
    if abs(day - today) > timedelta(366 * YEARS):
        raise UserError(f"{day} is more than {YEARS} years from today; check the year")
    if day < today and not past:
        raise UserError(f"{day} has passed; give today or a later day")
    return day


def _described(item: Item) -> str:
    return f"{item.label} at {item.at:%H:%M}, {descriptions.days_in_words(item)}"


def _tries(db: Session, item: Item) -> int:
    from companion_tools.care.agenda import check_in_plans

    welfare = check_in_plans.stored(db, item.plan).welfare if item.plan else item.welfare
    return item.tries if welfare else 1


def paged(headings: Sequence[str], rows: Sequence[Sequence[object]], page: int, empty: str) -> None:
    """Print a page of the agenda, and how to see the next."""
    table(headings, rows, empty if page == 1 else f"There is nothing on page {page}.")
    if len(rows) == agenda.PAGE:
        print(f"This is page {page}. To see more, run it again with --page {page + 1}.")


@schedule.command("list")
def list_schedules(
    resident: Annotated[str | None, typer.Argument(help="Else everybody's.")] = None,
    page: Page = 1,
) -> None:
    """List the scheduled check-ins and carers' reminders."""
    with reading() as db:
        found = agenda.schedules(db, residents.find(db, resident).id if resident else None, page)
        rows = [
            (
                *(one.id, one.resident.name, one.label, f"{one.at:%H:%M}"),
                *(descriptions.days_in_words(one), _tries(db, one)),
            )
            for one in found
        ]
    headings = "Number", "Resident", "Plan", "At", "Days", "Tries"
    paged(headings, rows, page, "Nothing is scheduled.")


@schedule.command("remove")
def remove_schedule(number: Number) -> None:
    """Stop a scheduled check-in or a carer's reminder."""
    with writing() as db:
        item = agenda.schedule(db, number)
        others = scheduling.remove(db, item)
    print(printable(f"Removed {item.resident.name}'s {item.label} at {item.at:%H:%M}."))
    for other in others:
        print(other)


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
