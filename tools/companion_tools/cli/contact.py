"""`companion contact`: add, change, test, list and remove the people who are told."""

from typing import Annotated

import typer
from sqlalchemy.orm import Session

from companion_tools.care import help_settings
from companion_tools.care.channels import notify
from companion_tools.care.notifications import contact_check, contact_options
from companion_tools.cli.terminal import option, secret, table
from companion_tools.errors import UserError
from companion_tools.store import actions, contacts, residents
from companion_tools.store.database import opened, reading, writing

group = typer.Typer()

OPERATORS = "operators"
Whose = Annotated[
    str,
    typer.Argument(help=f"A resident's name or number, or `{OPERATORS}`, who watch every unit."),
]
Which = Annotated[
    str, typer.Argument(help="The contact's name, or number in `companion contact list`.")
]
Hours = Annotated[
    str | None,
    option("When they are on duty, such as '22:00-07:00; weekends'; or always.", "HOURS"),
]
Delay = Annotated[
    str | None,
    option(
        f"Tell them if nobody is going by then, 0 to {contact_options.MAX_DELAY_MIN}.", "MINUTES"
    ),
]
Ring = Annotated[str | None, option("Also ring a staff contact on this number; or none.", "NUMBER")]
_ALERTS = "Also tell them of a check-in with no answer, or a dead unit."
_DAILY_NOTE = "Tell them each day whether it was answered."
_NAMED = (
    "The resident has named them to see their words in a call and how to get in,"
    " and to talk to them without waiting for a yes."
)


def _resident_id(db: Session, whose: str) -> int | None:
    return None if whose == OPERATORS else residents.find(db, whose).id


def _contact_id(db: Session, whose: str, which: str) -> int:
    theirs = contacts.listed(db, _resident_id(db, whose))
    found = [c.id for c in theirs if which.casefold() in (c.name.casefold(), str(c.id))]
    if len(found) != 1:
        known = ", ".join(f"{contact.id} ({contact.name})" for contact in theirs) or "none yet"
        raise UserError(f"{which!r} is not exactly one contact of {whose}; there are: {known}")
    return found[0]


@group.command()
def add(
    resident: Whose,
    name: Annotated[str, typer.Argument(help="What the resident calls them.")],
    url: Annotated[
        str | None,
        typer.Argument(
            help="An e-mail address, a mobile number or an Apprise URL."
            " Leave it out to type or pipe it unseen."
        ),
    ] = None,
    alerts: Annotated[bool, typer.Option("--alerts", help=_ALERTS)] = False,
    daily_note: Annotated[bool, typer.Option("--daily-note", help=_DAILY_NOTE)] = False,
    named: Annotated[bool, typer.Option("--named", help=_NAMED)] = False,
    hours: Hours = None,
    delay: Delay = None,
    ring: Ring = None,
) -> None:
    """Add a contact."""
    address = url or secret("E-mail address, mobile number or Apprise URL")
    with writing() as db:
        resident_id = _resident_id(db, resident)
        zone = residents.zone_name(db, resident_id)
        url = notify.from_typed(address, zone)
        contact = contacts.add(db, resident_id, name, url, alerts, daily_note)
        if options := contact_options.change(db, contact, hours, delay, ring, named=named):
            actions.note(db, None, resident_id, f"added the contact {contact.name}: {options}")
    whose, added = contact.resident_id or OPERATORS, contact.name + f": {options}" * bool(options)
    print(f"Added {added}. Now test it: companion contact test {whose} {contact.id}")


@group.command("set")
def change(
    resident: Whose,
    contact: Which,
    alerts: Annotated[bool | None, typer.Option(help=_ALERTS)] = None,
    daily_note: Annotated[bool | None, typer.Option(help=_DAILY_NOTE)] = None,
    named: Annotated[bool | None, typer.Option(help=_NAMED)] = None,
    hours: Hours = None,
    delay: Delay = None,
    ring: Ring = None,
) -> None:
    """Change a contact's options."""
    ticks = {"alerts": alerts, "daily_note": daily_note, "named": named}
    if all(one is None for one in (hours, delay, ring, *ticks.values())):
        raise UserError("nothing to change; see `companion contact set --help`")
    with writing() as db:
        found = contacts.get(db, _contact_id(db, resident, contact))
        if changes := contact_options.change(db, found, hours, delay, ring, **ticks):
            actions.note(db, None, found.resident_id, f"saved the contact {found.name}: {changes}")
    print(f"Saved {found.name}: {changes or 'no change'}.")


@group.command()
def test(resident: Whose, contact: Which) -> None:
    """Send a contact a test message. It counts once they confirm it by its link."""
    with opened() as store:
        with store.read() as db:
            contact_id = _contact_id(db, resident, contact)
        done = contact_check.send_test(store, contact_id)
    print(f"{done[0].upper()}{done[1:]}.")
    if not help_settings.from_environment().public_url:
        print("For a link, set COMPANION_PUBLIC_URL here as it is for the gateway.")


@group.command("list")
def list_all(resident: Whose) -> None:
    """List contacts. Their URLs hold secrets, and are not shown."""
    with reading() as db:
        rows = [
            (
                contact.id,
                contact.name,
                notify.masked(contact.url),
                contact_check.status(db, contact),
                "yes" if contact.alerts else "no",
                "yes" if contact.daily_note else "no",
                "yes" if contact.named else "no",
                contact.hours or "always",
                f"{contact.delay_min} min" if contact.delay_min else "none",
                contact_options.as_typed(contact)["ring"] or "no",
            )
            for contact in contacts.listed(db, _resident_id(db, resident))
        ]
    options = "Alerts", "Daily note", "Named", "On duty", "Delay", "Rung"
    table(("Number", "Name", "Service", "Test", *options), rows, "No contacts yet.")


@group.command()
def remove(resident: Whose, contact: Which) -> None:
    """Remove a contact."""
    with writing() as db:
        removed = contacts.remove(db, _contact_id(db, resident, contact))
    print(f"Removed {removed.name}.")
