"""A carer's ordinary slips, in a real browser. None of them does harm."""

import json
import re
from datetime import time, timedelta

import pytest
from playwright.sync_api import expect
from sqlalchemy import delete

from companion_tools.care.agenda import delivery, scheduling, spoken_messages
from companion_tools.care.help import calls
from companion_tools.care.records import leaving
from companion_tools.device.releases import orders
from companion_tools.store import actions, agenda, contacts, operators, residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Resident
from host_tests.care.homes import happens
from host_tests.dashboard.browser import confirm, log_in, press, visit
from host_tests.dashboard.sample_fleet import PASSWORD, QUICK_HASHER

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def add_login(store, name, role, resident_id=None):
    with store.write() as db:
        return operators.add(db, name, QUICK_HASHER.hash(PASSWORD), role, resident_id).id


def become(page, name):
    press(page, "Log out", ".bar")
    log_in(page, name)


def waiting(store):
    with store.read() as db:
        return [(one.resident_id, one.item.text) for one in agenda.reminders(db) if one.is_open]


def open_calls(store):
    with store.read() as db:
        return {call.resident.name: call.state for call in calls.still_open(db)}


def write(page, words, to=None):
    if to:
        page.get_by_label("To").first.select_option(label=to)
    page.get_by_label("The words").fill(words)


def test_a_message_from_adas_page_goes_to_ada_whatever_was_chosen_before(page, store):
    visit(page, "/messages")
    write(page, "Bingo is at three", to="Everybody")
    visit(page, "/residents/1")
    page.get_by_role("link", name="Send a message").click()
    expect(page.get_by_label("The words")).to_have_value("")
    write(page, "Your results have come")
    press(page, "Send")
    assert waiting(store) == [(1, "Your results have come")]
    visit(page, "/messages")
    expect(page.locator("select[name=to]")).to_have_value("")


def test_a_broadcast_asks_first_shows_one_count_and_is_withdrawn_whole(page, store):
    visit(page, "/messages")
    write(page, "Bingo is at three", to="Everybody")
    press(page, "Send")
    assert waiting(store) == []
    press(page, "Yes, send it to 6 residents")
    assert len(waiting(store)) == 6
    expect(page.get_by_text("Bingo is at three", exact=True)).to_have_count(1)
    expect(page.locator("#broadcasts")).to_contain_text("0 of 6 have acknowledged it")
    confirm(page, "Withdraw", "#broadcasts")
    assert waiting(store) == []


def test_a_new_call_is_announced_but_moves_no_button_under_the_pointer(page, store):
    page.clock.install()
    visit(page, "/")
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
    page.clock.install()
    visit(page, "/")
    page.get_by_role("button", name="Mark as dealt with").first.hover()
    with store.write() as db:
        happens(db, "a1", utc_now())
    page.clock.fast_forward(10_000)
    expect(page.get_by_role("alert")).to_be_visible()
    page.get_by_role("heading", name="Today").hover()
    expect(page.get_by_role("row", name="Ada")).to_contain_text("Asked for help")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_somebody_new_inherits_nothing_from_a_removed_namesake(page, store):
    for name, role, whose in ("Sue", "carer", None), ("Tom", "relative", 1):
        add_login(store, name, role, whose)
    with store.write() as db:
        sue, tom = operators.get(db, "Sue"), operators.get(db, "Tom")
        entry = actions.note(db, sue, 2, "added Bert's contact").id
        spoken_messages.send(
            db, residents.get(db, 1), "The will is signed", "Tom", relative_id=tom.id
        )
        delivery.keep_time(db, utc_now())
        delivery.acknowledge(db, agenda.reminders(db)[0].id, 1, utc_now())
        for login in sue, tom:
            leaving.remove_login(db, login)
    for name in "Sue", "Tom":
        add_login(store, name, "relative", 1)
        become(page, name)
        visit(page, f"/family?form=send&done={entry}")
        expect(page.locator("main")).not_to_contain_text(re.compile("Bert|The will"))


