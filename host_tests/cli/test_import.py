import io
import sys
import zipfile
from datetime import date, datetime, time
from pathlib import Path

import openpyxl
import pytest

from companion_tools.care.roster import matching, sheet
from companion_tools.errors import UserError
from companion_tools.store import agenda, contacts, residents, units
from companion_tools.store.models import Resident
from host_tests.cli.command import companion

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
    monkeypatch.setenv("COMPANION_SMS_URL", f"twilio://AC{'a' * 32}:s3cret@+15550100000")
    with store.write() as db:
        units.enrol(db, "a1")

    def load(data, options="--time-zone Europe/London"):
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
    assert (
        "Ada, 4: flat from “3” to “4”" in said and "contact Eve" in said and len(stored(store)) == 3
    )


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
        ("title\n" * 29 + "name\n" + "Ada\n" * 200_000, "over 5,000 rows"),
        ("x" * (sheet.MAX_BYTES + 1), "over the limit"),
        (b"\xd0\xcf\x11\xe0", "old .xls"),
        (workbook()[:900], "not a readable workbook"),
        (workbook(C5=date(2027, 2, 1)), "row 5: the flat has become a date"),
        (workbook(C5=time(1)), "row 5: the flat has become a date"),
        *(
            (f"name,flat\nAda,{flat}", "row 2: the flat has become a date")
            for flat in ("01-Feb", "Feb-01", "01/02/2027", "1/2/27", "1:00 AM", "1.00E+02")
        ),
        ("name,phone\nAda,4.42079E+11", "row 2: .* is not a telephone number"),
        ("name,flat\nAda,#REF!", "row 2: flat shows the error #REF!"),
        (workbook(B5="#VALUE!"), "row 5: full name shows the error #VALUE!"),
        (workbook(C5="=C4+1"), "row 5: flat is a formula with no result"),
        (workbook(A9="=A5"), "row 9: name is a formula with no result"),
        ("name,flat\nAda,1\nname,phone\nBea,214", "row 3: it has other headings"),
        ("name" + ",x" * 200 + "\nAda", "over 200 columns"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "xlsx",
)
def test_a_file_that_cannot_be_used_is_refused_with_its_cause(load, data, cause):
    with pytest.raises(UserError, match=cause):
        load(data)


def test_the_empty_spreadsheet_keeps_text_as_text_and_has_only_columns_that_are_read():
    blank = openpyxl.load_workbook(io.BytesIO(sheet.template())).active
    assert all(sheet.column_named(cell.value) for cell in blank[1])
    assert {column.number_format for column in blank.column_dimensions.values()} == {"@"}


def saved(*rows, merged=()):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for area in merged:
        book.active.merge_cells(area)
    book.save(file)
    return file.getvalue()


def with_xml(old, new):
    """A workbook whose sheet has been changed in a way that openpyxl would take long to write."""
    source, file = zipfile.ZipFile(io.BytesIO(saved(["Name"], ["Ada"]))), io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return file.getvalue()


def values(store, *names):
    with store.read() as db:
        return [tuple(getattr(one, name) for name in names) for one in residents.listed(db)]


def check_ins(store):
    with store.read() as db:
        return [(one.plan, f"{one.at:%H:%M}", len(one.days)) for one in agenda.schedules(db)]


def test_all_that_libreoffice_saved_is_read_or_named(load, store):
    said = load((Path(__file__).parent / "spreadsheets/libreoffice.xlsx").read_bytes())
    sue = [("sms:+447700900123", False)]
    assert stored(store) == [
        ("Ada", "Ada Byron", "007", [], [time(9, 30)], sue),
        ("Bert", "Bert Byron", "007", [], [time(10)], sue),
        ("Cyril", "Cyril Hall", "8", [], [], []),
        ("Dot", "Dot King", "9A", [], [], []),
        ("Eve", "", "10", [], [], []),  # from row 12,000
    ]
    assert values(store, "phone")[:3] == [("02079460123",), ("02079460123",), ("02079460456",)]
    assert said.split("Note: ")[1:-1] == [
        "these rows are above the headings, and were not read: 1. ",
        "these rows were taken for remarks or totals, and not read: 3. ",
        "these columns were not read: GP. ",
        "the comments on these cells were not read: A4. ",
        "these rows are hidden, but were read: 6. ",
        "these rows have words crossed out, but were read: 7. ",
    ]
    assert "only the sheet 'Flats' was read, and not: 'Oak House', 'Left'." in said


def test_a_name_merged_over_two_contacts_is_one_resident(load, store):
    rows = ["Ada", 2, "Tom", "tom@example.org"], [None, None, "Eve", "eve@example.org"]
    load(saved(["Name", "Flat", "Contact", "Contact e-mail"], *rows, merged=["A2:A3", "B2:B3"]))
    [(*_, told)] = stored(store)
    assert told == [("mail:tom@example.org", False), ("mail:eve@example.org", False)]


