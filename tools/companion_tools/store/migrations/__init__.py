"""Alembic's migrations, and the precautions that keep them from losing rows."""

import functools
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, func, select

from companion_tools.errors import UserError, trying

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
    if current:
        refuse_newer(current, "the database")
    if current and shared and not migrate_shared:
        raise UserError(
            f"the database's schema is {current}, and this Companion needs {latest}; use the"
            " gateways' version here, or upgrade them all and run `companion migrate`"
        )
    with _guarding_sqlite(connection) if current and not shared else nullcontext():
        run(connection, latest)


def run(connection: Connection, revision: str) -> None:
    """Migrate as far as this, with no precautions."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    with _ALEMBIC:
        command.upgrade(config, revision)


def revision_of(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def known() -> tuple[str, ...]:
    """The latest first."""
    return _revisions_in(FOLDER)


@functools.cache
def _revisions_in(folder: Path) -> tuple[str, ...]:
    return tuple(script.revision for script in ScriptDirectory(str(folder)).walk_revisions())


def refuse_newer(revision: str, what: str) -> None:
    if revision not in known():
        raise UserError(
            f"{what} was written by a newer Companion (its schema is {revision}, and this one"
            f" knows up to {known()[0]}); upgrade Companion here"
        )


def copy_of(url: URL) -> Path:
    """Where a SQLite file is kept as it was before its last migration."""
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
