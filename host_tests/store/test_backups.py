"""`companion backup` and `restore`, as an operator runs them."""

import asyncio
import os
import shutil
import sqlite3
import threading
from contextlib import AsyncExitStack, closing
from pathlib import Path

import pytest
from sqlalchemy import JSON, Text, cast, event, select, text, update
from sqlalchemy.engine import Engine

from companion_tools.care.help import calls
from companion_tools.care.records import personal_data
from companion_tools.errors import UserError
from companion_tools.store import (
    api_tokens,
    backups,
    contacts,
    conversations,
    copying,
    counts,
    engines,
    migrations,
    operators,
    spool,
)
from companion_tools.store.columns import Document, utc_now
from companion_tools.store.database import open_store
from companion_tools.store.models import (
    Assignment,
    Base,
    ConversationRow,
    Feed,
    Lease,
    Login,
    LoginAttempt,
    Order,
    Release,
    TimeCheck,
)
from host_tests.care.homes import attempt, happens, live, move_in
from host_tests.databases import new_database
from host_tests.gateway.rig import Rig, until
from host_tests.inbox import inbox  # noqa: F401
from host_tests.released.files import FIRST, companion, unpack_database

ON_POSTGRESQL = [pytest.mark.postgres, pytest.mark.slow]
WORDS = "Zoë's “Żubrówka” 🌹 \\N 100%s :name\r\n"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "Monday's 100% #1?.db"


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=ON_POSTGRESQL)])
def other_url(request, tmp_path):
    if request.param == "postgresql":
        return new_database(request.getfixturevalue("postgres_server"))
    return f"sqlite:///{tmp_path / 'other.db'}"


def at(url, *words):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COMPANION_DATABASE_URL", url)
        return companion(*words)


def fill(store):
    """Every table, and a third resident who is erased."""
    now = utc_now()
    with store.write() as db:
        live(db, "Ada", "a1"), live(db, "Bea", "b2")
        conversations.save_turn(db, "a1-1", "odd", heard=WORDS, prompt=[WORDS, 0.1], number=1 << 40)
        db.execute(update(ConversationRow).filter_by(id="a1-1").values(progress=JSON.NULL))
        counts.add(db, "a1", {("dropped", "mic", "IDLE"): 3}, now)
        db.add(Assignment(unit_id="a1", until=now))
        api_tokens.add(db, "records")
        db.add(Feed(name="answers", series="0" * 8, last=1 << 40))
        for call in calls.still_open(db):  # which a restore would hand to staff
            calls.close(db, call.id, "Sam", now)
        db.add(Release(version="1.0", data=bytes(range(256))))
        db.add(
            Login(token_hash="t", operator_id=operators.get(db, "ada's niece").id, expires_at=now)
        )
        db.add(LoginAttempt(name_hash="n", address="::1", at=now))
        db.flush()
        db.add(Order(id=77, unit_id="a1", version="1.0"))
        erased = move_in(db, "Wilhelmina", "w3")
    personal_data.erase(store, erased)


def everything(url):
    with closing(open_store(url)) as store, store.read() as db:
        return {
            table.name: sorted(
                db.execute(
                    select(*(cast(c, Text) if isinstance(c.type, Document) else c for c in table.c))
                ),
                key=repr,
            )
            for table in Base.metadata.sorted_tables
        }


def names(url):
    with closing(open_store(url)) as store, store.read() as db:
        return list(db.scalars(text("SELECT name FROM residents ORDER BY id")))


def test_every_row_comes_back_in_either_database(any_store, any_url, other_url, file, monkeypatch):
    monkeypatch.setattr(copying, "BATCH", 2)
    monkeypatch.setenv("PGTZ", "Pacific/Auckland")
    fill(any_store)
    before = everything(any_url)
    assert [name for name, rows in before.items() if not rows] == ["leases"]
    assert {row.progress for row in before["conversations"]} == {"null", None}

    assert "2 residents, 3 units, 3 turns" in at(any_url, "backup", file)
    saved = file.read_bytes()
    assert (file.stat().st_mode & 0o777, b"Wilhelmina" in saved) == (0o600, False)
    assert "2 residents, 3 units, 3 turns" in at(other_url, "restore", file)
    # Everybody logs in again, and the API's lists begin again.
    assert everything(other_url) == before | {"logins": [], "feeds": []}
    assert (file.read_bytes(), list(file.parent.glob("*Monday*"))) == (saved, [file])

    with closing(open_store(other_url)) as restored, restored.write() as db:
        assert live(db, "Dot", "d4") == 4
        db.add(LoginAttempt(name_hash="n", address="::1", at=utc_now()))


