"""What the released gateway and tools wrote opens whole today."""

import asyncio
import json
import shutil
import sqlite3
import tomllib
from contextlib import closing

import pytest
from sqlalchemy import create_engine, select

from companion_tools.device import settings_file
from companion_tools.device.wake import model_file
from companion_tools.plans.files import load_plan
from companion_tools.sim.evaluation import load_script
from companion_tools.store import operators, spool, units
from companion_tools.store.database import Store, open_store
from companion_tools.store.models import (
    Answer,
    Base,
    Call,
    ConversationRow,
    Item,
    Memory,
    Occurrence,
    Release,
    Resident,
    TurnRow,
    Unit,
)
from companion_tools.store.released_plans import upgraded
from host_tests.released.files import (
    FIRST,
    SECOND,
    UNIT,
    companion,
    install,
    only,
    rows_by_table,
    unpack_database,
)

# Migration 0008 rebuilt these. test_care_tables.py follows each of their rows.
REBUILT = {"schedules", "check_ins", "reminders", "help_requests", "help_messages", "alerts"}
# What the export's format 7 has under other keys, or was only the gateway's own bookkeeping
MOVED = {
    "reminders": ("series", "try_at", "reported"),
    "help_requests": ("id", "key", "tried_at", "delivered_at"),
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


@pytest.mark.parametrize(("release", "tables"), [(FIRST, 18), (SECOND, 23)], ids=["1", "7"])
def test_every_row_and_column_of_the_database_outlives_every_migration(
    release, tables, any_url, tmp_path
):
    released = install(release, any_url, tmp_path)
    assert (len(released), all(released.values())) == (tables, True)
    # A carer's reminder is no longer a plan, so there is nothing of it to resume.
    owned = [plan["name"] for plan in released["plans"] if plan.pop("owner_id", None)]
    released["plans"] = [plan for plan in released["plans"] if plan["name"] not in owned]
    for plan in released["plans"]:
        plan["text"] = upgraded(plan["text"])
    for conversation in released["conversations"]:
        if conversation["plan"] in owned:
            conversation["progress"] = None

    with closing(open_store(any_url, migrate_shared=True)) as store:
        today = rows_by_table(store.engine)
        names = {one["id"]: one["name"] for one in today["operators"]}
        for login in today["logins"]:
            login["operator"] = names[login["operator_id"]]
        assert released.keys() - today.keys() == REBUILT & released.keys()
        for table in released.keys() - REBUILT:
            rows = released[table]
            kept = [{name: row[name] for name in rows[0]} for row in today[table]]
            assert ([row for row in rows if row not in kept], len(kept)) == ([], len(rows)), table
        with store.read() as db:
            for model in Base.registry.mappers:
                assert len(db.scalars(select(model)).all()) == len(today[model.local_table.name])


def test_no_migration_lets_a_number_be_used_again(release):
    def last_numbers(engine):
        with engine.connect() as connection:
            return dict(connection.exec_driver_sql("SELECT name, seq FROM sqlite_sequence").all())

    released = last_numbers(create_engine(f"sqlite:///{unpack_database(release)}"))
    assert released["residents"] >= 3  # the third was erased
    del released["check_ins"]  # which are now below zero
    heirs = {"schedules": "agenda", "reminders": "occurrences", "help_requests": "calls"}
    with closing(open_store()) as store:
        today = last_numbers(store.engine)
    lower = [name for name, last in released.items() if today.get(heirs.get(name, name), 0) < last]
    assert lower == [], "pass sqlite_autoincrement in table_kwargs"


def test_an_operator_still_logs_in_and_exports_a_resident(release, tmp_path):
    unpack_database(release)
    companion("resident", "export", "Ada", "--out", tmp_path / "ada.json")
    exported = json.loads((tmp_path / "ada.json").read_text())
    assert exported["conversations"][0]["turns"][1]["heard"] == "My daughter Zoë lives in Leeds."
    with closing(open_store()) as store, store.read() as db:
        assert operators.is_password_of(operators.get(db, "Sam"), "correct horse")


@pytest.mark.slow
async def test_a_gateway_stores_all_that_is_in_the_spool(release, rig, capfd, inbox, when_written):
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
    states = {number: one["state"] for number, one in stored(Occurrence).items()}
    whose = 1 if release == FIRST else 5
    [call] = [one for one in rig.rows(Call) if one.resident_id == whose]
    told = [one.name for one in call.messages if one.topic == call.events[-1].key and one.taken]
    if release == FIRST:
        assert stored(Resident)[1]["volume"] == 7
        assert (call.events[-1].row, call.events[-1].touched, told) == ("alert", False, ["Tom"])
        assert [states[-2], states[-3]] == ["answered", "due"]
    else:
        assert stored(Resident)[5]["volume"] == 9
        assert [(one.row, one.name) for one in call.events] == [("alert", ""), ("going", "Desk")]
        assert (call.state, [(m.name, m.taken) for m in call.messages]) == ("coming", [("Desk", 1)])
        assert [states[-31], states[-32], states[15]] == ["answered", "due", "answered"]
        assert stored(Occurrence)[15]["times_spoken"] == 1
        assert stored(Answer, "resident_id")[5]["choice"] == "Badly"
        items = stored(Item, "key")
        assert (items["cat"]["text"], items["cat"]["days"]) == ("to feed the cat", [1])
        assert items["sister"]["removed_at"] and 2 not in states
        [spare] = [one for one in rig.rows(Call) if one.unit_id == "778899"]
        assert spare.events[0].at.timestamp() == pytest.approx(1798898506.402042 + 120, abs=0.001)
    await asyncio.sleep(0.5)
    assert [title for _, title in inbox.titles() if "help" in title] == []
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
    for view, names in MOVED.items():
        for row in then[view]:
            for name in names:
                del row[name]
    for message in [one for request in then["help_requests"] for one in request["messages"]]:
        del message["answer"], message["answered_at"]
    answers = [(one["row"], one["name"], one["at"]) for one in today["calls"][0]["events"][2:4]]
    assert answers == [
        ("cannot", "Desk", "2027-01-02T14:01:46.637934+00:00"),
        ("going", "Tom", "2027-01-02T14:01:46.697025+00:00"),
    ]
    then["check_ins"][0]["id"] *= -1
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
    del released[0]["format"]  # an export is always in today's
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
    given, named = settings_file.read(release / "installer.toml")
    then = tomllib.loads((release / "installer.toml").read_text(encoding="utf-8"))
    assert narrowed(given | {key: path.name for key, path in named.items()}, then) == then


def test_the_release_file_can_be_rolled_out_on_another_gateway(release, store, tmp_path):
    with closing(sqlite3.connect(unpack_database(release, tmp_path / "then.db"))) as then:
        version, data = then.execute("SELECT version, data FROM releases").fetchone()
    (tmp_path / "then.release").write_bytes(data)
    with store.write() as db:
        db.add(Unit(id=UNIT, token_hash="enrolled"))
    said = companion("release", "roll-out", tmp_path / "then.release", UNIT)
    with store.read() as db:
        assert (said, db.get(Release, version).data) == (f"Rolling {version} out to 1 unit.", data)


def test_half_a_surrogate_pair_that_a_release_stored_is_mended(release):
    path = unpack_database(release)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE units SET status = ?", [json.dumps({"state": "a\ud83d", "b": "🌷"})])
    with closing(open_store(f"sqlite:///{path}")) as store, store.read() as db:
        assert units.listed(db)[0].status == {"state": "a?", "b": "🌷"}


def test_a_backup_before_the_upgrade_has_the_tables_that_it_replaces(
    release, any_url, tmp_path, monkeypatch
):
    released = install(release, any_url, tmp_path)
    monkeypatch.setenv("COMPANION_DATABASE_URL", any_url)
    companion("backup", tmp_path / "backup.db")
    saved = rows_by_table(create_engine(f"sqlite:///{tmp_path / 'backup.db'}"))
    assert {table: len(saved[table]) for table in released} == {
        table: len(rows) for table, rows in released.items()
    }
