"""What the released gateway and tools wrote opens whole today."""

import json
import shutil
import sqlite3
import tomllib
from contextlib import closing

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, create_engine, make_url, select

from companion_tools.plans.format import load_plan
from companion_tools.simulator.evaluation import load_script
from companion_tools.store import migrations, operators, spool
from companion_tools.store.database import Store, open_store
from companion_tools.store.models import (
    Answer,
    Base,
    CheckIn,
    ConversationRow,
    HelpRequest,
    Memory,
    Release,
    Reminder,
    Resident,
    TurnRow,
    Unit,
)
from companion_tools.unit import settings_file
from companion_tools.wake import model_file
from host_tests.released.files import FIRST, SECOND, UNIT, companion, only, unpack_database


def rows_by_table(engine):
    tables = MetaData()
    with engine.connect() as connection:
        tables.reflect(connection)
        return {
            table: [dict(row) for row in connection.execute(select(table)).mappings()]
            for table in tables.sorted_tables
            if table.name != "alembic_version"
        }


def narrowed(today, then):
    """Today's value without the keys that were added since, to compare with the released one."""
    if isinstance(today, dict) and isinstance(then, dict):
        return {key: narrowed(today[key], then[key]) for key in then if key in today}
    if isinstance(today, list) and isinstance(then, list) and len(today) == len(then):
        return [narrowed(*pair) for pair in zip(today, then, strict=True)]
    return today


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def fill_postgresql(url, released, revision):
    engine = create_engine(make_url(url).set(drivername="postgresql+psycopg"))
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(migrations.FOLDER))
        command.upgrade(config, revision)
        tables = MetaData()
        tables.reflect(connection)
        for table, rows in released.items():
            for row in rows:
                given = {name: value for name, value in row.items() if value is not None}
                connection.execute(tables.tables[table.name].insert(), given)
    engine.dispose()


@pytest.mark.parametrize(
    ("release", "revision", "tables"), [(FIRST, "0001", 18), (SECOND, "0007", 23)], ids=["1", "7"]
)
def test_every_row_and_column_of_the_database_outlives_every_migration(
    release, revision, tables, any_url, tmp_path
):
    then = unpack_database(release, tmp_path / "then.db")
    released = rows_by_table(create_engine(f"sqlite:///{then}"))
    assert (len(released), all(released.values())) == (tables, True)
    if any_url.startswith("sqlite"):
        unpack_database(release)
    else:
        fill_postgresql(any_url, released, revision)

    with closing(open_store(any_url, migrate_shared=True)) as store:
        today = {table.name: rows for table, rows in rows_by_table(store.engine).items()}
        for table, rows in released.items():
            kept = [{name: row[name] for name in rows[0]} for row in today[table.name]]
            assert [row for row in rows if row not in kept] == [], table.name
        with store.read() as db:
            for model in Base.registry.mappers:
                assert len(db.scalars(select(model)).all()) == len(today[model.local_table.name])


def test_no_migration_lets_a_number_be_used_again(release):
    def last_numbers(engine):
        with engine.connect() as connection:
            return set(connection.exec_driver_sql("SELECT name, seq FROM sqlite_sequence"))

    released = last_numbers(create_engine(f"sqlite:///{unpack_database(release)}"))
    assert dict(released)["residents"] >= 3  # the third was erased
    with closing(open_store()) as store:
        assert released <= last_numbers(store.engine), "pass sqlite_autoincrement in table_kwargs"


def test_an_operator_still_logs_in_and_exports_a_resident(release, tmp_path):
    unpack_database(release)
    companion("resident", "export", "Ada", "--out", tmp_path / "ada.json")
    exported = json.loads((tmp_path / "ada.json").read_text())
    assert exported["conversations"][0]["turns"][1]["heard"] == "My daughter Zoë lives in Leeds."
    with closing(open_store()) as store, store.read() as db:
        assert operators.is_password_of(operators.get(db, "Sam"), "correct horse")


@pytest.mark.slow
async def test_a_gateway_stores_all_that_is_in_the_spool(release, rig, capfd):
    shutil.copytree(release / "spool", rig.spool)
    spooled = [json.loads(path.read_text()) for path in sorted(rig.spool.iterdir())]
    rig.start()

    def stored(model, key="id"):
        columns = model.__table__.columns.keys()
        return {getattr(r, key): {c: getattr(r, c) for c in columns} for r in rig.rows(model)}

    for operation, model in [("turn", TurnRow), ("conversation", ConversationRow)]:
        for fields in [entry["fields"] for entry in spooled if entry["operation"] == operation]:
            row = stored(model)[fields.pop(f"{operation}_id")]
            times = {name: row[name].timestamp() for name in fields if name.endswith("at")}
            assert times == pytest.approx({name: fields.pop(name) for name in times}, abs=0.001)
            assert narrowed(row, fields) == fields
    # "I like marmalade" is spooled too, and then "Forget that".
    assert set(stored(Memory, "text")) == {
        "My daughter Zoë lives in Leeds.",
        "My son Tom keeps bees.",
    }
    if release == FIRST:
        assert stored(Resident)[1]["volume"] == 7
        assert stored(HelpRequest, "spoken")[True]["told"] == ["Tom"]
        assert [stored(CheckIn)[number]["outcome"] for number in (2, 3)] == ["answered", "due"]
    else:
        assert stored(Resident)[5]["volume"] == 9
        [call] = [one for one in rig.rows(HelpRequest) if one.resident_id == 5]
        assert (call.told, [one.answer for one in call.messages]) == (["Desk"], ["going"])
        assert [stored(CheckIn)[number]["outcome"] for number in (31, 32)] == ["answered", "due"]
        assert stored(Answer, "resident_id")[5]["choice"] == "Badly"
        reminders = stored(Reminder, "text")
        assert reminders["Tea is at four."]["ended"] == "acknowledged"
        assert reminders["to feed the cat"]["days"] == [1]
        assert "to ring your sister" not in reminders
    assert {unit["connection"] for unit in stored(Unit).values()} == {None}
    await rig.stop()
    assert (list(rig.spool.iterdir()), "dropped" in capfd.readouterr().err) == ([], False)