@pytest.mark.slow
@pytest.mark.parametrize("input", ["alert", "worry"])
async def test_a_restored_call_goes_to_staff_as_outcome_unknown(store, file, inbox, input):  # noqa: F811
    with store.write() as db:
        contacts.add(db, move_in(db), "Tom", inbox.url("tom"))
        contacts.add(db, None, "Desk", inbox.url("desk"))
        db.add(Lease(holder="then", beat=1))
        call = happens(db, "a1", utc_now(), input, holder="then")
        for message in call.messages[:1]:  # and the other is yet to be sent
            attempt(message, utc_now())
    companion("backup", file)
    store.transact(calls.close, call.id, "Sam", utc_now())
    assert "1 call for help under way" in companion("restore", file, "--overwrite")

    async with AsyncExitStack() as stack:
        rig = Rig(stack, file.parent)
        rig.token = "unused"
        rig.start(help_resend_s=0.05)
        await until(lambda: inbox.messages)
        await asyncio.sleep(0.5)
        assert rig.events()[1:] == ["restored"]
    [message] = inbox.messages
    assert message["to"] == "desk" and "outcome unknown" in message["message"]
    assert "go now" not in message["message"]


def test_a_backup_is_of_one_instant_while_turns_are_being_written(any_store, any_url, file):
    def talk(number):
        with any_store.write() as db:
            conversations.begin(db, str(number), "a1", "tap")
            conversations.save_turn(db, str(number), str(number), heard="Hello")

    def keep_talking():
        while not stop.is_set():
            talk(len(written))
            written.append(None)
            more.set()

    def between_statements(connection, *_):
        if threading.current_thread() is not writer:
            more.clear()
            more.wait()

    any_store.transact(move_in)
    stop, more, written = threading.Event(), threading.Event(), [talk(n) for n in range(10)]
    writer = threading.Thread(target=keep_talking)
    writer.start()
    event.listen(Engine, "before_cursor_execute", between_statements)
    try:
        saved = backups.save(engines.address(any_url), file)
    finally:
        event.remove(Engine, "before_cursor_execute", between_statements)
        stop.set()
        writer.join()
    assert 10 <= saved["turns"] == saved["conversations"] < len(written)


def test_data_is_replaced_only_when_asked_and_no_number_is_used_again(store, other_url, file):
    store.transact(move_in)
    companion("backup", file)
    for name in "Bea", "Cyril":
        at(other_url, "resident", "add", name, "--time-zone", "Europe/London")
    with pytest.raises(UserError, match=r"already holds data.*--overwrite"):
        at(other_url, "restore", file)
    assert names(other_url) == ["Bea", "Cyril"]
    at(other_url, "restore", file, "--overwrite")
    assert names(other_url) == ["Ada"]
    assert "resident 3" in at(other_url, "resident", "add", "Dot")


def test_a_database_on_which_a_gateway_has_only_run_holds_no_data(store, tmp_path, file):
    backups.save(engines.address(f"sqlite:///{unpack_database(FIRST, tmp_path / 'then.db')}"), file)
    store.transact(lambda db: db.add(TimeCheck(id=1, noted_at=utc_now(), since=utc_now())))
    assert "Restored" in companion("restore", file)


def test_the_released_database_is_saved_as_it_is_and_restored_up_to_date(other_url, file):
    released = unpack_database(FIRST)
    companion("backup", file)
    for path in released, file:
        with closing(sqlite3.connect(path)) as db:
            assert db.execute("SELECT * FROM alembic_version").fetchall() == [("0001",)]
    at(other_url, "restore", file)
    assert everything(other_url) == everything(f"sqlite:///{released}") | {"logins": []}


@pytest.mark.postgres
@pytest.mark.slow
def test_an_old_postgresql_in_latin1_can_be_moved(postgres_server, file):
    url = new_database(postgres_server, "LATIN1")
    with engines.whole(engines.address(url)) as old:
        migrations.run(old, "0001")
        columns = "name, notes, time_zone, speech_rate"
        old.execute(text(f"INSERT INTO residents ({columns}) VALUES ('Zoë', '', 'UTC', 1)"))
    at(url, "backup", file)
    with pytest.raises(UserError, match="LATIN1"):
        at(url, "restore", file, "--overwrite")
    with engines.whole(engines.address(url)) as old:
        assert migrations.revision_of(old) == "0001"
    companion("restore", file)
    assert names(None) == ["Zoë"]