def test_removing_a_login_offers_to_remove_the_contact_and_withdraws_messages(page, store):
    add_login(store, "Sue", "carer")
    tom = add_login(store, "Tom", "relative", 1)
    with store.write() as db:
        for name in "Office", "Sue Byron":
            contacts.add(db, None, name, f"json://localhost/{name[0]}")
        spoken_messages.send(db, residents.get(db, 1), "See you soon", "Tom", relative_id=tom)
    for name in "Sue", "Tom":
        visit(page, "/staff")
        page.get_by_role("link", name=f"Change or remove {name}").click()
        expect(page.get_by_label(f"Also remove the contact {name}")).to_be_checked()
        press(page, f"Remove {name}")
    with store.read() as db:
        assert [one.name for one in contacts.listed(db, None) + contacts.listed(db, 1)] == [
            "Office"
        ]
    assert waiting(store) == []


def test_a_resident_is_moved_out_brought_back_exported_and_erased(page, store):
    visit(page, "/residents/5")
    confirm(page, "Move out", "#leaving")
    expect(page.get_by_role("alert")).to_contain_text("Edie has an open call")

    visit(page, "/residents/1")
    confirm(page, "Move out", "#leaving")
    confirm(page, "Undo the move", "#moved-out")
    expect(page.locator("#schedule .rows")).to_contain_text("09:30 morning")
    expect(page.locator("#units .rows")).to_contain_text("a1")

    confirm(page, "Move out", "#leaving")
    for path in "/", "/messages", "/fleet":
        visit(page, path)
        expect(page.locator("main")).not_to_contain_text("Ada")
    with store.write() as db:
        units.assign(db, "a1", 2)
    visit(page, "/units/a1")
    expect(page.locator("#conversations")).to_contain_text("Ada")

    visit(page, "/residents")
    page.locator("#moved-out").get_by_role("link", name="Ada").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    assert json.loads(download.value.path().read_text())["conversations"][0]["turns"]
    for typed, answer in ("Bert", "Nothing was erased"), ("ada", "Erased resident 1"):
        visit(page, "/residents/1")
        page.get_by_label("type their name").fill(typed)
        press(page, "Erase for good")
        expect(page.locator("main")).to_contain_text(answer)


def test_the_first_resident_is_asked_for_a_zone_and_the_next_gets_it(page, store):
    with store.write() as db:
        db.execute(delete(Resident))
    visit(page, "/residents")
    expect(page.get_by_label("Time zone", exact=False).last).to_have_value("")
    for name in "Gus", "Hal":
        visit(page, "/residents")
        page.get_by_label("What the companion calls").fill(name)
        if name == "Gus":
            page.locator("#newcomer select").select_option("Europe/London")
        press(page, "Add resident")
    with store.read() as db:
        assert [one.time_zone for one in residents.listed(db)] == ["Europe/London"] * 2


def test_a_form_that_is_sent_twice_acts_once_and_a_relative_has_no_dead_end(page, store):
    add_login(store, "Bert's son Ian McKay", "relative", 2)
    become(page, "bert's son ian mckay")
    write(page, "Hello Dad")
    fields = page.locator("form.fields").evaluate("form => Object.fromEntries(new FormData(form))")
    assert page.request.post(page.url, form=fields).ok  # the first tap, whose answer is slow
    press(page, "Send")
    expect(page.get_by_role("status")).to_have_text("Sent a message.")
    expect(page.locator("main")).to_contain_text("as from Bert's son Ian McKay")
    assert waiting(store) == [(2, "Hello Dad")]

    for _ in range(5):
        write(page, "Hello Dad")
        press(page, "Send")
    expect(page.get_by_role("alert")).to_contain_text("withdraw one, or send this tomorrow")
    confirm(page, "Withdraw", ".rows li >> nth=0")
    write(page, "Hello again")
    press(page, "Send")
    assert len(waiting(store)) == 5


def test_a_contacts_test_that_is_sent_twice_goes_once(page, store, inbox):
    with store.write() as db:
        contacts.add(db, 2, "Eve", inbox.url("eve"))
    visit(page, "/residents/2")
    form = page.locator("form[action*=test-contact]")
    fields = form.evaluate("form => Object.fromEntries(new FormData(form))")
    assert page.request.post(form.evaluate("form => form.action"), form=fields).ok
    press(page, "Send a test")
    expect(page.get_by_role("status").filter(has_text="Eve a test")).to_be_visible()
    assert len(inbox.messages) == 1