@pytest.mark.parametrize(
    ("zone", "cell", "phone", "warned"),
    [
        ("Europe/London", 7700900123, "07700900123", False),
        ("Europe/London", 442079460123, "02079460123", False),
        ("Europe/London", 214, "214", False),
        ("Europe/Paris", 199001234, "0199001234", False),
        ("America/New_York", 2125550123, "2125550123", False),
        ("Europe/London", 353871234567, "353871234567", True),
        ("UTC", 7700900123, "7700900123", True),
    ],
)
@pytest.mark.parametrize("form", ["xlsx", "csv"])
def test_a_phone_in_a_number_cell_gets_its_zero_back_or_is_named(
    load, store, form, zone, cell, phone, warned
):
    data = saved(["Name", "Phone"], ["Ada", cell]) if form == "xlsx" else f"Name,Phone\nAda,{cell}"
    said = load(data, f"--time-zone {zone}")
    assert values(store, "phone") == [(phone,)] and f"phone “{phone}”" in said
    assert ("may have lost a 0" in said) == warned


def test_a_phone_that_has_only_lost_its_zero_and_spaces_is_no_change(load):
    load("Name,Phone\nAda,020 7946 0123")
    assert "0 added or changed" in load("Name,Phone\nAda,2079460123")


@pytest.mark.parametrize("flat", ["1/2", "1-2", "2.10", "3 Mayfield", "1E2", "March House"])
def test_a_flat_that_only_looks_like_a_date_is_kept(load, store, flat):
    load(saved(["Name", "Flat"], ["Ada", flat]))
    assert values(store, "flat") == [(flat,)]


def test_a_date_keeps_its_time_and_a_formula_that_is_only_text_is_read(load, store):
    load(saved(["Name", "Flat", "Notes"], ["Ada", '="007"', datetime(2027, 3, 1, 14, 30)]))
    assert values(store, "flat", "notes") == [("007", "2027-03-01 14:30")]


@pytest.mark.parametrize(
    ("data", "remark"),
    [
        ("Ada,1\nBea,2\nName,Flat\nOlive,3", "above the headings, and were not read: 1, 2."),
        ("Name,,Flat\nAda,Byron,1", "not read: column 2, which has no heading"),
        (saved(["Name"], {1: "Ada", 16000: "far"}), "not read: column 16000, which has no"),
        ("Name,GP\nAda,\n,Dr Rao", "and not read: 3."),
    ],
    ids=range(4),
)
def test_a_cell_that_is_not_read_is_named(load, data, remark):
    assert remark in load(data)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"</sheetData>", b'<row r="3">' + b"<c/>" * 7_000_000 + b"</row></sheetData>"),
        (b"</sheetData>", b'</sheetData><mergeCells><mergeCell ref="A3:XFD99999"/></mergeCells>'),
    ],
    ids=["empty cells", "merged cells"],
)
def test_a_small_workbook_of_millions_of_cells_is_refused_before_it_is_loaded(
    monkeypatch, old, new
):
    data = with_xml(old, new)
    monkeypatch.delattr(openpyxl, "load_workbook")
    with pytest.raises(UserError, match="over 500,000 cells"):
        sheet.read(data)


def test_matching_namesakes_takes_work_in_proportion_to_their_number():
    def calls(count):
        here = [Resident(name="Ada", flat=str(n), full_name=f"Ada {n}") for n in range(count)]
        rows = {matching.person("Ada", f"{n}b", f"Ada {n}"): 1 for n in range(count)}
        events = []
        sys.setprofile(lambda *_: events.append(None))
        try:
            matches = matching.match(here, [], rows)
        finally:
            sys.setprofile(None)
        assert list(matches.found.values()) == here and not matches.mistakes
        return len(events)

    assert calls(1000) < 11 * calls(100)


@pytest.mark.parametrize(
    ("row", "change"),
    [
        ("Ada,Ada Byrom,2", "full name from “Ada Byron” to “Ada Byrom”"),
        ("Ada,Ada May Byron,2", "full name from “Ada Byron” to “Ada May Byron”"),
        ("Adah,Ada Byron,2", "name from “Ada” to “Adah”"),
    ],
)
def test_a_corrected_name_in_the_same_flat_is_the_same_resident(load, store, row, change):
    load("Name,Full name,Flat\nAda,Ada Byron,2")
    assert change in load(f"Name,Full name,Flat\n{row}")
    assert values(store, "id", "name", "full_name", "flat") == [(1, *row.split(","))]