@pytest.mark.postgres
@pytest.mark.servers
def test_both_work_through_pgbouncer(store, pgbouncer_url, tmp_path, file):
    other_url = f"sqlite:///{tmp_path / 'other.db'}"
    fill(store)
    companion("backup", file)
    said = at(pgbouncer_url, "restore", file) + at(pgbouncer_url, "backup", file)
    at(other_url, "restore", file)
    assert everything(other_url) == everything(None) | {"logins": [], "feeds": []}
    assert "tail" not in said


@pytest.mark.postgres
@pytest.mark.slow
def test_a_restore_that_fails_half_way_changes_nothing(store, postgres_url, file):
    fill(store)
    store.transact(lambda db: db.execute(text("UPDATE turns SET heard = heard || char(0)")))
    companion("backup", file)
    at(postgres_url, "resident", "add", "Cyril", "--time-zone", "Europe/London")
    with pytest.raises(UserError, match="cannot copy the table turns") as failure:
        at(postgres_url, "restore", file, "--overwrite")
    assert names(postgres_url) == ["Cyril"] and "slept" not in str(failure.value)


def crash(store, path):
    """Leave at `path` what a gateway that is killed leaves: its latest rows are in the journal."""
    for side in "", "-wal":
        shutil.copy(f"{store.engine.url.database}{side}", f"{path}{side}")
    return path


@pytest.mark.parametrize("file_is_lost", [True, False])
def test_an_old_journal_does_not_get_into_a_restored_database(store, tmp_path, file, file_is_lost):
    store.transact(move_in)
    companion("backup", file)
    store.transact(move_in, "Bea", "b2")
    crashed = crash(store, tmp_path / "crashed.db")
    shutil.copy(f"{crashed}-wal", f"{file}-wal")
    if file_is_lost:
        crashed.unlink()
    at(f"sqlite:///{crashed}", "restore", file, *["--overwrite"] * (not file_is_lost))
    assert names(f"sqlite:///{crashed}") == ["Ada"]


def test_a_dead_gateways_file_is_restored_with_its_own_journal(store, tmp_path):
    store.transact(move_in)
    crashed = crash(store, tmp_path / "crashed.db")
    before = crashed.read_bytes()
    at(f"sqlite:///{tmp_path / 'new.db'}", "restore", crashed)
    assert (names(f"sqlite:///{tmp_path / 'new.db'}"), crashed.read_bytes()) == (["Ada"], before)


def edit(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


SPOILT = [
    (Path.unlink, "No such file"),
    (lambda file: file.write_bytes(b""), "not a backup"),
    (lambda file: file.write_text("Dear Ada, " * 100), "not a backup"),
    (lambda file: os.truncate(file, 17), "damaged"),
    (lambda file: os.truncate(file, file.stat().st_size - 1), "damaged"),
    (lambda file: os.truncate(file, file.stat().st_size - 1024), "damaged"),
    (lambda file: os.truncate(file, 8192), "damaged"),
    (lambda file: file.write_bytes(file.read_bytes()[:-4096] + bytes(4096)), "damaged"),
    (lambda file: (file.unlink(), edit(file, "CREATE TABLE t (a)")), "none of Companion's"),
    (lambda file: edit(file, "UPDATE alembic_version SET version_num = 99"), "newer Companion"),
]


def test_a_file_that_is_no_whole_backup_is_refused(store, file):
    store.transact(move_in)
    companion("backup", file)
    store.transact(move_in, "Bea", "b2")
    whole = file.read_bytes()
    for spoil, cause in SPOILT:
        file.write_bytes(whole)
        spoil(file)
        with pytest.raises(UserError, match=cause):
            companion("restore", file, "--overwrite")
        assert names(None) == ["Ada", "Bea"]


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        (lambda path: os.truncate(path, 8192), "move it aside"),
        (
            lambda path: edit(path, "UPDATE alembic_version SET version_num = 99"),
            "an empty database",
        ),
    ],
)
def test_a_database_that_cannot_take_a_backup_says_what_to_do(store, tmp_path, file, spoil, advice):
    store.transact(move_in)
    companion("backup", file)
    spoil(path := shutil.copy(file, tmp_path / "spoilt.db"))
    with pytest.raises(UserError, match=advice):
        at(f"sqlite:///{path}", "restore", file, "--overwrite")


