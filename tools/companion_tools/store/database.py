"""Opening the store, and its transactions."""

import asyncio
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from datetime import datetime
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError
from sqlalchemy.orm import Session

from companion_tools.errors import UserError
from companion_tools.paths import data_folder
from companion_tools.store.migrations import copy_of, upgrade

P = ParamSpec("P")
T = TypeVar("T")

WAIT_S = 10  # for a lock or a connection


class Store:
    """Safe to share between threads. An outage raises SQLAlchemy's errors, and heals by itself."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._writer = engine.execution_options(writes=True)
        # SQLite has one writer, and the others poll for its lock. A queue is quicker and fair.
        self._queue: AbstractContextManager[object] = (
            threading.RLock() if engine.dialect.name == "sqlite" else nullcontext()
        )

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A transaction that waits for no writer, and saves nothing."""
        with Session(self.engine) as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that is on disk, whole, once the block has ended without an error."""
        with self._queue, Session(self._writer, expire_on_commit=False) as db, db.begin():
            yield db

    async def ask(
        self, function: Callable[Concatenate[Session, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call a function that only reads, off the event loop."""
        return await asyncio.to_thread(
            _within, self.read(), lambda db: function(db, *args, **kwargs)
        )

    async def change(
        self, function: Callable[Concatenate[Session, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call a function that writes, off the event loop."""
        return await asyncio.to_thread(
            _within, self.write(), lambda db: function(db, *args, **kwargs)
        )

    def scrub(self) -> None:
        """Empty SQLite's journal, which still holds copies of the rows that were just deleted."""
        if self.engine.dialect.name == "sqlite":
            with self._queue, closing(self.engine.raw_connection()) as connection:
                connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def delete_copy(self, made_before: datetime | None = None) -> None:
        """Delete the copy of a SQLite file that its last migration kept, if there is one."""
        if self.engine.dialect.name == "sqlite":
            copy = copy_of(self.engine.url)
            with suppress(FileNotFoundError):
                if made_before is None or copy.stat().st_mtime < made_before.timestamp():
                    copy.unlink()

    def close(self) -> None:
        self.engine.dispose()


def _within(transaction: AbstractContextManager[Session], work: Callable[[Session], T]) -> T:
    with transaction as db:
        return work(db)


def open_store(url: str | None = None, *, migrate_shared: bool = False) -> Store:
    """Open the database at `url` or COMPANION_DATABASE_URL, creating or migrating its tables.

    Older gateways may be using a PostgreSQL, so one is migrated only with `migrate_shared`.
    """
    address = _address(url or os.environ.get("COMPANION_DATABASE_URL"))
    try:
        engine = _sqlite(address) if address.drivername == "sqlite" else _postgresql(address)
        with engine.execution_options(writes=True, migrates=True).begin() as connection:
            connection.detach()  # its foreign keys are off, so nothing else may use it
            upgrade(connection, migrate_shared)
    except (DBAPIError, OSError) as error:
        cause = str(getattr(error, "orig", error)).splitlines()[0]
        raise UserError(f"cannot open the database {address.set(query={})}: {cause}") from error
    return Store(engine)


@contextmanager
def opened() -> Iterator[Store]:
    """The store for the length of one command, with an outage as a UserError."""
    with closing(open_store()) as store:
        try:
            yield store
        except OperationalError as error:
            raise UserError(f"the database failed: {error.orig}") from None


@contextmanager
def reading() -> Iterator[Session]:
    with opened() as store, store.read() as db:
        yield db


@contextmanager
def writing() -> Iterator[Session]:
    with opened() as store, store.write() as db:
        yield db


def _address(url: str | None) -> URL:
    if not url:
        return URL.create("sqlite", database=str(data_folder() / "companion.db"))
    try:
        address = make_url(url)
    except (ArgumentError, ValueError):
        address = URL.create("unreadable")
    if address.get_backend_name() in ("postgres", "postgresql"):
        return address.set(drivername="postgresql+psycopg")
    if address.get_backend_name() == "sqlite" and address.database not in (None, "", ":memory:"):
        return address.set(drivername="sqlite")
    raise UserError(
        "COMPANION_DATABASE_URL must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME"
    )


# Both engines hide parameters, or an error in a log would quote what a resident said.


def _postgresql(address: URL) -> Engine:
    try:
        return create_engine(
            address,
            hide_parameters=True,
            pool_pre_ping=True,
            pool_timeout=WAIT_S,
            connect_args={"connect_timeout": WAIT_S, "tcp_user_timeout": WAIT_S * 1000},
        )
    except ImportError as error:
        raise UserError('PostgreSQL needs its driver: pip install ".[postgres]"') from error


def _sqlite(address: URL) -> Engine:
    path = Path(str(address.database)).expanduser()
    if not path.exists():
        path.touch(mode=0o600)  # SQLite gives its side files the same mode
    engine = create_engine(
        address.set(database=str(path)),
        hide_parameters=True,
        max_overflow=-1,
        connect_args={"timeout": WAIT_S, "isolation_level": None},
    )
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
