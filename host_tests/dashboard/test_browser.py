"""What needs a real browser: scripts, layout and the pointer. `test_forms.py` has the rest."""

import re
from datetime import timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect
from sqlalchemy import delete
from sqlalchemy.exc import OperationalError

from companion_tools.care.agenda import spoken_messages
from companion_tools.care.help import calls
from companion_tools.device.releases import orders
from companion_tools.store import contacts, operators, profiles, residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Resident
from host_tests.care.homes import happens
from host_tests.dashboard.browser import confirm, log_in, press
from host_tests.dashboard.sample_fleet import TALKED_AT
from host_tests.dashboard.test_forms import stored, waiting

pytestmark = [pytest.mark.browser, pytest.mark.slow]

PHONE = {"width": 360, "height": 800}
WORKBOOK = Path(__file__).parents[1] / "cli/spreadsheets/libreoffice.xlsx"


def test_a_report_of_a_time_leads_to_the_transition_and_the_turn_at_fault(page, store):
    with store.write() as db:
        residents.change(db, 1, time_zone="Asia/Tokyo")
    page.goto("/fleet")
    page.locator("#attention").get_by_role("link", name="Ada").click()
    for hours_off, episodes in ((3, 0), (0, 1)):
        reported = (TALKED_AT - timedelta(hours=hours_off)).astimezone(ZoneInfo("Asia/Tokyo"))
        page.get_by_label("around").fill(f"{reported:%Y-%m-%dT%H:%M}")
        press(page, "Show")
        expect(page.locator(".episode")).to_have_count(episodes)

    expect(page.locator("tr.cut-off")).to_contain_text("vad_end")
    expect(page.locator("tr.cut-off")).to_contain_text("30 with voice")
    colours = (
        page.locator(".stays")
        .first.locator("rect")
        .evaluate_all(
            "all => Object.fromEntries(all.map(s => [s.dataset.state, getComputedStyle(s).fill]))"
        )
    )
    blue, amber, white, off = (
        [int(part) for part in colours[state][4:-1].split(",")]
        for state in ("LISTENING", "PROCESSING", "SPEAKING", "IDLE")
    )
    assert blue[2] > 1.5 * max(blue[:2]) and amber[0] > amber[1] > 5 * amber[2]
    assert min(white) > 200 and max(off) < 50

    page.get_by_role("link", name="Read the conversation").click()
    turn = page.locator("#turn-1")
    for words in ("let me think", "Step: sleep", "Verdict: not done"):
        expect(turn).to_contain_text(words)
    turn.get_by_text("Prompt").click()
    expect(turn.get_by_text("Ask about sleep.")).to_be_visible()
    asr, llm = (turn.locator(f"[data-stage={name}]").bounding_box() for name in ("asr", "llm"))
    assert llm["x"] == pytest.approx(asr["x"] + asr["width"], abs=1)
    assert llm["width"] / asr["width"] == pytest.approx(550 / 450, rel=0.02)


