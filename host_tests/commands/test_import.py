import io
from datetime import date, time

import openpyxl
import pytest

from companion_tools.errors import UserError
from companion_tools.roster import columns, sheet
from companion_tools.store import agenda, contacts, residents, units
from host_tests.commands.test_care import companion

pytestmark = pytest.mark.slow

CLEAN = """name,full name,flat,time zone,unit,check-in,contact,contact e-mail,contact alerts
José,José O’Neill,007,Europe/London,a1,09:30,Tom,tom@example.org,yes
Ada,Ada Byron,2,Europe/London,,10:00,,,
Ada,Ada King,3,Europe/London,,,,,
"""
STORED = [
    ("Ada", "Ada Byron", "2", [], [time(10)], []),
    ("Ada", "Ada King", "3", [], [], []),
    ("José", "José O’Neill", "007", ["a1"], [time(9, 30)], [("mail:tom@example.org", True)]),
]


@pytest.fixture
def load(store, tmp_path, monkeypatch):
    monkeypatch.setenv("COMPANION_MAIL_URL", "mailto://user:s3cret@127.0.0.1?from=a@example.org")
    with store.write() as db:
        units.enrol(db, "a1")

    def load(data, options=""):
        (tmp_path / "list").write_bytes(data.encode() if isinstance(data, str) else data)
        return companion(f"resident import {tmp_path / 'list'} {options}")

    return load


def stored(store):
    with store.read() as db:
        return [
            (
                *(one.name, one.full_name, one.flat),
                [unit.id for unit in units.of_resident(db, one.id)],
                [schedule.at for schedule in agenda.schedules(db, one.id)],
                [(contact.url, contact.alerts) for contact in contacts.listed(db, one.id)],
            )
            for one in residents.listed(db)
        ]


def workbook(**changed):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    listed = book.create_sheet("Flats")
    for row in ["Rose Court"], [], *(line.split(",") for line in CLEAN.splitlines()):
        listed.append(row)
    for cell, value in ({"C4": 7, "C5": 2.0, "F4": time(9, 30), "I4": True} | changed).items():
        listed[cell] = value
    listed["C4"].number_format = "000"
    book.save(saved)
    return saved.getvalue()


HEADER, BODY = CLEAN.split("\n", 1)
SAVED = {
    "clean": CLEAN,
    "semicolons and a BOM": "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
    "a title and empty rows": "Rose Court, by name\n\n" + CLEAN.replace("\n", "\n,,,\n"),
    "a total": CLEAN + "Total,3\nPrinted 1 March 2027\n",
    "capitals": f"{HEADER.upper()}\n{BODY.replace('a1', 'A1').replace('yes', 'Y')}",
    "Windows": CLEAN.encode("cp1252"),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "zeros kept by a formula": CLEAN.replace("007", '="007"'),
    "xlsx": workbook(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_is_read_alike_and_a_second_run_changes_nothing(load, store, form):
    assert "3 would be added" in load(SAVED[form], "--dry-run") and stored(store) == []
    load(SAVED[form])
    assert stored(store) == STORED
    assert "0 added or changed" in load(CLEAN) and stored(store) == STORED


def test_every_bad_row_is_named_and_nothing_is_changed(load, store):
    bad = ",Nobody,4\nBea,,5,BST,zz9,tenish,Sue,sue@example\nCyril,,6,,a1\nDot,,7,,,,,,,more\n"
    with pytest.raises(UserError) as refusal:
        load(CLEAN + bad)
    rows = [line.split(":")[0] for line in str(refusal.value).splitlines()[1:]]
    assert rows == ["row 5", *["row 6"] * 4, "row 7", "row 8"] and stored(store) == []


def test_a_move_is_no_new_resident_and_a_second_row_is_a_second_contact(load, store):
    load(CLEAN)
    again = "José,José O’Neill,007,,,,Eve,eve@example.org,\n"
    said = load(CLEAN.replace("King,3", "King,4") + again)
    assert "Ada, 4: new flat" in said and "contact Eve" in said and len(stored(store)) == 3


def test_a_flat_that_lost_its_zeros_and_a_surname_still_mean_the_same_person(load, store):
    load(CLEAN)
    assert "0 added" in load("First name;Surname;Flat\nJosé;O’Neill;7\nAda;King;")
    with pytest.raises(UserError, match="row 2: another resident has this name"):
        load("name,phone\nAda,020 7946 0123")
    assert stored(store) == STORED


def test_a_column_that_is_not_read_is_named(load):
    assert "not read: Date of birth" in load("Name,Date of birth\nAda,1935-01-01")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "no column is headed Name"),
        ("name,flat\n", "no resident"),
        ("name,flat,room\nAda,1,2", "mean the same"),
        ('name,notes\nAda,"Likes tea\nBea,\n', "quot"),
        ('name,notes\nAda,"Queenie\nBea,\nCy,12" records\n', "row 2 has a stray quot"),
        ("name,notes\nMary,a\nMary,a", "row 3: another resident has this name"),
        ("name,flat\nAda,7\nAda,", "row 3: another resident has this name"),
        ("name\n" + "Ada\n" * 5001, "over 5,000 rows"),
        ("x" * (sheet.MAX_BYTES + 1), "over the limit"),
        (b"\xd0\xcf\x11\xe0", "old .xls"),
        (workbook()[:900], "not a readable workbook"),
        (workbook(C5=date(2027, 2, 1)), "row 5: the flat has become a date"),
    ],
    ids=range(12),
)
def test_a_file_that_cannot_be_used_is_refused_with_its_cause(load, data, cause):
    with pytest.raises(UserError, match=cause):
        load(data)


def test_the_empty_spreadsheet_keeps_text_as_text_and_has_only_columns_that_are_read():
    blank = openpyxl.load_workbook(io.BytesIO(sheet.template())).active
    assert all(columns.named(cell.value) for cell in blank[1])
    assert {column.number_format for column in blank.column_dimensions.values()} == {"@"}