def test_an_empty_or_missing_database_never_replaces_a_backup(store, other_url, tmp_path, file):
    store.transact(move_in)
    companion("backup", file)
    saved, there = file.read_bytes(), set(tmp_path.iterdir())
    with pytest.raises(UserError, match="nothing to back up"):
        at(other_url, "backup", file)
    assert set(tmp_path.iterdir()) == there
    open_store(other_url).close()
    with pytest.raises(UserError, match="nothing to back up"):
        at(other_url, "backup", file)
    assert file.read_bytes() == saved


def test_a_full_disk_leaves_the_earlier_backup_and_nothing_else(store, file, monkeypatch):
    def no_space(_):
        raise OSError(28, "No space left on device")

    store.transact(move_in)
    companion("backup", file)
    saved = file.read_bytes()
    store.transact(move_in, "Bea", "b2")
    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(UserError, match="No space left"):
        companion("backup", file)
    assert (file.read_bytes(), list(file.parent.glob("*Monday*"))) == (saved, [file])


NOT_BACKUPS = [
    ("companion.db", "is the database"),
    ("companion.db-wal", "is the database"),
    ("link.db", "is the database"),
    ("letter.txt", "not an earlier backup"),
    ("foreign.db", "not an earlier backup"),
    ("restored.db", "not an earlier backup"),
    ("used.db", "not an earlier backup"),
    ("crashed.db", "belongs to a database"),
    (".", "is a folder"),
    ("missing/backup.db", "No such file"),
]


def test_a_backup_replaces_nothing_but_a_backup(store, tmp_path):
    store.transact(move_in)
    crash(store, tmp_path / "crashed.db").unlink()
    edit(tmp_path / "foreign.db", "CREATE TABLE t (a)")
    (tmp_path / "used.db").touch()
    for _ in "an empty file", "an earlier backup":
        companion("backup", tmp_path / "used.db")
    at(f"sqlite:///{tmp_path / 'restored.db'}", "restore", tmp_path / "used.db")
    open_store(f"sqlite:///{tmp_path / 'used.db'}").close()
    (tmp_path / "link.db").symlink_to("companion.db")
    (tmp_path / "letter.txt").write_text("Dear Ada")
    for name, cause in NOT_BACKUPS:
        with pytest.raises(UserError, match=cause):
            companion("backup", tmp_path / name)
        assert (names(None), (tmp_path / "letter.txt").read_text()) == (["Ada"], "Dear Ada")


def test_a_backup_says_that_it_lacks_what_waits_in_the_spool(store, file):
    store.transact(move_in)
    assert "Warning" not in companion("backup", file)
    spool.save(spool.folder_of(store), [spool.SpooledWrite("1", "turn", {})])
    assert "lacks 1 write" in companion("backup", file)


def test_erasing_during_a_backup_tells_the_truth(store, tmp_path, file, monkeypatch):
    def on_disk():
        return b"Wilhelmina" in b"".join(p.read_bytes() for p in tmp_path.glob("companion.db*"))

    def erase_meanwhile(path, access, copy, snapshot=backups._snapshot):
        with closing(sqlite3.connect(path)) as reader:
            reader.executescript("BEGIN; SELECT * FROM turns")
            snapshot(path, access, copy)
            said.append(companion("resident", "erase", "Wilhelmina", "--yes"))
            assert on_disk()

    monkeypatch.setattr(personal_data, "SCRUB_S", 0)
    monkeypatch.setattr(backups, "_snapshot", erase_meanwhile)
    said = []
    with store.write() as db:
        live(db, "Wilhelmina", "w1"), live(db, "Cyril", "c3")
        for call in calls.still_open(db):
            calls.close(db, call.id, "Sam", utc_now())
    backups.save(store.engine.url, file)
    assert not on_disk()
    assert "still in the database's files" in said[0] and "Erased" not in said[0]
    assert companion("resident", "erase", "Cyril", "--yes") == (
        "Erased Cyril. Any backup that was begun before now still holds them."
    )
