import re
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect
from sqlalchemy.exc import OperationalError

from companion_tools.device.releases import orders
from companion_tools.store import contacts, operators, profiles, residents, units
from companion_tools.store.columns import utc_now
from host_tests.care.homes import happens
from host_tests.cli.command import companion
from host_tests.dashboard.browser import confirm, log_in, press, visit
from host_tests.dashboard.sample_fleet import PASSWORD, TALKED_AT

pytestmark = [pytest.mark.browser, pytest.mark.slow]

PHONE = {"width": 360, "height": 800}


def test_a_report_of_a_time_leads_to_the_transition_and_the_turn_at_fault(page, store):
    with store.write() as db:
        residents.change(db, 1, time_zone="Asia/Tokyo")
    visit(page, "/fleet")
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


def test_a_manager_goes_from_a_spreadsheet_to_the_first_morning_with_no_shell(
    page, store, inbox, monkeypatch, tmp_path
):
    monkeypatch.setenv("COMPANION_MAIL_URL", inbox.url("mail"))
    listed = tmp_path / "flats.csv"
    visit(page, "/residents")
    for time, answer in ("9", "Row 2: '9' is not a time"), ("9am", "Gus, 007: added"):
        listed.write_text(f"Name;Flat;Check-in\nGus;007;{time}\n")
        page.get_by_label("Spreadsheet").set_input_files(listed)
        press(page, "Check the file")
        expect(page.locator("main")).to_contain_text(answer)
    press(page, "Import")
    page.get_by_role("link", name="Gus").click()
    press(page, "Assign unit")
    page.get_by_label("Contact’s name").fill("Sue")
    page.get_by_label("E-mail address").fill("sue@example.org")
    press(page, "Add contact")
    page.get_by_label("Its words").fill("It is time for your blue tablet")
    page.get_by_label("At, on their clock").last.fill("20:00")
    press(page, "Add reminder")
    expect(page.locator("#schedule .rows")).to_contain_text(
        re.compile("09:00 morning.*blue tablet", re.DOTALL)
    )
    page.get_by_label("Away until").fill(f"{utc_now() + timedelta(2):%Y-%m-%d}")
    press(page, "Pause check-ins")
    visit(page, "/")
    expect(page.get_by_role("row", name="Gus")).to_contain_text("away until")
    with store.read() as db:
        home = profiles.of_units(db, ["spare"])["spare"]
    assert (home.flat, home.contacts[0].url) == ("007", "mail:sue@example.org")

    visit(page, "/staff")
    page.get_by_label("Name; a relative").fill("Sue")
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("The same again").fill(PASSWORD)
    page.get_by_label("Role").select_option("relative")
    page.get_by_label("Whose relative").select_option(label="Gus, 007")
    press(page, "Add login")
    press(page, "Log out", ".bar")
    log_in(page, "Sue")
    expect(page.get_by_role("heading", level=1)).to_have_text("Gus")


@pytest.mark.parametrize("path", ["/", "/fleet"])
def test_a_live_page_shows_a_new_call_and_says_when_it_is_stale(page, store, path):
    page.clock.install()
    visit(page, path)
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
    page.clock.install()
    visit(page, "/")
    page.get_by_text("What happened").click()
    with store.write() as db:
        happens(db, "e5", utc_now(), dangers=["fire"])
    page.clock.fast_forward(10_000)
    expect(page.get_by_text("Called for help (fire)")).to_be_visible()
    confirm(page, "Mark as dealt with", "#today")
    expect(page.get_by_role("row", name="Edie")).not_to_contain_text("Asked for help")


def test_a_check_in_is_edited_in_place_and_a_mistake_keeps_its_form_open(page):
    visit(page, "/residents/1")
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
    visit(page, "/residents/1")
    page.locator("#contacts").get_by_role("button", name="Remove").first.dblclick()
    expect(page.get_by_role("dialog")).to_contain_text("Remove the contact Tom?")
    page.get_by_role("button", name="Yes, remove").dblclick()
    expect(page.get_by_role("status")).to_have_text("Removed the contact Tom.")
    with store.read() as db:
        assert [contact.name for contact in contacts.listed(db, 1)] == ["Eve"]


