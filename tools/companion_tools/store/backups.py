"""Taking and restoring backups. A backup is a SQLite file, whichever database it came from."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from math import ceil
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine, text
from sqlalchemy.orm import Session
from sqlalchemy.pool import NullPool

from companion_tools.errors import UserError, trying
from companion_tools.store import copying, engines, migrations
from companion_tools.store.columns import utc_now
from companion_tools.store.database import require_unicode

_MAGIC = b"SQLite format 3\0"
_SIDE_FILES = ("-wal", "-shm", "-journal")
# A backup's header has these: SQLite's application_id, and as its user_version the time of taking.
_STAMP = b"Cmpn"
_EPOCH = datetime(2040, 1, 1, tzinfo=UTC)  # 32 bits of seconds reach 68 years each way
AT_ONCE = timedelta(minutes=1)
_PARTIAL = ".partial"
_RESTORE = "companion-restore-"

Kept = TypeVar("Kept")


class Restored(NamedTuple, Generic[Kept]):
    db: Session
    kept: Kept  # what was read from the data that has been replaced
    counts: dict[str, int]  # of rows in each table
    unknown_since: datetime  # what was due from then on may have been done after the backup


def save(address: URL, file: Path) -> dict[str, int]:
    """Write a backup, and return each table's count of rows. The database is not migrated."""
    name, taken_s = engines.shown(address), ceil((utc_now() - _EPOCH).total_seconds())
    with trying(f"write {file}"):
        file = file.resolve()
        _refuse_the_database_itself(address, file)
        _refuse_to_replace_other_data(file)
        # Only its owner can look into the folder. Being beside the file, it is on the same disk.
        _sweep(file.parent)
        with _private_copy(f".{file.name}.", _PARTIAL, file.parent) as partial:
            partial.touch(mode=0o600)
            with engines.explaining(f"back up {name} to {file}"):
                take = _from_sqlite if address.drivername == "sqlite" else _from_postgresql
                take(address, partial)
                with _opened(partial) as backup:
                    backup.exec_driver_sql(f"PRAGMA application_id = {int.from_bytes(_STAMP)}")
                    backup.exec_driver_sql(f"PRAGMA user_version = {taken_s}")
                    counts = copying.counts(backup)
            if not any(counts.values()):
                raise _nothing_in(address)
            _flush(partial)
            partial.replace(file)
        with suppress(OSError):  # Windows, and some shared drives, cannot flush a folder
            _flush(file.parent, os.O_RDONLY)
    return counts


@contextmanager
def _private_copy(prefix: str, suffix: str = "", parent: Path | None = None) -> Iterator[Path]:
    """Yield a path in a new folder, which is locked for as long as this process lives."""
    with (
        tempfile.TemporaryDirectory(suffix, prefix, parent) as folder,
        FileLock(Path(folder, "lock")),
    ):
        yield Path(folder, "backup")


def _sweep(beside: Path) -> None:
    """Delete the copies that a killed backup or restore has left."""
    patterns = (beside, f".*{_PARTIAL}"), (Path(tempfile.gettempdir()), f"{_RESTORE}*")
    for folder in [found for parent, pattern in patterns for found in parent.glob(pattern)]:
        with suppress(OSError):  # it is in use, or somebody else's
            if not folder.is_symlink() and (folder / "backup").exists():
                with FileLock(folder / "lock", timeout=0):
                    shutil.rmtree(folder)


def _from_sqlite(address: URL, backup: Path) -> None:
    live = Path(str(address.database))
    if not live.exists():
        raise _nothing_in(address)
    _snapshot(live, "mode=rw", backup)
    engines.empty_journal(address)  # which an erasure could not do while this was reading it


def _from_postgresql(address: URL, backup: Path) -> None:
    one_instant = {"isolation_level": "REPEATABLE READ", "postgresql_readonly": True}
    with engines.whole(address, **one_instant) as live, _opened(backup) as copy:
        if not (revision := migrations.revision_of(live)):
            raise _nothing_in(address)
        migrations.refuse_newer(revision, "the database")
        migrations.run(copy, revision)
        copying.replace_rows(live, copy)


def _nothing_in(address: URL) -> UserError:
    return UserError(
        f"there is nothing to back up in {engines.shown(address)}; run this as the gateway's user,"
        " with its COMPANION_DATABASE_URL"
    )


def _refuse_to_replace_other_data(file: Path) -> None:
    if file.is_dir():
        raise UserError(f"{file} is a folder; name a file, such as {file / 'backup.db'}")
    if file.exists() and not (file.is_file() and (_taken_at(file) or not file.stat().st_size)):
        raise UserError(f"{file} is not an earlier backup, so it was kept; choose another name")
    if Path(f"{file}-wal").exists():  # SQLite would read it as part of the new backup
        raise UserError(f"{file}-wal belongs to a database of that name; choose another name")


def _taken_at(file: Path) -> datetime | None:
    """Return when a backup was taken, or None for any other file, or one now used as a database."""
    header = _header(file)
    if header.startswith(_MAGIC) and header[68:72] == _STAMP and header[18] == 1:
        return _EPOCH + timedelta(seconds=int.from_bytes(header[60:64], signed=True))
    return None


