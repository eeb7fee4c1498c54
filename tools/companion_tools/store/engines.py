"""Reading COMPANION_DATABASE_URL, and making engines that are set up alike for every caller."""

import os
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.dialects import registry
from sqlalchemy.dialects.sqlite.pysqlite import SQLiteDialect_pysqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from companion_tools.errors import UserError
from companion_tools.paths import data_folder

WAIT_S = 10  # for a lock or a connection

# It ends at the last @ before the host, and the query may have others.
_PASSWORD = re.compile(r"^(postgres[\w+]*://[^:/]*:)(.*(?=@[^@/]*/)|.*(?=@))")
# A query follows @HOST/NAME. What looks like one sooner may be part of the password.
_BEFORE_QUERY = re.compile(r".*@[^@/]*/[^@?]*(?=\?\w+=[^?]*$)")
_UNANSWERED = re.compile(r"connection (failed|is bad|timeout)(?!.*FATAL)")


def address(url: str | None = None) -> URL:
    """Return the checked URL of the database: this one, the environment's, or the default."""
    url = (url or os.environ.get("COMPANION_DATABASE_URL", "")).strip()
    if not url:
        return URL.create("sqlite", database=str(data_folder() / "companion.db"))
    try:
        found = make_url(_escape_password(url))
    except (ArgumentError, ValueError):
        found = URL.create("unreadable")
    if found.get_backend_name() in ("postgres", "postgresql"):
        return found.set(drivername="postgresql+psycopg")
    if found.get_backend_name() == "sqlite" and found.database not in (None, "", ":memory:"):
        return found.set(drivername="sqlite", database=str(Path(str(found.database)).expanduser()))
    raise UserError(
        "COMPANION_DATABASE_URL must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME"
    )


def _escape_password(url: str) -> str:
    """Escape each @ in a password, or what follows would be shown in errors as the host."""
    before_query = found[0] if (found := _BEFORE_QUERY.match(url)) else url
    escaped = _PASSWORD.sub(lambda found: found[1] + found[2].replace("@", "%40"), before_query)
    return escaped + url.removeprefix(before_query)


def shown(address: URL) -> str:
    """Return a database's address without a password, which the query may hold too."""
    if address.drivername == "sqlite":
        return str(address.database)
    return address.set(drivername="postgresql", query={}).render_as_string(hide_password=True)


@contextmanager
def explaining(action: str) -> Iterator[None]:
    """Report what a database refuses as "cannot ACTION: CAUSE". Later lines may quote a row."""
    try:
        yield
    except (DBAPIError, sqlite3.Error, OSError) as error:
        said = error.strerror if isinstance(error, OSError) else getattr(error, "orig", None)
        cause = str(said or error).partition("\n")[0]
        if _UNANSWERED.search(cause):
            cause += "; start PostgreSQL or check COMPANION_DATABASE_URL, and try again"
        raise UserError(f"cannot {action}: {cause}") from error


# Both engines hide parameters, or an error in a log would quote what a resident said.


def create(address: URL, *, untimed: bool = False) -> Engine:
    """Return an engine. An `untimed` one is for whole tables, whose statements take any time."""
    if address.drivername == "sqlite":
        return _sqlite(address, {} if untimed else _COMPILED)
    try:
        from companion_tools.store import postgresql
    except ImportError as error:
        raise UserError('PostgreSQL needs its driver: pip install ".[postgres]"') from error
    return postgresql.engine(address, WAIT_S, untimed)


@contextmanager
def whole(address: URL, **options: object) -> Iterator[Connection]:
    """Open one untimed transaction on a connection of its own, for work on whole tables."""
    engine = create(address, untimed=True)
    try:
        with engine.execution_options(**options).begin() as connection:
            yield connection
    finally:
        engine.dispose()


class SqliteDialect(SQLiteDialect_pysqlite):
    """SQLite's usual dialect, with all instances equal, so that engines share compiled statements.

    Compiling takes far longer than running, and the simulator and tests open many databases.
    """

    supports_statement_cache = True

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SqliteDialect)

    def __hash__(self) -> int:
        return hash(SqliteDialect)


registry.register("sqlite.companion", __name__, "SqliteDialect")
_COMPILED: dict[object, object] = {}  # bounded by the number of statements in the source


def _sqlite(address: URL, compiled: dict[object, object]) -> Engine:
    path = Path(str(address.database))
    if not path.exists():
        path.touch(mode=0o600)  # SQLite gives its side files the same mode
    engine = create_engine(
        address.set(drivername="sqlite+companion"),
        hide_parameters=True,
        max_overflow=-1,
        connect_args={"timeout": WAIT_S, "isolation_level": None},
        execution_options={"compiled_cache": compiled},
    )
    engine.url = address  # which operators are shown, and which names the spool's folder
    event.listen(engine, "connect", _prepare)
    event.listen(engine, "begin", _begin)
    return engine


def _prepare(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in ("foreign_keys = ON", "synchronous = FULL", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")
    # The switch to WAL fails at once, rather than wait, if another process is making it too.
    deadline = time.monotonic() + WAIT_S
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _begin(connection: Connection) -> None:
    options = connection.get_execution_options()
    # SQLite alters a table by dropping it, which would cascade. Within a transaction is too late.
    if options.get("migrates"):
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
    # A transaction that starts by reading cannot wait for the write lock later, so take it first.
    connection.exec_driver_sql("BEGIN IMMEDIATE" if options.get("writes") else "BEGIN")


def empty_journal(address: URL) -> bool:
    """Empty SQLite's journal, or return False if it is in use. Waiting would block writers."""
    with closing(sqlite3.connect(str(address.database), timeout=0.05)) as connection:
        try:
            return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        except sqlite3.OperationalError:
            return False
