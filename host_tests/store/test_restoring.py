"""What a restore keeps from the database that it replaces, and what it sweeps up."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from sqlalchemy import select

from companion_tools.care.records import leaving, personal_data
from companion_tools.store import agenda, contacts, operators, residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Resident
from host_tests.care.homes import live, move_in
from host_tests.released.files import companion
from host_tests.store.test_backups import at


@pytest.fixture
def backup(store, tmp_path):
    with store.write() as db:
        live(db, "Ada", "a1")
        for name, unit in ("Bea", "b2"), ("Cyril", "c3"), ("Dot", "d4"):
            move_in(db, name, unit)
        for name in "Kim", "Lee":
            operators.add(db, name, "old hash")
        contacts.add(db, None, "Kim", "json://localhost/kim")
    companion("schedule", "add", "Bea", "morning", "9am")
    companion("backup", str(tmp_path / "monday.db"))
    return str(tmp_path / "monday.db")


def test_a_restore_brings_back_nobody_who_was_erased_moved_out_or_revoked(store, backup):
    personal_data.erase(store, 1)
    with store.write() as db:
        kim, lee = operators.get(db, "Kim"), operators.get(db, "Lee")
        leaving.remove_login(db, kim, contacts.listed(db, None))
        operators.set_password(db, lee, "new hash")
        operators.set_role(db, lee, "carer", None)
        leaving.move_out(db, residents.get(db, 2))
        units.assign(db, "b2", 4)
        units.assign(db, "d4", None)
        units.revoke(db, "c3")
        residents.get(db, 3).doses_held_at = utc_now()
    for _ in range(2):
        said = companion("restore", backup, "--overwrite")
        assert "Resident 1 stays erased." in said and "Kim stays removed." in said
        assert b"Ada" not in Path(store.engine.url.database).read_bytes()
        with store.read() as db:
            assert [one.name for one in residents.listed(db)] == ["Cyril", "Dot"]
            assert db.get(Resident, 1) is None and residents.get(db, 3).doses_held_at
            assert agenda.schedules(db) == [] and contacts.listed(db, None) == []
            [lee] = [one for one in operators.listed(db) if one.name in ("Kim", "Lee")]
            assert (lee.role, lee.password_hash) == ("carer", "new hash")
            homes = {unit.id: (unit.resident_id, unit.revoked) for unit in units.listed(db)}
            assert homes == {"a1": (None, False), "b2": (4, False), "c3": (3, True)} | {
                "d4": (None, False)
            }


def test_erasing_somebody_here_removes_nobody_from_another_schemes_backup(store, backup, tmp_path):
    other = f"sqlite:///{tmp_path / 'other.db'}"
    at(other, "resident", "add", "Zoe", "--time-zone", "Europe/London")
    at(other, "backup", backup)
    personal_data.erase(store, 1)
    companion("restore", backup, "--overwrite")
    with store.read() as db:
        assert db.scalars(select(Resident.name)).all() == ["Zoe"]


@pytest.mark.slow
@pytest.mark.parametrize("command", [["backup"], ["restore", "--overwrite"]])
def test_the_copy_that_a_killed_run_leaves_is_swept_up_by_the_next(
    backup, tmp_path, monkeypatch, command
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    dies = (
        "import os; from companion_tools import cli; from companion_tools.store import copying;"
        " copying.counts = lambda _: os._exit(9); cli.main()"
    )
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", dies, *command, backup], env=environment, check=False)
    assert len(list(tmp_path.glob("*/backup"))) == 1
    companion(*command, backup)
    assert list(tmp_path.glob("*/backup")) == []


def test_a_restore_names_no_contact_again_and_brings_back_no_old_way_in(store, tmp_path):
    with store.write() as db:
        residents.get(db, move_in(db)).way_in = "Key safe 4417"
        for name in "Sue", "Tom":
            contacts.add(db, 1, name, f"json://localhost/{name}").named = True
    companion("backup", backup := str(tmp_path / "monday.db"))
    companion("contact", "set", "Ada", "Tom", "--no-named")
    companion("resident", "way-in", "Ada", "Key safe 9082")
    said = companion("restore", backup, "--overwrite")
    assert "Tom stays un-named." in said and "Key safe" not in said
    with store.read() as db:
        assert [one.name for one in contacts.listed(db, 1) if one.named] == ["Sue"]
        assert residents.get(db, 1).way_in == "Key safe 9082"