@pytest.mark.parametrize("row", ["Ada,Ada King,2", "Queenie,Ada Byron,2"])
def test_quite_another_name_in_the_same_flat_inherits_nothing(load, store, row):
    load("Name,Full name,Flat\nAda,Ada Byron,2")
    with pytest.raises(UserError, match="row 2: Ada Byron, 2, is here as Ada; for the same"):
        load(f"Name,Full name,Flat\n{row}")
    assert values(store, "name", "full_name") == [("Ada", "Ada Byron")]


@pytest.mark.parametrize("row", ["Ada,Ada Byrom,", "Ada,Ada King,3", "Bert,Bert Hall,2"])
def test_a_new_resident_who_is_like_one_that_the_file_lacks_is_pointed_out(load, store, row):
    load("Name,Full name,Flat\nAda,Ada Byron,2")
    both = load(f"Name,Full name,Flat\nAda,Ada Byron,2\n{row}", "--dry-run")
    assert "another resident" not in both
    said = load(f"Name,Full name,Flat\n{row}")
    assert "this adds another resident, and does not change Ada Byron, 2" in said
    assert len(stored(store)) == 2


def test_an_old_list_does_not_bring_back_somebody_who_has_moved_out(load, store, monkeypatch):
    load("Name,Full name,Flat\nAda,Ada Byron,2")
    monkeypatch.setattr(residents, "listed", lambda db: [])
    for row in "Ada,Ada Byron,", "Ada,,2":
        with pytest.raises(UserError, match="row 2: Ada Byron, 2, has moved out"):
            load(f"Name,Full name,Flat\n{row}")
    assert "Ada, 2: added" in load("Name,Full name,Flat\nAda,Ada King,2")


@pytest.mark.parametrize(
    ("cells", "expected", "words"),
    [
        ("10:00,,,", [("10:00", 5), ("18:00", 7)], "moved from 09:30 weekdays to 10:00 weekdays"),
        ("10:00,,,", [("10:00", 5), ("18:00", 7)], "the check-in at 18:00 daily stays as well"),
        ("19:00,,,09:00", [("09:00", 5), ("19:00", 7)], "It will next be spoken"),
        ("09:30,,daily,", [("09:30", 7), ("18:00", 7)], "from 09:30 weekdays to 09:30 daily"),
        ("09:30,,,18:00", [("09:30", 5), ("18:00", 7)], "0 added or changed"),
        (",,,13:00", [("09:30", 5), ("13:00", 7), ("18:00", 7)], "check-in morning at 13:00"),
        ("11:00,,sun,18:00", [("09:30", 5), ("11:00", 1), ("18:00", 7)], "at 11:00 Sun"),
    ],
)
def test_a_check_in_at_a_new_time_is_moved(load, store, cells, expected, words):
    header = "Name,Check-in,Check-in plan,Check-in days,Check-in 2\n"
    load(f"{header}Ada,09:30,,weekdays,18:00")
    assert words in load(f"{header}Ada,{cells}")
    assert check_ins(store) == [("morning", *one) for one in expected]


def test_quiet_hours_over_a_stored_check_in_and_a_contacts_old_address_are_named(load):
    load("Name,Check-in,Contact,Contact e-mail\nAda,07:30,Tom,tom@example.org")
    said = load("Name,Quiet hours,Contact,Contact e-mail\nAda,9pm-8am,Tom,thomas@example.org")
    assert "the check-in at 07:30 is in quiet hours" in said
    assert "Tom is still told at tom@example.org as well" in said


def test_a_dry_run_shows_every_value_that_would_be_stored(load):
    said = load(
        "Name,Full name,Phone,Quiet hours,Notes,Unit,Check-in,Contact,Contact phone,Alerts\n"
        "Ada,Ada Byron,020 7946 0123,9pm-8am,Likes tea,a1,9am,Sue,07700 900123,yes",
        "--dry-run --time-zone Europe/London",
    )
    assert said.startswith(
        "Ada: added in Europe/London; no flat; full name “Ada Byron”; phone “020 7946 0123”;"
        " quiet hours “21:00-08:00”; notes “Likes tea”; unit a1; check-in morning at 09:00 daily;"
        " contact Sue at +447700900123 (alerts, no daily note)"
    )


def test_utc_is_never_assumed(load, store):
    with pytest.raises(UserError, match="which time zone"):
        load("Name\nAda", options="")
    with pytest.raises(UserError, match="row 3: 'BST' is not a time zone"):
        load("Name,Time zone\nAda,\nBea,BST", options="")
    assert stored(store) == []
    load("Name,Time zone\nAda,\nBea,Europe/Dublin", options="")
    load("Name,Time zone\nCyril,\nDot,Asia/Tokyo", options="")
    assert values(store, "time_zone") == [("Europe/Dublin",)] * 3 + [("Asia/Tokyo",)]
