"""What staff and relatives do through the pages' forms, with their ordinary slips."""

import re
from datetime import time, timedelta

import pytest
from sqlalchemy import delete

from companion_tools.care.agenda import delivery, scheduling, spoken_messages
from companion_tools.care.records import leaving
from companion_tools.device.releases import orders
from companion_tools.store import actions, agenda, contacts, operators, profiles, residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Resident
from host_tests.care.homes import happens
from host_tests.cli.command import companion
from host_tests.dashboard.sample_fleet import PASSWORD, QUICK_HASHER, TALKED_AT
from host_tests.dashboard.tab import Tab, words

pytestmark = pytest.mark.slow


def add_login(store, name, role, resident_id=None):
    with store.write() as db:
        return operators.add(db, name, QUICK_HASHER.hash(PASSWORD), role, resident_id).id


def waiting(store):
    with store.read() as db:
        return [(one.resident_id, one.item.text) for one in agenda.reminders(db) if one.is_open]


def stored(store):
    with store.read() as db:
        return [(one.name, one.phone, one.time_zone) for one in residents.listed(db)]


@pytest.fixture
def empty(store):
    with store.write() as db:
        db.execute(delete(Resident))


def write(tab, text, to=None):
    if to:
        tab.fill("To", to)
    tab.fill("The words", text)


def check(tab, data, zone=None):
    tab.visit("/residents")
    tab.fill("Spreadsheet", data)
    if zone:
        tab.fill("Zone of rows", zone)
    tab.press("Check the file")


def rows(section):
    return f"section[@id='{section}']//ul[@class='rows']"


def test_a_manager_goes_from_a_spreadsheet_to_the_first_morning_with_no_shell(
    tab, store, inbox, monkeypatch
):
    monkeypatch.setenv("COMPANION_MAIL_URL", inbox.url("mail"))
    for at, answer in ("9", "Row 2: '9' is not a time"), ("9am", "Gus, 007: added"):
        check(tab, f"Name;Flat;Check-in\nGus;007;{at}\n".encode())
        assert answer in tab.text()
    tab.press("Import")
    tab.follow("Gus")
    tab.press("Assign unit")
    tab.fill("Contact’s name", "Sue")
    tab.fill("E-mail address", "sue@example.org")
    tab.press("Add contact")
    tab.fill("Its words", "It is time for your blue tablet")
    tab.fill(
        "At, on their clock", "20:00", "form[@action='/residents/7/add-reminder#add-reminder']"
    )
    tab.press("Add reminder")
    assert re.search("09:00 morning.*blue tablet", tab.text(rows("schedule")))
    tab.fill("Away until", f"{utc_now() + timedelta(2):%Y-%m-%d}")
    tab.press("Pause check-ins")
    tab.visit("/")
    assert "away until" in words(row(tab, "Gus"))
    with store.read() as db:
        home = profiles.of_units(db, ["spare"])["spare"]
    assert (home.flat, home.contacts[0].url) == ("007", "mail:sue@example.org")

    tab.visit("/staff")
    typed = {"Name; a relative": "Sue", "New password": PASSWORD, "The same again": PASSWORD}
    for label, text in (typed | {"Role": "relative", "Whose relative": "Gus, 007"}).items():
        tab.fill(label, text)
    tab.press("Add login")
    tab.become("Sue")
    assert tab.text("h1") == "Gus"


def row(tab, name):
    [found] = [one for one in tab.root.iter("tr") if words(one).startswith(name)]
    return found


def test_a_broadcast_asks_first_shows_one_count_and_is_withdrawn_whole(tab, store):
    tab.visit("/messages")
    write(tab, "Bingo is at three", to="Everybody")
    tab.press("Send")
    assert waiting(store) == []
    tab.press("Yes, send it to 6 residents")
    assert len(waiting(store)) == 6
    assert [words(one) for one in tab.root.iter()].count("Bingo is at three") == 1
    assert "0 of 6 have acknowledged it" in tab.text("#broadcasts")
    tab.confirm("Withdraw", "#broadcasts")
    assert waiting(store) == []


def test_somebody_new_inherits_nothing_from_a_removed_namesake(tab, store):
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
        tab.become(name)
        tab.visit(f"/family?form=send&done={entry}")
        assert not re.search("Bert|The will", tab.text())


