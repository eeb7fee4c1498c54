"""`companion contact`: add, test, list and remove the people who are told."""

from typing import Annotated

import typer
from sqlalchemy.orm import Session

from companion_tools.care import help_settings
from companion_tools.care.channels import notify
from companion_tools.care.notifications import contact_check
from companion_tools.cli.terminal import secret, table
from companion_tools.errors import UserError
from companion_tools.store import contacts, residents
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
    alerts: Annotated[
        bool,
        typer.Option(
            "--alerts", help="Also tell them of a check-in with no answer, or a dead unit."
        ),
    ] = False,
    daily_note: Annotated[
        bool, typer.Option("--daily-note", help="Tell them each day whether it was answered.")
    ] = False,
) -> None:
    """Add a contact."""
    address = url or secret("E-mail address, mobile number or Apprise URL")
    with writing() as db:
        resident_id = _resident_id(db, resident)
        zone = residents.zone_name(db, resident_id)
        url = notify.from_typed(address, zone)
        contact = contacts.add(db, resident_id, name, url, alerts, daily_note)
    whose = contact.resident_id or OPERATORS
    print(f"Added {contact.name}. Now test it: companion contact test {whose} {contact.id}")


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
            )
            for contact in contacts.listed(db, _resident_id(db, resident))
        ]
    table(("Number", "Name", "Service", "Test", "Alerts", "Daily note"), rows, "No contacts yet.")


@group.command()
def remove(resident: Whose, contact: Which) -> None:
    """Remove a contact."""
    with writing() as db:
        removed = contacts.remove(db, _contact_id(db, resident, contact))
    print(f"Removed {removed.name}.")
