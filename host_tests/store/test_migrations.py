"""A later release's migration meets a database that is in use."""

import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from alembic.script import ScriptDirectory
from sqlalchemy import inspect, select
from sqlalchemy.exc import IntegrityError
from typer.testing import CliRunner

from companion_tools import cli
from companion_tools.care.records import retention
from companion_tools.errors import UserError
from companion_tools.store import migrations, residents
from companion_tools.store.columns import utc_now
from companion_tools.store.database import open_store
from companion_tools.store.models import Contact, Memory

SCRIPT = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "later", {head!r}

def upgrade():
    rebuilt = dict(recreate="always", table_kwargs=dict(sqlite_autoincrement=True))
    sqlite = op.get_bind().dialect.name == "sqlite"
    with op.batch_alter_table("residents", **(rebuilt if sqlite else dict())) as table:
        table.add_column(sa.Column("nickname", sa.Text))
        table.alter_column("notes", nullable=True)
    op.execute({then!r})
"""


@pytest.fixture
def new_release(monkeypatch, tmp_path):
    """Call it to add a migration that alters `residents`, and then runs this SQL."""

    def install(then="SELECT 1"):
        folder = shutil.copytree(migrations.FOLDER, tmp_path / "migrations")
        head = ScriptDirectory(str(folder)).get_current_head()
        (folder / "versions/later.py").write_text(SCRIPT.format(head=head, then=then))
        monkeypatch.setattr(migrations, "FOLDER", folder)

    return install


def add_ada(store):
    with store.write() as db:
        ada = residents.add(db, name="Ada", time_zone="UTC").id
        db.add(Contact(resident_id=ada, name="Tom", url="json://localhost", alerts=False))
        db.add(Memory(resident_id=ada, text="misses her sister"))


def contacts(store):
    with store.read() as db:
        return list(db.scalars(select(Contact.name)))


def migrated(store):
    return "nickname" in [
        column["name"] for column in inspect(store.engine).get_columns("residents")
    ]


def companion(*words):
    return CliRunner().invoke(cli.build(words[0]), words, catch_exceptions=False).output


def test_altering_residents_keeps_their_contacts(any_store, any_url, new_release, monkeypatch):
    add_ada(any_store)
    new_release()
    monkeypatch.setenv("COMPANION_DATABASE_URL", any_url)
    assert companion("migrate") == "The database is up to date.\n"
    assert (migrated(any_store), contacts(any_store)) == (True, ["Tom"])


def test_foreign_keys_hold_again_after_a_migration(store, new_release):
    new_release()
    with closing(open_store()) as later, pytest.raises(IntegrityError), later.write() as db:
        db.add(Memory(resident_id=404, text="nobody's"))


def test_an_erased_residents_number_is_not_given_out_again(store, new_release):
    add_ada(store)
    companion("resident", "erase", "Ada", "--yes")
    new_release()
    with closing(open_store()) as later, later.write() as db:
        assert residents.add(db, name="Bea", time_zone="UTC").id == 2


@pytest.mark.parametrize(
    ("then", "cause"),
    [("DELETE FROM residents", "without their residents"), ("SELECT nothing", "cannot open")],
)
def test_a_migration_that_goes_wrong_changes_nothing(store, new_release, then, cause):
    add_ada(store)
    new_release(then)
    with pytest.raises(UserError, match=cause):
        open_store()
    with store.read() as db:
        assert (migrated(store), len(residents.listed(db))) == (False, 1)


def test_a_row_orphaned_earlier_does_not_keep_the_gateway_down(store, new_release):
    add_ada(store)
    with closing(sqlite3.connect(store.engine.url.database)) as by_hand, by_hand:
        by_hand.execute("DELETE FROM residents")
    new_release()
    open_store().close()
    assert migrated(store)


def test_the_file_is_first_copied_for_its_owner_only(store, new_release):
    copy = migrations.copy_of(store.engine.url)
    add_ada(store)  # the store stays open, so she is only in its journal
    open_store().close()
    assert not copy.exists()
    with pytest.MonkeyPatch.context() as this_release:
        this_release.setattr(migrations, "FOLDER", migrations.FOLDER)
        new_release("DELETE FROM contacts")
        open_store().close()
    assert copy.stat().st_mode & 0o777 == 0o600
    with closing(open_store(f"sqlite:///{copy}")) as restored:
        assert (migrated(restored), contacts(restored), contacts(store)) == (False, ["Tom"], [])


def test_nothing_is_migrated_without_a_copy(store, new_release):
    migrations.copy_of(store.engine.url).mkdir()
    new_release()
    with pytest.raises(UserError, match="before-migration"):
        open_store()
    assert not migrated(store)


def test_erasing_a_resident_leaves_their_words_in_no_copy(store, new_release, tmp_path):
    def holders():
        return [path for path in tmp_path.glob("companion.db*") if b"sister" in path.read_bytes()]

    add_ada(store)
    store.close()  # or reading its files here would drop its locks
    new_release()
    open_store().close()
    assert migrations.copy_of(store.engine.url) in holders()
    companion("resident", "erase", "Ada", "--yes")
    assert holders() == []


def test_the_copy_expires_after_a_week(store, new_release):
    new_release()
    open_store().close()
    for days, kept in [(6.9, True), (7.1, False), (8, False)]:
        retention.expire(store, utc_now() + timedelta(days), retention.periods())
        assert migrations.copy_of(store.engine.url).exists() == kept


@pytest.mark.postgres
@pytest.mark.slow
def test_serve_migrates_a_postgresql_and_a_passing_command_does_not(
    postgres_url, new_release, monkeypatch
):
    monkeypatch.setenv("COMPANION_DATABASE_URL", postgres_url)
    companion("resident", "add", "Ada", "--time-zone", "Europe/London")
    with closing(open_store()) as store:
        new_release()
        with pytest.raises(UserError, match="companion migrate"):
            companion("resident", "list")
        assert not migrated(store)

        monkeypatch.setenv("COMPANION_LLM_URL", "no address")  # which stops it before it serves
        with pytest.raises(UserError, match="COMPANION_LLM_"):
            companion("serve", "--port", "0")
        assert migrated(store)
    assert "Ada" in companion("resident", "list")