def test_removing_a_login_offers_to_remove_the_contact_and_withdraws_messages(tab, store):
    add_login(store, "Sue", "carer")
    tom = add_login(store, "Tom", "relative", 1)
    with store.write() as db:
        for name in "Office", "Sue Byron":
            contacts.add(db, None, name, f"json://localhost/{name[0]}")
        spoken_messages.send(db, residents.get(db, 1), "See you soon", "Tom", relative_id=tom)
    for name in "Sue", "Tom":
        tab.visit("/staff")
        tab.follow(f"Change or remove {name}")
        assert "checked" in tab.field(f"Also remove the contact {name}").attrib
        tab.press(f"Remove {name}")
    with store.read() as db:
        assert [one.name for one in contacts.listed(db, None) + contacts.listed(db, 1)] == [
            "Office"
        ]
    assert waiting(store) == []


def test_a_resident_is_moved_out_brought_back_exported_and_erased(tab, store):
    tab.visit("/residents/5")
    tab.confirm("Move out", "#leaving")
    assert "Edie has an open call" in tab.note()

    tab.visit("/residents/1")
    tab.confirm("Move out", "#leaving")
    tab.confirm("Undo the move", "#moved-out")
    assert "09:30 morning" in tab.text(rows("schedule")) and "a1" in tab.text(rows("units"))

    tab.confirm("Move out", "#leaving")
    for path in "/", "/messages", "/fleet":
        tab.visit(path)
        assert "Ada" not in tab.text()
    store.transact(units.assign, "a1", 2)
    tab.visit("/units/a1")
    assert "Ada" in tab.text("#conversations")

    tab.visit("/residents")
    tab.follow("Ada", "#moved-out")
    download = tab.press("Export", stay=True)
    assert download.headers["content-disposition"].startswith("attachment")
    assert download.json()["conversations"][0]["turns"]
    for typed, answer in ("Bert", "Nothing was erased"), ("ada", "Erased resident 1"):
        tab.visit("/residents/1")
        tab.fill("type their name", typed)
        tab.press("Erase for good")
        assert answer in tab.text()


def test_the_first_resident_is_asked_for_a_zone_and_the_next_gets_it(empty, tab, store):
    for name in "Gus", "Hal":
        tab.visit("/residents")
        tab.fill("What the companion calls", name)
        if name == "Gus":
            assert tab.value(tab.field("Time zone")) == ""
            tab.fill("Time zone", "Europe/London")
        tab.press("Add resident")
    assert [zone for *_, zone in stored(store)] == ["Europe/London"] * 2


def test_a_form_that_is_sent_twice_acts_once_and_a_relative_has_no_dead_end(tab, store):
    add_login(store, "Bert's son Ian McKay", "relative", 2)
    tab.become("bert's son ian mckay")
    write(tab, "Hello Dad")
    assert tab.press("Send", stay=True).is_success
    tab.press("Send")
    assert tab.note("status") == "Sent a message."
    assert "as from Bert's son Ian McKay" in tab.text()
    assert waiting(store) == [(2, "Hello Dad")]

    for _ in range(5):
        write(tab, "Hello Dad")
        tab.press("Send")
    assert "withdraw one, or send this tomorrow" in tab.note()
    tab.confirm("Withdraw", "main")
    write(tab, "Hello again")
    tab.press("Send")
    assert len(waiting(store)) == 5


def test_a_contacts_test_goes_once_if_sent_twice_and_a_failure_shows(tab, store, inbox):
    def status():
        return tab.text(rows("contacts") + "/li/span/span")

    store.transact(contacts.add, 2, "Eve", inbox.url("eve"))
    tab.visit("/residents/2")
    assert tab.press("Send a test", stay=True).is_success
    tab.press("Send a test")
    assert "Eve a test" in tab.note("status") and len(inbox.messages) == 1
    assert status() == f"Test sent on {utc_now():%d %b %Y}, not confirmed"
    inbox.broken = {"eve"}
    tab.press("Send a test")
    assert status() == f"Failing on {utc_now():%d %b %Y}"


