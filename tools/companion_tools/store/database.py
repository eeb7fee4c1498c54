"""Opening the store, and its transactions."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from datetime import datetime
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, Engine, text
from sqlalchemy.exc import DBAPIError, OperationalError, SQLAlchemyError
from sqlalchemy.orm import Session

from companion_tools.errors import UserError
from companion_tools.store import engines
from companion_tools.store.migrations import copy_of, known, revision_of, upgrade

P = ParamSpec("P")
T = TypeVar("T")

TRIES = 5
_COLLISIONS = ("40001", "40P01")  # PostgreSQL has undone one of two transactions, to free the other


class Store:
    """A database that threads can share. In an outage it raises SQLAlchemy's errors."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._writer = engine.execution_options(writes=True)
        # SQLite has one writer, and the others poll for its lock. A queue is quicker and fair.
        self._queue: AbstractContextManager[object] = (
            threading.RLock() if engine.dialect.name == "sqlite" else nullcontext()
        )
        self._prober = ThreadPoolExecutor(1)
        self._probe: Future[bool] | None = None

    def read(self) -> AbstractContextManager[Session]:
        """Open a transaction that waits for no writer, and saves nothing."""
        return Session(self.engine)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Open a transaction that is on disk, whole, once the block has ended without an error."""
        with self._queue, Session(self._writer, expire_on_commit=False) as db, db.begin():
            yield db

    async def ask(
        self, function: Callable[Concatenate[Session, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call a function that only reads, off the event loop."""

        def read() -> T:
            with self.read() as db:
                return function(db, *args, **kwargs)

        return await asyncio.to_thread(read)

    async def change(
        self, function: Callable[Concatenate[Session, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call `transact` off the event loop."""
        return await asyncio.to_thread(self.transact, function, *args, **kwargs)

    def transact(
        self, function: Callable[Concatenate[Session, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call a function that writes, and call it again if it collides with another gateway."""
        tries_left = TRIES
        while True:
            try:
                with self.write() as db:
                    return function(db, *args, **kwargs)
            except DBAPIError as error:
                tries_left -= 1
                if not tries_left or getattr(error.orig, "sqlstate", None) not in _COLLISIONS:
                    raise

    async def answers(self, within_s: float) -> bool:
        """Return whether the database can be read now. All callers share one waiting thread."""
        if self._probe is None or self._probe.done():
            self._probe = self._prober.submit(self._is_readable)
        answered, _ = await asyncio.wait([asyncio.wrap_future(self._probe)], timeout=within_s)
        return any(probe.result() for probe in answered)

    def _is_readable(self) -> bool:
        with suppress(SQLAlchemyError), self.read() as db:
            return db.scalar(text("SELECT version_num FROM alembic_version")) is not None
        return False

    def scrub(self, wait_s: float = 0) -> bool:
        """Empty SQLite's journal, which still holds copies of the rows that were just deleted.

        False if it is still being read after `wait_s`, as by a backup.
        """
        deadline = time.monotonic() + wait_s
        while self.engine.dialect.name == "sqlite":
            with self._queue:
                if engines.empty_journal(self.engine.url):
                    break
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.1)
        return True

    def delete_copy(self, made_before: datetime | None = None) -> None:
        """Delete the copy of a SQLite file that its last migration kept, if there is one."""
        if self.engine.dialect.name == "sqlite":
            copy = copy_of(self.engine.url)
            with suppress(FileNotFoundError):
                if made_before is None or copy.stat().st_mtime < made_before.timestamp():
                    copy.unlink()

    def close(self) -> None:
        self._prober.shutdown(wait=False)
        self.engine.dispose()


def open_store(url: str | None = None, *, migrate_shared: bool = False) -> Store:
    """Open the database at `url` or COMPANION_DATABASE_URL, creating or migrating its tables.

    Older gateways may be using a PostgreSQL, so one is migrated only with `migrate_shared`.
    """
    address = engines.address(url)
    with engines.explaining(f"open the database {engines.shown(address)}"):
        with engines.whole(address) as connection:  # which waits for no writer
            require_unicode(connection)
            revision = revision_of(connection)
        if revision != known()[0]:
            with engines.whole(address, writes=True, migrates=True) as connection:
                upgrade(connection, migrate_shared)
    return Store(engines.create(address))


def require_unicode(connection: Connection) -> None:
    """Refuse a PostgreSQL that cannot hold all text. SQL_ASCII can, as it keeps any bytes."""
    if connection.dialect.name == "postgresql":
        encoding = connection.scalar(text("SHOW server_encoding"))
        if encoding not in ("UTF8", "SQL_ASCII"):
            raise UserError(
                f"the database's encoding is {encoding}, which cannot hold all names and words;"
                " make one with `createdb --encoding=UTF8 --template=template0 --locale=C NAME`,"
                " and move any data to it with `companion backup` and `companion restore`"
            )


@contextmanager
def opened() -> Iterator[Store]:
    """Open the store for the length of one command, with an outage raised as a UserError."""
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
