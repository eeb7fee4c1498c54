"""The preview of an import, in a real browser."""

from pathlib import Path

import pytest
from playwright.sync_api import expect
from sqlalchemy import delete

from companion_tools.store import residents
from companion_tools.store.models import Resident
from host_tests.dashboard.browser import press, visit

pytestmark = [pytest.mark.browser, pytest.mark.slow]

WORKBOOK = Path(__file__).parents[1] / "commands/spreadsheets/libreoffice.xlsx"


@pytest.fixture
def empty(store):
    with store.write() as db:
        db.execute(delete(Resident))


def check(page, data, zone=None):
    visit(page, "/residents")
    file = {"name": "list", "mimeType": "application/octet-stream", "buffer": data}
    page.get_by_label("Spreadsheet").set_input_files(file)
    if zone:
        page.locator("#spreadsheet select").select_option(zone)
    press(page, "Check the file")


def stored(store):
    with store.read() as db:
        return [(one.name, one.phone, one.time_zone) for one in residents.listed(db)]


def test_a_preview_shows_every_value_and_what_was_not_read(empty, page, store, monkeypatch):
    monkeypatch.setenv("COMPANION_SMS_URL", f"twilio://AC{'a' * 32}:s3cret@+15550100000")
    page.set_viewport_size({"width": 360, "height": 800})
    check(page, WORKBOOK.read_bytes(), "Europe/London")
    bert = page.get_by_role("listitem").filter(has_text="Bert, 007")
    for words in "Europe/London", "phone “02079460123”", "at 10:00 daily", "Sue at +447700900123":
        expect(bert).to_contain_text(words)
    for words in "columns were not read: GP", "hidden, but were read: 6", "'Oak House'":
        expect(page.locator("main")).to_contain_text(words)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert stored(store) == []
    press(page, "Import")
    assert stored(store)[1] == ("Bert", "02079460123", "Europe/London")


def test_an_empty_gateway_asks_for_a_zone(empty, page, store):
    check(page, b"Name\nGus")
    expect(page.get_by_role("alert")).to_contain_text("which time zone")
    check(page, b"Name\nGus", "Europe/Dublin")
    press(page, "Import")
    check(page, b"Name\nHal")
    press(page, "Import")
    assert stored(store) == [("Gus", "", "Europe/Dublin"), ("Hal", "", "Europe/Dublin")]


def test_a_second_import_shows_what_it_replaces_as_text(empty, page, store):
    header = b"Name,Full name,Flat,Check-in,Notes\n"
    check(page, header + b"Gus,Gus Smith,1,09:30,", "Europe/London")
    press(page, "Import")
    check(page, header + b"Gus,Gus Smyth,1,10:00,<b>Deaf</b>")
    for words in "“Gus Smith” to “Gus Smyth”", "from 09:30 daily to 10:00 daily", "<b>Deaf</b>":
        expect(page.locator("main .rows")).to_contain_text(words)
    press(page, "Import")
    assert len(stored(store)) == 1


def test_an_import_does_only_what_its_preview_showed(empty, page, store):
    check(page, b"Name,Phone\nGus,214", "Europe/London")
    with store.write() as db:
        residents.add(db, name="Gus", phone="999", time_zone="Europe/London")
    press(page, "Import")
    expect(page.get_by_role("alert")).to_contain_text("Something has changed")
    expect(page.locator("main .rows")).to_contain_text("phone from “999” to “214”")
    assert stored(store) == [("Gus", "999", "Europe/London")]
    press(page, "Import")
    assert stored(store) == [("Gus", "214", "Europe/London")]
