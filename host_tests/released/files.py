"""The files that the released commits wrote, and the command that must still take them."""

import gzip
import os
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from sqlalchemy import MetaData, create_engine, func, make_url, select
from typer.testing import CliRunner

from companion_tools import cli
from companion_tools.store import migrations
from host_tests.released.source import FIRST, SECOND

FIRMWARE = {FIRST: "0.1", SECOND: "0.2"}  # .0 was installed over USB, and .1 as a release
UNIT = "02c0ffee0001"
# Just after the last write in each spool
WRITTEN = {
    FIRST: datetime(2026, 12, 26, 11, 27, 50, tzinfo=UTC),
    SECOND: datetime(2027, 1, 2, 14, 1, 50, tzinfo=UTC),
}


def unpack_database(release, path=None, name="companion.db"):
    """By default as the test's own database, the one that commands use."""
    path = path or Path(os.environ["COMPANION_DATABASE_URL"].removeprefix("sqlite:///"))
    path.write_bytes(gzip.decompress((release / f"{name}.gz").read_bytes()))
    return path


def rows_by_table(engine):
    """Return each table's rows. None comes before one that it refers to."""
    tables = MetaData()
    with engine.connect() as connection:
        tables.reflect(connection)
        return {
            table.name: [dict(row) for row in connection.execute(select(table)).mappings()]
            for table in tables.sorted_tables
            if table.name != "alembic_version"
        }


def install(release, url, folder, edits=""):
    """Put the released database, after this SQL, at `url` unmigrated, and return its rows."""
    shared = not url.startswith("sqlite")
    path = unpack_database(release, folder / "then.db" if shared else None)
    with closing(sqlite3.connect(path)) as db:
        db.executescript(edits)
        [[revision]] = db.execute("SELECT * FROM alembic_version")
        last_ids = dict(db.execute("SELECT name, seq FROM sqlite_sequence"))
    then = create_engine(f"sqlite:///{path}")
    released = rows_by_table(then)
    then.dispose()
    if shared:
        engine = create_engine(make_url(url).set(drivername="postgresql+psycopg"))
        with engine.begin() as connection:
            migrations.run(connection, revision)
            tables = MetaData()
            tables.reflect(connection)
            for table, rows in released.items():
                for row in rows:
                    given = {name: value for name, value in row.items() if value is not None}
                    connection.execute(tables.tables[table].insert(), given)
                if rows and "id" in rows[0]:
                    sequence = func.pg_get_serial_sequence(table, "id")
                    if connection.scalar(select(sequence)):
                        last = last_ids.get(table) or max(row["id"] for row in rows)
                        connection.execute(select(func.setval(sequence, last)))
        engine.dispose()
    return released


def only(release):
    return pytest.mark.parametrize("release", [release], ids=[release.name])


def companion(*words):
    words = [str(word) for word in words]
    result = CliRunner().invoke(cli.build(words[0]), words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return " ".join(result.output.split())
