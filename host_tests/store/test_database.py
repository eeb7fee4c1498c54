import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import inspect, make_url, select, text
from sqlalchemy.exc import SQLAlchemyError

from companion_tools.errors import UserError
from companion_tools.store import engines, migrations, residents, units
from companion_tools.store.database import open_store
from companion_tools.store.models import Base, Memory


def schema(url, make):
    """Check an empty database against the models, and return what that check does not compare."""
    with engines.whole(engines.address(url), writes=True, migrates=True) as connection:
        make(connection)
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
        found = inspect(connection)
        columns = found.get_multi_columns().items()
        defaults = {(table, one["name"]): one["default"] for table, its in columns for one in its}
        primary = found.get_multi_pk_constraint().items()
        keys = {table: key["constrained_columns"] for table, key in primary}
        shape = [defaults, keys, migrations.revision_of(connection)]
        if connection.dialect.name == "sqlite":
            options = "SELECT name, sql LIKE '%AUTOINCREMENT%', sql LIKE '%WITHOUT ROWID%'"
            shape += sorted(
                connection.execute(text(f"{options} FROM sqlite_master WHERE sql > ''"))
            )
        connection.rollback()
        return shape


def test_a_new_database_is_like_one_that_has_had_every_migration(any_url):
    new = schema(any_url, lambda connection: migrations.upgrade(connection, migrate_shared=False))
    assert new == schema(any_url, lambda connection: migrations.run(connection, "head"))


def test_a_statement_is_compiled_once_for_all_the_databases_that_a_process_opens(store, tmp_path):
    with closing(open_store(f"sqlite:///{tmp_path}/other.db")) as other:
        with store.engine.connect() as one, other.engine.connect() as two:
            first, second = (each.execute(select(Memory.id)).context for each in (one, two))
        assert first.compiled is second.compiled


@pytest.mark.slow
def test_two_gateways_can_start_at_once_on_an_empty_database(any_url):
    script = (
        "import sys; from companion_tools.store.database import open_store;"
        "print(flush=True); sys.stdin.read(); open_store(sys.argv[1])"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [sys.executable, "-c", script, any_url]
    with subprocess.Popen(command, **pipes) as one, subprocess.Popen(command, **pipes) as other:
        for process in (one, other):
            process.stdout.readline()
        for process in (one, other):
            process.stdin.close()
    assert (one.returncode, other.returncode) == (0, 0)


def test_a_database_from_a_newer_release_is_refused(store):
    with store.write() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UserError, match="newer Companion"):
        open_store()


def test_only_its_owner_can_read_the_default_database(monkeypatch, tmp_path):
    monkeypatch.delenv("COMPANION_DATABASE_URL")
    monkeypatch.setattr("companion_tools.store.engines.data_folder", lambda: tmp_path)
    store = open_store()
    with store.write() as db:
        residents.add(db, name="Ada", time_zone="UTC")
    modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.glob("companion.db*")}
    store.close()
    assert modes == {"companion.db": 0o600, "companion.db-wal": 0o600, "companion.db-shm": 0o600}


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("companion.db", "must be sqlite:///FILE"),
        ("mysql://ann:secret@db/companion", "must be sqlite:///FILE"),
        ("sqlite:///{tmp}/missing/companion.db", "No such file"),
        ("sqlite:///{tmp}/letter.txt", "not a database"),
        ("postgresql://ann:secret@/companion?host={tmp}", "cannot open the database"),
        ("postgresql://ann:top@secret@/companion?host={tmp}", "start PostgreSQL"),
        ("postgresql://ann@/companion?host={tmp}&password=secret", "start PostgreSQL"),
    ],
)
def test_a_database_that_cannot_be_opened_is_explained_without_its_password(url, cause, tmp_path):
    (tmp_path / "letter.txt").write_text("Dear Ada, " * 100)
    with pytest.raises(UserError, match=cause) as refusal:
        open_store(url.format(tmp=tmp_path))
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    "password", ["a@b", "@", "a@b@c/d", "a@b:c#d?e", "ab?c=d@e", "a@b?c=d@e/f", "100%", "a b"]
)
@pytest.mark.parametrize("rest", ["db/care", "db:6432/care?application_name=a@b/c", "[::1]/care"])
def test_a_password_may_be_typed_as_it_is_or_escaped(password, rest):
    escaped = make_url(f"postgresql+psycopg://ann:{quote(password, safe='')}@{rest}")
    assert escaped.password == password
    for typed in password, quote(password, safe=""):
        assert engines.address(f"postgres://ann:{typed}@{rest}\n") == escaped


def test_a_database_error_does_not_quote_the_resident(store):
    with pytest.raises(SQLAlchemyError) as failure, store.write() as db:
        db.add(Memory(resident_id=404, text="misses her sister"))
    assert "sister" not in str(failure.value)


def test_a_write_that_fails_leaves_nothing(store):
    with pytest.raises(UserError), store.write() as db:
        units.assign(db, "unknown", residents.add(db, name="Ada", time_zone="UTC").id)
    with store.read() as db:
        assert residents.listed(db) == []


def test_writers_in_two_gateways_wait_for_each_other(any_store, any_url):
    stores = [any_store, open_store(any_url)]

    def add(number):
        with stores[number % 2].write() as db:
            residents.listed(db)
            residents.add(db, name=f"Resident {number}", time_zone="UTC")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(12)))
    stores[1].close()
    with any_store.read() as db:
        assert len(residents.listed(db)) == 12


def test_opening_a_database_that_is_up_to_date_waits_for_no_writer(store, monkeypatch):
    monkeypatch.setattr("companion_tools.store.engines.WAIT_S", 0.1)
    with store.write() as db:
        residents.add(db, name="Ada", time_zone="UTC")
        with closing(open_store()) as other, other.read() as reading:
            assert residents.listed(reading) == []