def test_an_operator_on_a_phone_edits_all_that_a_resident_has(page, store, inbox):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto("/")
    page.get_by_role("link", name="Bert").click()
    page.get_by_label("Patience").fill("3500")
    page.get_by_label("Notes").fill("Was a pilot.\nHard of hearing.")
    page.get_by_label("Quiet hours").fill("bedtime")
    press(page, "Save settings")
    expect(page.get_by_role("alert")).to_contain_text("not a span of hours")
    page.get_by_label("Quiet hours").fill("9pm-8am")
    press(page, "Save settings")

    page.get_by_label("At, on their clock").first.fill("10:15")
    page.get_by_label("Sat", exact=True).first.uncheck()
    page.get_by_label("Sun", exact=True).first.uncheck()
    press(page, "Add check-in")
    expect(page.locator("#schedule .rows")).to_contain_text("10:15 morning, weekdays")
    confirm(page, "Remove", "#schedule")
    expect(page.locator("#schedule")).to_contain_text("Nothing is scheduled")

    page.get_by_label("Contact’s name").fill("Zoë")
    page.get_by_label("Apprise URL").fill(inbox.url("zoe"))
    press(page, "Add contact")
    press(page, "Send a test")
    assert inbox.titles() == [("zoe", "A test from Companion")]

    page.get_by_label("Something to remember").fill("<b>Flew</b> to Malta")
    press(page, "Add memory")
    expect(page.locator("#memories .rows")).to_contain_text("<b>Flew</b> to Malta")
    confirm(page, "Erase", "#memories")
    expect(page.locator("#memories")).to_contain_text("Nothing is remembered")

    with store.read() as db:
        home = profiles.of_units(db, ["b2"])["b2"]
    assert (home.patience_ms, home.notes) == (3500, "Was a pilot.\nHard of hearing.")
    assert home.help_control
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize("path", ["/", "/fleet"])
def test_a_live_page_shows_a_new_call_and_says_when_it_is_stale(page, store, path):
    page.goto(path)
    if path == "/fleet":
        page.get_by_role("link", name="7 days").click()
        page.wait_for_url("**days=7**")
    with store.write() as db:
        happens(db, "f6", utc_now())
    page.clock.fast_forward(10_000)
    expect(page.get_by_role("row", name="Flo").first).to_contain_text("Asked for help")
    for offline in True, False:
        page.context.set_offline(offline)
        page.clock.fast_forward(10_000)
        expect(page.get_by_role("alert")).to_be_visible(visible=offline)
    with store.write() as db:
        operators.set_password(db, operators.get(db, "Sam"), "another")
    page.clock.fast_forward(10_000)
    expect(page.get_by_role("alert")).to_contain_text("Not live: your session has ended")


def test_what_happened_in_a_call_stays_open_through_a_refresh(page, store):
    page.goto("/")
    page.get_by_text("What happened").click()
    with store.write() as db:
        happens(db, "e5", utc_now(), dangers=["fire"])
    page.clock.fast_forward(10_000)
    expect(page.get_by_text("Called for help (fire)")).to_be_visible()
    confirm(page, "Mark as dealt with", "#today")
    expect(page.get_by_role("row", name="Edie")).not_to_contain_text("Asked for help")


def test_a_check_in_is_edited_in_place_and_a_mistake_keeps_its_form_open(page):
    page.goto("/residents/1")
    rows = page.locator("#schedule .rows")
    rows.get_by_text("Edit", exact=True).click()
    rows.get_by_label("Time, on their clock").fill("11:45")
    for day in "Mon", "Tue", "Wed", "Thu", "Fri":
        rows.get_by_label(day, exact=True).uncheck()
    press(page, "Save", "#schedule .rows")
    expect(page.get_by_role("alert")).to_contain_text("at least one day")
    rows.get_by_label("Sun", exact=True).check()
    press(page, "Save", "#schedule .rows")
    expect(page.get_by_role("status")).to_contain_text(re.compile("next be spoken .*Sunday.*11:45"))
    expect(rows).to_contain_text("11:45 morning, Sun")


def test_a_double_click_removes_one_named_row_after_a_confirmation(page, store):
    with store.write() as db:
        contacts.add(db, 1, "Eve", "ntfys://other")
    page.goto("/residents/1")
    page.locator("#contacts").get_by_role("button", name="Remove").first.dblclick()
    expect(page.get_by_role("dialog")).to_contain_text("Remove the contact Tom?")
    page.get_by_role("button", name="Yes, remove").dblclick()
    expect(page.get_by_role("status")).to_have_text("Removed the contact Tom.")
    with store.read() as db:
        assert [contact.name for contact in contacts.listed(db, 1)] == ["Eve"]