@contextmanager
def restoring(
    address: URL, file: Path, overwrite: bool, read: Callable[[Session], Kept]
) -> Iterator[Restored[Kept]]:
    """Replace the database's rows with a backup's. Any failure, in the block too, undoes it all."""
    name = engines.shown(address)
    with trying(f"read {file}"):
        _refuse_the_database_itself(address, file.resolve())
        access, since = _access(file), _taken_at(file)
    _sweep(file.parent)
    # Given time, a gateway may also have done what was waiting when the backup was taken.
    if not since or utc_now() - since > AT_ONCE:
        since = datetime.fromtimestamp(0, UTC)
    with _up_to_date_copy(file, access) as backup, engines.explaining(f"restore into {name}"):
        _refuse_damaged(address)
        with engines.whole(address, writes=True, migrates=True) as live, Session(live) as db:
            require_unicode(live)
            _make_ready(live, name, overwrite)
            kept = read(db)
            copying.replace_rows(backup, live)
            yield Restored(db, kept, copying.counts(backup), since)
            db.flush()
        if address.drivername == "sqlite":
            engines.empty_journal(address)


def _access(file: Path) -> str:
    """Return the URI option with which SQLite opens this file without changing it."""
    header = _header(file) if file.is_file() or not file.exists() else b""
    if not header.startswith(_MAGIC):
        raise UserError(f"{file} is not a backup; give a file from `companion backup`, unpacked")
    page_bytes = int.from_bytes(header[16:18])
    if file.stat().st_size % max(page_bytes, 512):  # SQLite would fill the last page with zeros
        raise _damaged(file, "it is cut short")
    # A gateway's own file has its latest rows in a journal. One beside a backup is somebody else's.
    journalled = header[18] == 2 and Path(f"{file.resolve()}-wal").exists()
    return "mode=ro" if journalled else "immutable=1"


@contextmanager
def _up_to_date_copy(file: Path, access: str) -> Iterator[Connection]:
    with _private_copy(_RESTORE) as path:
        with engines.explaining(f"copy {file} to {tempfile.gettempdir()}"):
            if damage := _damage(file, access):
                raise _damaged(file, damage)
            _snapshot(file, access, path)
        copy = URL.create("sqlite", database=str(path))
        with (
            engines.explaining(f"read {file}"),
            engines.whole(copy, writes=True, migrates=True) as connection,
        ):
            revision = migrations.revision_of(connection)
            if not (revision and any(copying.counts(connection).values())):
                raise UserError(
                    f"{file} holds none of Companion's data; give a file from `companion backup`"
                )
            migrations.refuse_newer(revision, str(file))
            migrations.upgrade(connection, migrate_shared=False)
            yield connection


def _damaged(file: Path, how: str) -> UserError:
    return UserError(f"{file} is damaged ({how}); copy it again, or restore an earlier backup")


def _refuse_damaged(address: URL) -> None:
    live = Path(str(address.database))
    if address.drivername == "sqlite" and live.exists() and (damage := _damage(live, "mode=rw")):
        raise UserError(
            f"{live} is damaged ({damage}); move it aside, with any {live.name}-wal and"
            f" {live.name}-shm, and restore again"
        )


def _make_ready(live: Connection, name: str, overwrite: bool) -> None:
    if (revision := migrations.revision_of(live)) and revision not in migrations.known():
        raise UserError(f"a newer Companion has migrated {name}; restore into an empty database")
    if live.dialect.name == "postgresql" and (present := copying.counts(live)):
        live.execute(text(f"LOCK {', '.join(sorted(present))} IN EXCLUSIVE MODE"))
    if not overwrite and any(copying.counts(live).values()):
        raise UserError(
            f"{name} already holds data, so nothing was restored; to replace all of it, stop the"
            " gateways and add --overwrite"
        )
    migrations.upgrade(live, migrate_shared=True)


def _refuse_the_database_itself(address: URL, file: Path) -> None:
    if address.drivername == "sqlite":
        live = Path(str(address.database)).resolve()
        linked = file.exists() and live.exists() and file.samefile(live)
        if linked or str(file) in [f"{live}{side}" for side in ("", *_SIDE_FILES)]:
            raise UserError(
                f"{file} is the database that COMPANION_DATABASE_URL names, not a backup"
            )


def _header(file: Path) -> bytes:
    with file.open("rb") as opened:
        return opened.read(100)


def _connect(file: Path, access: str) -> closing[sqlite3.Connection]:
    uri = f"{file.resolve().as_uri()}?{access}"
    return closing(sqlite3.connect(uri, timeout=engines.WAIT_S, uri=True))


def _snapshot(file: Path, access: str, copy: Path) -> None:
    """Copy all that was committed at one instant, with no trace of what had been deleted."""
    with _connect(file, access) as source:
        source.execute("VACUUM INTO ?", [str(copy)])


def _damage(file: Path, access: str) -> str | None:
    try:
        with _connect(file, access) as connection:
            [[found]] = connection.execute("PRAGMA integrity_check(1)")
    except sqlite3.OperationalError:
        raise  # it could not be read, which says nothing of what is in it
    except sqlite3.DatabaseError as error:
        return str(error)
    return None if found == "ok" else str(found).splitlines()[-1]


def _opened(backup: Path) -> AbstractContextManager[Connection]:
    """Open a backup for writing, with no side files and no enforcement of foreign keys."""
    url = URL.create("sqlite", database=str(backup))
    return create_engine(url, poolclass=NullPool, hide_parameters=True).begin()


def _flush(path: Path, flags: int = os.O_RDWR) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