@pytest.mark.parametrize("to", ["Ada", "Everybody"])
def test_a_time_that_has_just_passed_is_confirmed_with_its_day(page, to):
    passed = utc_now() - timedelta(minutes=5)
    visit(page, "/messages")
    write(page, "Tea is ready", to)
    page.get_by_label("At, on their clock").fill(f"{passed:%H:%M}")
    press(page, "Send")
    expect(page.locator("main")).to_contain_text(f"{passed + timedelta(1):%A %d %B at %H:%M}")


def test_people_change_their_own_passwords_and_an_administrator_changes_roles(page, store):
    sue = add_login(store, "Sue", "carer")
    visit(page, f"/logins/{sue}")
    page.get_by_label("Role").select_option("administrator")
    press(page, "Save login")
    become(page, "Sue")
    expect(page.get_by_role("link", name="Staff")).to_be_visible()
    visit(page, f"/logins/{sue}")
    press(page, "Remove Sue")
    expect(page.get_by_role("alert")).to_contain_text("Only another administrator")

    page.locator(".bar").get_by_role("link", name="Sue").click()
    for present, again, answer in (
        ("a wrong guess", "battery staple", "present password is wrong"),
        (PASSWORD, "battery stapel", "two passwords differ"),
        (PASSWORD, "battery staple", "Changed their own password"),
    ):
        page.get_by_label("Present password").fill(present)
        page.get_by_label("New password").fill("battery staple")
        page.get_by_label("The same again").fill(again)
        press(page, "Change password")
        expect(page.locator("main")).to_contain_text(answer)
    with store.read() as db:
        assert operators.is_password_of(operators.get(db, "sue"), "battery staple")


def test_pages_use_a_carers_words_and_the_schemes_clock(page, store):
    add_login(store, "Sue", "carer")
    with store.write() as db:
        for resident in residents.listed(db):
            residents.change(db, resident.id, time_zone="Asia/Tokyo")
        happens(db, "spare", utc_now())
        orders.add_release(db, "2.0", b"release")
        orders.roll_out(db, "2.0", ["a1"])
    visit(page, "/")
    confirm(page, "Mark as dealt with", "#today > .concerns")
    engineers = re.compile(
        r"UTC|`|companion \w+ (?:list|add)|COMPANION_|A administrator|resident \d"
    )
    for path in "/", "/fleet", "/log", "/units/spare", "/releases", "/staff", "/residents/99":
        visit(page, path)
        assert not engineers.search(page.inner_text("main").replace("resident 99", "")), path


def test_messages_and_releases_are_live_and_keep_what_is_being_typed(page, store):
    page.clock.install()
    visit(page, "/messages")
    write(page, "Half a sent", to="Bert")
    with store.write() as db:
        spoken_messages.send(db, residents.get(db, 1), "The nurse comes at ten")
    page.clock.fast_forward(10_000)
    expect(page.locator("#messages")).to_contain_text("The nurse comes at ten")
    expect(page.get_by_label("The words")).to_have_value("Half a sent")

    visit(page, "/releases")
    with store.write() as db:
        orders.add_release(db, "2.0", b"release")
        orders.roll_out(db, "2.0", ["a1"])
    page.clock.fast_forward(10_000)
    expect(page.locator("main")).to_contain_text("1 waiting")


def test_a_reminder_shows_its_next_time_and_todays_and_today_tells_tablets_apart(page, store):
    now = utc_now()
    with store.write() as db:
        item = scheduling.add_reminder(db, 6, "Take your blue tablet", "tablets", time(0))
        agenda.reschedule(db, item, now - timedelta(1))
        delivery.keep_time(db, now)
        today = agenda.occasions(db, now - timedelta(1), 6)[0]
    state = {"due": "trying"}.get(today.state, today.state)
    visit(page, "/residents/6")
    expect(page.locator("#schedule .rows")).to_contain_text(
        f"Today: {state} 00:00 Next: {now + timedelta(1):%a %d %b}, 00:00"
    )
    visit(page, "/")
    flo = page.get_by_role("row", name="Flo")
    expect(flo.locator("[data-label=Tablets]")).to_have_text(f"{state} 00:00")
    expect(flo.locator("[data-label=Check-in]")).to_have_text("none today")


def test_on_a_phone_no_button_hides_that_a_test_is_not_confirmed(page):
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, "/residents/1")
    tag = page.get_by_text("not confirmed").bounding_box()
    button = page.get_by_role("button", name="Send a test").bounding_box()
    assert tag["x"] + tag["width"] <= button["x"] or tag["y"] + tag["height"] <= button["y"]