@pytest.mark.parametrize("interruption", ["another form", "the session", "the database"])
def test_typing_is_kept(page, store, monkeypatch, interruption):
    page.goto("/residents/1")
    page.get_by_label("Notes").fill("Was a pilot.")
    if interruption == "another form":
        page.get_by_label("Something to remember").fill("Flew to Malta")
        press(page, "Add memory")
        expect(page.get_by_label("Something to remember")).to_have_value("")
        expect(page.locator("#details").get_by_text("Not saved yet")).to_be_visible()
    elif interruption == "the session":
        page.context.clear_cookies(name="companion_session")
        press(page, "Save settings")
        log_in(page)
    else:
        with monkeypatch.context() as busy:
            busy.setattr(store, "write", locked)
            press(page, "Save settings")
        expect(page.get_by_role("alert")).to_contain_text("busy")
    expect(page.get_by_label("Notes")).to_have_value("Was a pilot.")
    press(page, "Save settings")
    with store.write() as db:
        assert residents.get(db, 1).notes == "Was a pilot."
        residents.change(db, 1, notes="Later")
    page.goto("/residents/1")
    expect(page.get_by_label("Notes")).to_have_value("Later")


def test_the_next_newcomer_does_not_inherit_the_last_ones_flat(page):
    for name, flat in ("Gus", "7"), ("Hal", ""):
        page.goto("/residents")
        expect(page.get_by_label("Flat")).to_have_value("")
        page.get_by_label("What the companion calls").fill(name)
        page.get_by_label("Flat").fill(flat)
        press(page, "Add resident")


def locked():
    raise OperationalError("", None, OSError())


def test_the_second_of_two_carers_is_warned_and_every_mistake_is_marked_at_once(page, store):
    page.goto("/residents/1")
    with store.write() as db:
        residents.change(db, 1, notes="Allergic to nuts.")
    typed = {"Notes": "Likes jazz.", "Volume": "11", "Quiet hours": "bed", "Telephone": "Tom"}
    for label, words in typed.items():
        page.get_by_label(label).fill(words)
    press(page, "Save settings")
    expect(page.get_by_role("alert")).to_contain_text("Allergic to nuts")
    expect(page.locator("[aria-invalid=true]")).to_have_count(4)
    for label, words in {"Volume": "9", "Quiet hours": "9pm-10am", "Telephone": ""}.items():
        page.get_by_label(label).fill(words)
    page.get_by_label("Name", exact=True).fill("Bert")
    press(page, "Save settings")
    expect(page.get_by_label("Notes")).to_have_value("Likes jazz.")
    for warning in "09:30 is in Bert's quiet hours", "Resident 2 is also called Bert":
        expect(page.locator("main > .warn", has_text=warning)).to_be_visible()


def test_on_a_phone_nothing_is_off_the_side_and_a_unit_is_done_with_one_release(page, store):
    with store.write() as db:
        for version in "2.0", "1.9":
            orders.add_release(db, version, b"release")
            orders.roll_out(db, version, ["a1", "f6"])
            due = orders.due(db, ["a1", "f6"])
            orders.record(db, "a1", due["a1"].id, "done", 100, "")
            orders.record(db, "f6", due["f6"].id, "failed", 0, "it crashed three times " * 3)
            units.record_presence(db, "a1", "link", version)
    page.set_viewport_size(PHONE)
    for path in "/", "/residents", "/residents/1", "/messages", "/staff", "/log", "/releases":
        page.goto(path)
        edges = "all => Math.max(...all.map(one => one.getBoundingClientRect().right))"
        assert page.locator("section, button, td.text, .tag").evaluate_all(edges) <= 360, path
    expect(page.locator("header .tag", has_text="done")).to_have_count(1)
    expect(page.locator("header .tag", has_text="replaced")).to_have_count(1)


def open_calls(store):
    with store.read() as db:
        return {call.resident.name: call.state for call in calls.still_open(db)}


def write(page, words, to=None):
    if to:
        page.get_by_label("To").first.select_option(label=to)
    page.get_by_label("The words").fill(words)