def test_a_contact_whose_last_test_failed_is_failing(page, store, inbox):
    with store.write() as db:
        contacts.add(db, 2, "Eve", inbox.url("eve"))
    visit(page, "/residents/2")
    for inbox.broken, standing in (
        (set(), "Test sent on {}, not confirmed"),
        ({"eve"}, "Failing on {}"),
    ):
        press(page, "Send a test")
        expect(page.locator("#contacts .rows .tag")).to_have_text(
            standing.format(f"{utc_now():%d %b %Y}")
        )


@pytest.mark.parametrize("mishap", ["another form", "the session", "the database"])
def test_typing_is_kept(page, store, monkeypatch, mishap):
    visit(page, "/residents/1")
    page.get_by_label("Notes").fill("Was a pilot.")
    if mishap == "another form":
        page.get_by_label("Something to remember").fill("Flew to Malta")
        press(page, "Add memory")
        expect(page.get_by_label("Something to remember")).to_have_value("")
        expect(page.locator("#details").get_by_text("Not saved yet")).to_be_visible()
    elif mishap == "the session":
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
    visit(page, "/residents/1")
    expect(page.get_by_label("Notes")).to_have_value("Later")


def test_the_next_newcomer_does_not_inherit_the_last_ones_flat(page):
    for name, flat in ("Gus", "7"), ("Hal", ""):
        visit(page, "/residents")
        expect(page.get_by_label("Flat")).to_have_value("")
        page.get_by_label("What the companion calls").fill(name)
        page.get_by_label("Flat").fill(flat)
        press(page, "Add resident")


def locked():
    raise OperationalError("", None, OSError())


def test_the_second_of_two_carers_is_warned_and_every_mistake_is_marked_at_once(page, store):
    visit(page, "/residents/1")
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


def test_a_refused_saves_address_and_a_second_login_tab_both_work(page):
    visit(page, "/residents/1/settings")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Ada")
    press(page, "Log out", ".bar")
    second = page.context.new_page()
    second.goto(page.url)
    for tab in page, second:
        log_in(tab)
        expect(tab.get_by_role("heading", level=1)).to_have_text("Today")


def test_the_timeline_knows_what_lay_before_it_and_its_command_replays(
    page, store, monkeypatch, tmp_path
):
    late = (TALKED_AT + timedelta(seconds=40)).replace(tzinfo=None).isoformat()
    visit(page, f"/units/a1?at={late}&minutes=1")
    expect(page.locator(".episode h3")).to_have_text(f"{TALKED_AT:%H:%M:%S}")
    expect(page.get_by_role("link", name="Read the conversation")).to_be_visible()
    page.get_by_role("link", name="7 days").click()
    page.wait_for_url("**days=7**")
    expect(page.get_by_label("around")).to_have_value(late[:16])

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COMPANION_DATABASE_URL", str(store.engine.url))
    commands = page.locator("#timeline .hint code").all_inner_texts()
    assert "no difference" in [companion(each.partition(" ")[2]) for each in commands][-1]

    quiet = (TALKED_AT + timedelta(minutes=30)).replace(tzinfo=None).isoformat()
    visit(page, f"/units/a1?at={quiet}&minutes=10")
    expect(page.locator(".stays rect")).to_have_attribute("data-state", "IDLE")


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
        visit(page, path)
        edges = "all => Math.max(...all.map(one => one.getBoundingClientRect().right))"
        assert page.locator("section, button, td.text, .tag").evaluate_all(edges) <= 360, path
    expect(page.locator("header .tag", has_text="done")).to_have_count(1)
    expect(page.locator("header .tag", has_text="replaced")).to_have_count(1)
