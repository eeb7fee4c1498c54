"""`companion say` and `companion reminder`."""

from datetime import timedelta
from typing import Annotated

import typer

from companion_tools.care.agenda import descriptions, items, scheduling, spoken_messages
from companion_tools.cli.schedule import Page, paged
from companion_tools.errors import UserError
from companion_tools.store import agenda, residents, typed
from companion_tools.store.columns import utc_now
from companion_tools.store.database import reading, writing

reminder = typer.Typer()

Number = Annotated[int, typer.Argument(help="From `companion reminder list`.")]
_MOST_MINUTES = items.MAX_SNOOZE // timedelta(minutes=1)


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
    if len(words) != (1 if everybody else 2):
        raise UserError(
            'give a resident or --all, and then the message in quotes: Ada "Tea is at 4"'
        )
    with writing() as db:
        to = residents.listed(db) if everybody else residents.find(db, words[0])
        [first, *_] = spoken_messages.send(db, to, words[-1], sender, at, on)
        if isinstance(to, list):
            when = descriptions.broadcast_outlook(to, at, on)
            said = f"It is for {spoken_messages.counted(len(to))}. {when}"
            said += f"\nTo withdraw it: companion reminder cancel {first.id} --all"
        else:
            said = descriptions.message_outlook(db, first, first.due_at)
    print(said)
    print("To see whether it was acknowledged: companion reminder list")


@reminder.command("list")
def list_all(
    resident: Annotated[str | None, typer.Argument(help="Else everybody's.")] = None,
    page: Page = 1,
) -> None:
    """List those that are open, and those of the last week."""
    with reading() as db:
        whose = residents.find(db, resident).id if resident else None
        found = agenda.reminders(db, whose, page=page)
    rows = []
    for one in found:
        item, local = one.item, one.due_at.astimezone(one.item.resident.zone)
        days = f", {typed.days_in_words(item.days)}" if item.days and one.state == "waiting" else ""
        state = one.status + ", cancelled" * bool(item.removed_at and not one.answered_at)
        due = f"{local:%a %d %b %H:%M}"
        rows.append((one.id, item.resident.name, due, one.kind + days, state, item.text))
    paged(("Number", "Resident", "Due", "Kind", "State", "Words"), rows, page, "There are none.")


@reminder.command()
def snooze(
    number: Number,
    minutes: Annotated[int, typer.Argument(help=f"From 1 to {_MOST_MINUTES}.")],
) -> None:
    """Have a reminder or a message spoken later: after its time, or from now if that has come."""
    if not 1 <= minutes <= _MOST_MINUTES:
        raise UserError(f"a snooze lasts from 1 to {_MOST_MINUTES} minutes, not {minutes}")
    with writing() as db:
        found = agenda.reminder(db, number)
        at = items.snooze(db, found, timedelta(minutes=minutes), utc_now())
        said = descriptions.message_outlook(db, found, at)
    print(f"Snoozed. {said}")


@reminder.command()
def cancel(
    number: Number,
    everybody: Annotated[bool, typer.Option("--all", help="Withdraw its whole broadcast.")] = False,
) -> None:
    """Cancel a reminder with its repeats, or take a message back."""
    with writing() as db:
        item = agenda.reminder(db, number, or_over=everybody).item
        if not everybody:
            scheduling.remove(db, item)
            said = f"Cancelled {item.resident.name}'s {item.kind}."
        elif item.broadcast:
            outcome = spoken_messages.withdraw(db, item.broadcast)
            said = f"Withdrew the message to everybody. {outcome}"
        else:
            raise UserError(f"reminder {number} is only {item.resident.name}'s; leave out --all")
    print(said)