def test_a_message_from_adas_page_goes_to_ada_whatever_was_chosen_before(page, store):
    page.goto("/messages")
    write(page, "Bingo is at three", to="Everybody")
    page.goto("/residents/1")
    page.get_by_role("link", name="Send a message").click()
    expect(page.get_by_label("The words")).to_have_value("")
    write(page, "Your results have come")
    press(page, "Send")
    assert waiting(store) == [(1, "Your results have come")]
    page.goto("/messages")
    expect(page.locator("select[name=to]")).to_have_value("")


def test_a_new_call_is_announced_but_moves_no_button_under_the_pointer(page, store):
    page.goto("/")
    button = page.get_by_role("row", name="Edie").get_by_role("button", name="Mark as dealt with")
    button.hover()
    place = button.bounding_box()
    with store.write() as db:
        happens(db, "a1", utc_now())
    page.clock.fast_forward(10_000)
    expect(page.get_by_role("alert")).to_contain_text("New: Ada: Asked for help")
    assert button.bounding_box() == place
    page.mouse.click(place["x"] + 5, place["y"] + 5)
    expect(page.get_by_role("dialog")).to_contain_text("Mark the call from Edie as dealt with?")
    press(page, "Yes, mark as dealt with")
    assert open_calls(store).items() & {("Ada", "calling"), ("Edie", "calling")} == {
        ("Ada", "calling")
    }

    expect(page.get_by_role("status")).to_contain_text("The call from Edie was marked")
    press(page, "Undo")
    assert open_calls(store)["Edie"] == "calling"


def test_a_page_that_kept_still_catches_up_when_the_pointer_leaves(page, store):
    page.goto("/")
    page.get_by_role("button", name="Mark as dealt with").first.hover()
    with store.write() as db:
        happens(db, "a1", utc_now())
    page.clock.fast_forward(10_000)
    expect(page.get_by_role("alert")).to_be_visible()
    page.get_by_role("heading", name="Today").hover()
    expect(page.get_by_role("row", name="Ada")).to_contain_text("Asked for help")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_messages_and_releases_are_live_and_keep_what_is_being_typed(page, store):
    page.goto("/messages")
    write(page, "Half a sent", to="Bert")
    with store.write() as db:
        spoken_messages.send(db, residents.get(db, 1), "The nurse comes at ten")
    page.clock.fast_forward(10_000)
    expect(page.locator("#messages")).to_contain_text("The nurse comes at ten")
    expect(page.get_by_label("The words")).to_have_value("Half a sent")

    page.goto("/releases")
    with store.write() as db:
        orders.add_release(db, "2.0", b"release")
        orders.roll_out(db, "2.0", ["a1"])
    page.clock.fast_forward(10_000)
    expect(page.locator("main")).to_contain_text("1 waiting")


def test_on_a_phone_no_button_hides_that_a_test_is_not_confirmed(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto("/residents/1")
    tag = page.get_by_text("not confirmed").bounding_box()
    button = page.get_by_role("button", name="Send a test").bounding_box()
    assert tag["x"] + tag["width"] <= button["x"] or tag["y"] + tag["height"] <= button["y"]


def test_a_preview_shows_every_value_and_what_was_not_read(page, store, monkeypatch):
    monkeypatch.setenv("COMPANION_SMS_URL", f"twilio://AC{'a' * 32}:s3cret@+15550100000")
    page.set_viewport_size({"width": 360, "height": 800})
    store.transact(lambda db: db.execute(delete(Resident)))
    page.goto("/residents")
    page.get_by_label("Spreadsheet").set_input_files(WORKBOOK)
    page.locator("#spreadsheet select").select_option("Europe/London")
    press(page, "Check the file")
    bert = page.get_by_role("listitem").filter(has_text="Bert, 007")
    for words in "Europe/London", "phone “02079460123”", "at 10:00 daily", "Sue at +447700900123":
        expect(bert).to_contain_text(words)
    for words in "columns were not read: GP", "hidden, but were read: 6", "'Oak House'":
        expect(page.locator("main")).to_contain_text(words)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert stored(store) == []
    press(page, "Import")
    assert stored(store)[1] == ("Bert", "02079460123", "Europe/London")
