"""`companion migrate`"""

import typer

app = typer.Typer()


@app.command()
def migrate() -> None:
    """Bring the database up to this version. Older gateways cannot use it afterwards."""
    from companion_tools.store.database import open_store

    open_store(migrate_shared=True).close()
    print("The database is up to date.")
