"""`companion operator`: manage the dashboard's logins, and read their log."""

import sys
from typing import Annotated
from zoneinfo import ZoneInfo

import typer
from sqlalchemy.orm import Session

from companion_tools.care.records import leaving
from companion_tools.cli.terminal import secret, table
from companion_tools.plain_text import printable
from companion_tools.store import actions, contacts, operators, residents, typed
from companion_tools.store.database import reading, writing
from companion_tools.store.models import Operator

group = typer.Typer()

_ROLES = "administrator, carer or relative."
Whose = Annotated[str | None, typer.Option(help="Whose relative they are, by name or number.")]


def _resident_id(db: Session, resident: str | None) -> int | None:
    return residents.find(db, resident, former=True).id if resident else None


@group.command()
def add(
    name: str,
    role: Annotated[str, typer.Option(help=_ROLES)] = operators.ADMINISTRATOR,
    resident: Whose = None,
) -> None:
    """Add an operator. The password is asked for, or read from a pipe."""
    password_hash = operators.hash_password(secret("Password", twice=True))
    with writing() as db:
        operators.add(db, name, password_hash, role, _resident_id(db, resident))
    print(f"{name} can now log in to the dashboard.")


@group.command()
def role(
    name: str, role: Annotated[str, typer.Argument(help=_ROLES)], resident: Whose = None
) -> None:
    """Give an operator another role."""
    with writing() as db:
        operators.set_role(db, operators.get(db, name), role, _resident_id(db, resident))
    print(f"Changed {name}'s role.")


@group.command()
def consent(name: str, given: Annotated[str, typer.Argument(help="yes or no.")]) -> None:
    """Record whether the resident agrees to this relative seeing their answers."""
    with writing() as db:
        operators.set_consent(operators.get(db, name), agreed := typed.on_or_off(given, "consent"))
    print(f"{name} {'sees' if agreed else 'does not see'} the answers that are recorded.")


@group.command()
def password(name: str) -> None:
    """Give an operator a new password, and log them out everywhere."""
    password_hash = operators.hash_password(secret("New password", twice=True))
    with writing() as db:
        operators.set_password(db, operators.get(db, name), password_hash)
    print(f"Changed {name}'s password.")


def _whose(operator: Operator) -> str:
    name = operator.resident.name if operator.resident else ""
    return name + ", who has moved out" * operators.has_ended(operator)


@group.command("list")
def list_all() -> None:
    """List the operators."""
    with reading() as db:
        rows = [(one.name, one.role, _whose(one)) for one in operators.listed(db)]
    table(("Name", "Role", "Of"), rows, "No operators yet.")


@group.command()
def remove(
    name: str,
    contact: Annotated[
        list[int] | None, typer.Option(help="The number of a contact to remove with them.")
    ] = None,
) -> None:
    """Remove an operator and log them out everywhere. A relative's messages are withdrawn."""
    with reading() as db:
        beside = leaving.contacts_beside(db, operators.get(db, name))
    alike, numbers = [one for one in beside if beside[one]], set(contact or ())
    for one in alike if sys.stdin.isatty() and not numbers else ():
        if typer.confirm(printable(f"Also remove the contact {one.name}?"), default=True):
            numbers.add(one.id)
    with writing() as db:
        also = [contacts.get(db, number) for number in numbers]
        leaving.remove_login(db, operators.get(db, name), also)
    print(printable(f"Removed {name}" + "".join(f", and the contact {c.name}" for c in also) + "."))
    for one in (one for one in alike if one.id not in numbers):
        print(printable(f"{one.name} is still a contact: companion contact remove {one.id}"))


@group.command()
def log(
    resident: Annotated[str | None, typer.Option(help="Only what concerns them.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000)] = 100,
) -> None:
    """List who read a transcript or changed what, the latest first."""
    with reading() as db:
        zone = residents.zone_name(db, None)
        rows = [
            (
                f"{one.at.astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M}",
                one.operator,
                one.resident.name if one.resident else "",
                one.what,
            )
            for one in actions.listed(db, limit, _resident_id(db, resident))
        ]
    table((zone, "Operator", "Resident", "What"), rows, "Nothing has been done yet.")