@pytest.mark.parametrize("to", ["Ada", "Everybody"])
def test_a_time_that_has_just_passed_is_confirmed_with_its_day(tab, to):
    passed = utc_now() - timedelta(minutes=5)
    tab.visit("/messages")
    write(tab, "Tea is ready", to)
    tab.fill("At, on their clock", f"{passed:%H:%M}")
    tab.press("Send")
    assert f"{passed + timedelta(1):%A %d %B at %H:%M}" in tab.text()


def test_people_change_their_own_passwords_and_an_administrator_changes_roles(tab, store):
    sue = add_login(store, "Sue", "carer")
    tab.visit(f"/logins/{sue}")
    tab.fill("Role", "administrator")
    tab.press("Save login")
    tab.become("Sue")
    tab.follow("Staff", "header[@class='bar']")
    tab.visit(f"/logins/{sue}")
    tab.press("Remove Sue")
    assert "Only another administrator" in tab.note()

    tab.follow("Sue", "header[@class='bar']")
    for present, again, answer in (
        ("a wrong guess", "battery staple", "present password is wrong"),
        (PASSWORD, "battery stapel", "two passwords differ"),
        (PASSWORD, "battery staple", "Changed their own password"),
    ):
        tab.fill("Present password", present)
        tab.fill("New password", "battery staple")
        tab.fill("The same again", again)
        tab.press("Change password")
        assert answer in tab.text()
    with store.read() as db:
        assert operators.is_password_of(operators.get(db, "sue"), "battery staple")


def test_pages_use_a_carers_words_and_the_schemes_clock(tab, store):
    add_login(store, "Sue", "carer")
    with store.write() as db:
        for resident in residents.listed(db):
            residents.change(db, resident.id, time_zone="Asia/Tokyo")
        happens(db, "spare", utc_now())
        orders.add_release(db, "2.0", b"release")
        orders.roll_out(db, "2.0", ["a1"])
    tab.visit("/")
    tab.confirm("Mark as dealt with", "*[@id='today']/ul[@class='concerns']")
    engineers = re.compile(
        r"UTC|`|companion \w+ (?:list|add)|COMPANION_|A administrator|resident \d"
    )
    for path in "/", "/fleet", "/log", "/units/spare", "/releases", "/staff", "/residents/99":
        tab.visit(path)
        assert not engineers.search(tab.text().replace("resident 99", "")), path


def test_a_reminder_shows_its_next_time_and_todays_and_today_tells_tablets_apart(tab, store):
    now = utc_now()
    with store.write() as db:
        item = scheduling.add_reminder(db, 6, "Take your blue tablet", "tablets", time(0))
        agenda.reschedule(db, item, now - timedelta(1))
        delivery.keep_time(db, now)
        today = agenda.occasions(db, now - timedelta(1), 6)[0]
    state = {"due": "trying"}.get(today.state, today.state)
    tab.visit("/residents/6")
    shown = f"Today: {state} 00:00 Next: {now + timedelta(1):%a %d %b}, 00:00"
    assert shown in tab.text(rows("schedule"))
    tab.visit("/")
    cells = {cell.get("data-label"): words(cell) for cell in row(tab, "Flo")}
    assert (cells["Tablets"], cells["Check-in"]) == (f"{state} 00:00", "none today")


def test_a_refused_saves_address_and_a_second_login_tab_both_work(tab):
    tab.visit("/residents/1/settings")
    assert "Ada" in tab.text("h1")
    tab.press("Log out", "header[@class='bar']")
    second = Tab(tab.client)
    second.visit(tab.url)
    for each in tab, second:
        each.log_in()
        assert each.text("h1") == "Today"


def test_the_timeline_knows_what_lay_before_it_and_its_command_replays(
    tab, store, monkeypatch, tmp_path
):
    late = (TALKED_AT + timedelta(seconds=40)).replace(tzinfo=None).isoformat()
    tab.visit(f"/units/a1?at={late}&minutes=1")
    assert tab.text("*[@class='episode']//h3") == f"{TALKED_AT:%H:%M:%S}"
    assert "Read the conversation" in map(words, tab.root.iter("a"))
    tab.follow("7 days")
    assert "days=7" in tab.url and tab.value(tab.field("around")) == late[:16]

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COMPANION_DATABASE_URL", str(store.engine.url))
    commands = map(words, tab.find("#timeline").findall(".//*[@class='hint']//code"))
    assert "no difference" in [companion(each.partition(" ")[2]) for each in commands][-1]

    quiet = (TALKED_AT + timedelta(minutes=30)).replace(tzinfo=None).isoformat()
    tab.visit(f"/units/a1?at={quiet}&minutes=10")
    assert tab.find("*[@class='stays']//rect").get("data-state") == "IDLE"