@only(SECOND)
def test_an_export_has_all_that_it_had(release, tmp_path):
    unpack_database(release)
    companion("resident", "export", "Ada", "--out", tmp_path / "ada.json")
    today, then = (
        json.loads(p.read_text()) for p in (tmp_path / "ada.json", release / "export.json")
    )
    del then["exported_at"], then["format"]
    for request in then["help_requests"]:
        del request["tried_at"]  # a gateway renewed its lease after the export
    assert narrowed(today, then) == then


@only(SECOND)
def test_a_backup_is_restored(release, any_url, tmp_path, monkeypatch):
    monkeypatch.setenv("COMPANION_DATABASE_URL", any_url)
    companion("restore", unpack_database(release, tmp_path / "backup.db", "backup.db"))
    assert "12B" in companion("resident", "show", "Ada")
    assert "Dot morning 09:30 Mon, Tue, Wed, Thu, Fri, Sat 2" in companion(
        "schedule", "list", "Dot"
    )
    assert "to ring your sister" in companion("reminder", "list", "Ada")


@only(SECOND)
@pytest.mark.parametrize("name", ["residents.csv", "residents.xlsx"])
def test_a_spreadsheet_is_imported(release, name, monkeypatch):
    monkeypatch.setenv("COMPANION_MAIL_URL", "mailto://user:s3cret@127.0.0.1?from=a@example.org")
    companion("resident", "import", release / name)
    shown = companion("resident", "show", "José")
    assert all(cell in shown for cell in ("José O’Neill", "007", "Europe/London", "21:00-08:00"))
    assert "José morning 09:30" in companion("schedule", "list")
    assert "tom@example.org not tested yes" in companion("contact", "list", "José")


@only(SECOND)
def test_a_wake_model_opens(release):
    model = model_file.read(release / "name.wake")
    assert (model.phrases, model.encode()) == (
        ["Hello Robin"],
        (release / "name.wake").read_bytes(),
    )


def test_a_gateway_looks_for_the_spool_where_it_was_left():
    store = Store(create_engine("sqlite:////srv/companion.db"))
    assert spool.folder_of(store).parts[-3:] == ("companion", "spool", "950b77e315b20833")


def test_the_stored_trace_reads_as_it_did(release, tmp_path):
    unpack_database(release)
    released = lines_of(release / "trace.jsonl")
    companion("trace", UNIT, "--around", released[1]["at"], "--export", tmp_path / "trace.jsonl")
    assert narrowed(lines_of(tmp_path / "trace.jsonl"), released) == released


def test_the_exported_trace_replays(release):
    transitions = [
        line for line in lines_of(release / "trace.jsonl") if line["kind"] == "transition"
    ]
    said = companion("replay", release / "trace.jsonl")
    assert said.endswith(f"no difference in {len(transitions)} transitions.")


@pytest.mark.parametrize("name", ["morning", "reminder"])
def test_a_plan_means_what_it_did(release, name):
    then = json.loads((release / f"{name}.json").read_text())
    assert narrowed(load_plan(release / f"{name}.yaml").model_dump(mode="json"), then) == then


def test_a_plans_script_opens(release):
    plan, script = load_script(release / "script.yaml")
    assert (plan.name, len(script.asks), len(script.conversations)) == ("morning", 4, 12)


def test_the_installers_file_opens(release):
    given, ca, key = settings_file.read(release / "installer.toml")
    then = tomllib.loads((release / "installer.toml").read_text(encoding="utf-8"))
    assert narrowed(given | {"ca": ca.name, "release_key": key.name}, then) == then


def test_the_release_file_can_be_rolled_out_on_another_gateway(release, store, tmp_path):
    with closing(sqlite3.connect(unpack_database(release, tmp_path / "then.db"))) as then:
        version, data = then.execute("SELECT version, data FROM releases").fetchone()
    (tmp_path / "then.release").write_bytes(data)
    with store.write() as db:
        db.add(Unit(id=UNIT, token_hash="enrolled"))
    said = companion("release", "roll-out", tmp_path / "then.release", UNIT)
    with store.read() as db:
        assert (said, db.get(Release, version).data) == (f"Rolling {version} out to 1 unit.", data)
