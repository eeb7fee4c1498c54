"""`companion token`: choose which other systems may read the API."""

from typing import Annotated

import typer

from companion_tools.cli.terminal import table
from companion_tools.store import api_tokens
from companion_tools.store.database import reading, writing

group = typer.Typer()


@group.command()
def add(
    name: Annotated[str, typer.Argument(help="The system that will use it, as the log names it.")],
    own_words: Annotated[
        bool, typer.Option("--own-words", help="Let it read answers in a listener's own words.")
    ] = False,
) -> None:
    """Print a new token, which can read about every resident."""
    with writing() as db:
        token = api_tokens.add(db, name, own_words)
    print(f"Keep this token secret. It is shown only once: {token}")


@group.command("list")
def list_all() -> None:
    """List the tokens, with the day in UTC on which each was last used."""
    with reading() as db:
        rows = [
            (one.name, ("no", "yes")[one.own_words], one.added_at.date(), one.used_on or "never")
            for one in api_tokens.listed(db)
        ]
    table(("Name", "Own words", "Added", "Last used"), rows, "No tokens yet.")


@group.command()
def revoke(name: str) -> None:
    """Revoke a token. Every gateway refuses its next request."""
    with writing() as db:
        api_tokens.revoke(db, name)
    print(f"Revoked {name}.")