def test_an_empty_gateway_asks_for_a_zone(empty, tab, store):
    check(tab, b"Name\nGus")
    assert "which time zone" in tab.note()
    check(tab, b"Name\nGus", "Europe/Dublin")
    tab.press("Import")
    check(tab, b"Name\nHal")
    tab.press("Import")
    assert stored(store) == [("Gus", "", "Europe/Dublin"), ("Hal", "", "Europe/Dublin")]


def test_a_second_import_shows_what_it_replaces_as_text(empty, tab, store):
    header = b"Name,Full name,Flat,Check-in,Notes\n"
    check(tab, header + b"Gus,Gus Smith,1,09:30,", "Europe/London")
    tab.press("Import")
    check(tab, header + b"Gus,Gus Smyth,1,10:00,<b>Deaf</b>")
    for shown in "“Gus Smith” to “Gus Smyth”", "from 09:30 daily to 10:00 daily", "<b>Deaf</b>":
        assert shown in tab.text("ul[@class='rows']")
    tab.press("Import")
    assert len(stored(store)) == 1


def test_an_import_does_only_what_its_preview_showed(empty, tab, store):
    check(tab, b"Name,Phone\nGus,214", "Europe/London")
    store.transact(residents.add, name="Gus", phone="999", time_zone="Europe/London")
    tab.press("Import")
    assert "Something has changed" in tab.note()
    assert "phone from “999” to “214”" in tab.text("ul[@class='rows']")
    assert stored(store) == [("Gus", "999", "Europe/London")]
    tab.press("Import")
    assert stored(store) == [("Gus", "214", "Europe/London")]


def test_a_contacts_options_are_saved_and_an_old_page_names_nobody_again(tab, store):
    def stored():
        with store.read() as db:
            [eve] = contacts.listed(db, 2)
            return eve.named, eve.hours.rpartition(" ")[0], eve.delay_min

    eve = store.transact(contacts.add, 2, "Eve", "json://localhost/eve")
    options, save = rows("contacts"), "Save Eve’s options"
    tab.visit("/residents/2")
    tab.field("The resident has named them", options).set("checked", "")
    tab.fill("Hours on duty", "9:00-5:00", options)
    tab.press(save)
    assert "morning or evening" in tab.note() and stored() == (False, "", 0)
    tab.fill("Hours on duty", "Mon-Fri 9am-5pm", options)
    tab.press(save)
    assert stored() == (True, "weekdays 09:00-17:00", 0)
    store.transact(lambda db: setattr(contacts.get(db, eve.id), "named", False))
    tab.fill("Minutes before", "10", options)
    tab.press(save)
    assert stored() == (False, "weekdays 09:00-17:00", 10)


def test_a_staff_contact_is_added_with_hours_and_a_number_to_ring(tab, monkeypatch):
    monkeypatch.setenv("COMPANION_RING_URL", f"twilio://AC{'a' * 32}:s3cret@+15550100000")
    tab.visit("/staff")
    tab.fill("Contact’s name", "Night warden")
    tab.fill("E-mail address", "json://localhost/night")
    tab.fill("Hours on duty", "10pm-7am Europe/London")
    tab.fill("Also ring them on", "+44 20 7946 0123")
    tab.press("Add contact")
    assert "On duty daily 22:00-07:00 Europe/London" in tab.text()
    assert "Rung on +442079460123" in tab.text()


def test_how_to_get_in_is_stored_and_erased_but_never_shown_back(tab, store):
    def stored():
        return store.transact(residents.get, 5).way_in

    for way_in, kept in ("Key safe " * 30, ""), ("Key safe 4417", "Key safe 4417"):
        tab.visit("/residents/5")
        tab.fill("Such as where the key safe is", way_in)
        assert "Key safe" not in tab.press("Record it").text and stored() == kept
    assert not any("Key safe" in tab.client.get(path).text for path in ("/", "/log", "/residents"))
    tab.confirm("Erase", "#getting-in")
    assert stored() == ""
