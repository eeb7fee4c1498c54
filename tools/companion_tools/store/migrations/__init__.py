"""Alembic's migrations, and the precautions that keep them from losing rows."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from sqlalchemy import URL, Connection, func, inspect, select, text

from companion_tools.errors import UserError, trying
from companion_tools.store.models import Base

FOLDER = Path(__file__).parent
_ADVISORY_LOCK = 0x436F6D70
_ALEMBIC = threading.Lock()  # it keeps the running migration in a global


def upgrade(connection: Connection, migrate_shared: bool) -> None:
    """Bring the tables up to date, within a write transaction, so that gateways take turns."""
    shared = connection.dialect.name == "postgresql"
    if shared:
        connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
    current, latest = revision_of(connection), known()[0]
    if current == latest:
        return
    if not current:  # ten times as quick as every migration in turn, and a test keeps them alike
        Base.metadata.create_all(connection, checkfirst=False)
        run(connection, latest, "stamp")
        return
    refuse_newer(current, "the database")
    if shared and not migrate_shared:
        raise UserError(
            f"the database's schema is {current}, and this Companion needs {latest}; use the"
            " gateways' version here, or upgrade them all and run `companion migrate`"
        )
    with nullcontext() if shared else _guarding_sqlite(connection):
        run(connection, latest)


def run(connection: Connection, revision: str, action: str = "upgrade") -> None:
    """Run Alembic's `upgrade` or `stamp` as far as this revision, with no precautions."""
    from alembic import command, config  # slow to import, and most commands have no need of it

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    with _ALEMBIC:
        getattr(command, action)(settings, revision)


def revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.execute(text("SELECT version_num FROM alembic_version")).scalar()


def known() -> list[str]:
    """Return the revisions, the latest first. A migration's file name begins with its revision."""
    return sorted((path.stem.split("_")[0] for path in FOLDER.glob("versions/*.py")), reverse=True)


def refuse_newer(revision: str, what: str) -> None:
    if revision not in known():
        raise UserError(
            f"{what} was written by a newer Companion (its schema is {revision}, and this one"
            f" knows up to {known()[0]}); upgrade Companion here"
        )


def copy_of(url: URL) -> Path:
    """Return the path at which a SQLite file is kept as it was before its last migration."""
    return Path(f"{url.database}.before-migration")


@contextmanager
def _guarding_sqlite(connection: Connection) -> Iterator[None]:
    _keep_copy(connection.engine.url)
    sql = connection.exec_driver_sql
    orphans = len(sql("PRAGMA foreign_key_check").all())  # an edit by hand may have left some
    last_ids = sql("SELECT seq, name FROM sqlite_sequence").all()
    yield
    if len(found := sql("PRAGMA foreign_key_check").all()) > orphans:
        raise UserError(
            f"migrating would leave rows of {found[0].table} without their {found[0].parent}, so"
            " the database is unchanged; go back to the earlier Companion, and report this"
        )
    # A rebuilt table counts on from its highest row, and would reuse an erased resident's number.
    for last_id in last_ids:
        sql("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", tuple(last_id))


def _keep_copy(url: URL) -> None:
    copy = copy_of(url)
    with trying(f"copy the database to {copy} before migrating"):
        copy.unlink(missing_ok=True)
        copy.touch(mode=0o600, exist_ok=False)
    try:
        # Copying the file itself would miss the rows that are still in its journal.
        with closing(sqlite3.connect(str(url.database))) as source:
            source.execute("VACUUM INTO ?", [str(copy)])
    except sqlite3.Error as error:
        copy.unlink()
        raise UserError(f"cannot copy the database to {copy} before migrating: {error}") from error
