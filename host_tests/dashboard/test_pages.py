import re
from contextlib import closing

import pytest
from fastapi.testclient import TestClient

from companion_tools.dashboard import access, app
from companion_tools.store import contacts, conversations, memories, operators, residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.database import open_store
from host_tests.care.homes import attempt, happens
from host_tests.dashboard.sample_fleet import populate

pytestmark = pytest.mark.slow

MARKUP = '"><script>alert(1)</script>{{ 7 * 7 }}'


def text(response, section):
    part = re.search(rf'<section[^>]* id="{section}">(.*?)</section>', response.text, re.DOTALL)[1]
    return " ".join(re.sub(r"<[^>]*>", " ", part).split())


def test_units_that_need_attention_come_first_with_the_reason(operator):
    fleet = operator.get("/fleet")
    assert re.findall(
        r"([A-Z]\w+) (Asked|Offline|Stuck|Check-in|Being)", text(fleet, "attention")
    ) == [
        ("Edie", "Asked"),
        ("Bert", "Offline"),
        ("Cyril", "Stuck"),
        ("Dot", "Check-in"),
        ("Ada", "Being"),
    ]
    assert re.search("Cyril.*No mains.*Dot.*Microphone failing.*Ada", text(fleet, "attention"))
    assert re.findall(r"\b[a-f]\d\b", text(fleet, "units")) == ["e5", "b2", "c3", "d4", "a1", "f6"]


def test_a_unit_that_failed_its_hearing_check_needs_attention(operator, store):
    assert "Hearing check not made" in text(operator.get("/units/f6"), "status")
    for passed, word in (False, "failed"), (True, "passed"):
        with store.write() as db:
            units.record_status(db, "f6", {"state": "IDLE", "hearing_ok": passed}, utc_now())
        assert ("Cannot hear" in text(operator.get("/fleet"), "attention")) is not passed
        assert f"Hearing check {word}" in text(operator.get("/units/f6"), "status")


def test_staff_see_the_battery_and_a_nearly_flat_one_comes_before_a_stuck_unit(operator, store):
    for level, order in (21, "Cyril.*Flo"), (20, "Flo.*nearly flat.*Cyril"):
        with store.write() as db:
            units.record_status(db, "f6", {"mains": False, "battery": level})
        assert re.search(order, text(operator.get("/fleet"), "attention"))
        assert f"No mains power, battery {level}%" in text(operator.get("/"), "today")
    assert "On battery, 20%" in operator.get("/residents").text


def test_a_units_page_says_what_its_firmware_reports_of_battery_panel_and_heap(operator, store):
    def shown(**status):
        with store.write() as db:
            units.record_status(db, "f6", status)
        return text(operator.get("/units/f6"), "status")

    new = shown(battery=0, panel="ili9342e", heap={"free": 1_500_000, "can_grow_by": 4_300_000})
    assert "Battery 0% Panel ILI9342E Free heap 1.5 MB Heap can grow by 4.3 MB" in new
    released = shown(mains=False, heap={"free": 5_800_000})
    assert "Free heap and unused PSRAM 5.8 MB" in released and "%" not in released
    assert "%" not in shown(mains=False, battery=101)


def test_a_unit_that_is_switched_off_shows_so_until_it_connects(operator, store):
    with store.write() as db:
        units.record_switched_off(db, "f6", utc_now())
        assert not units.get(db, "f6").switched_off, "it is connected"
        units.record_presence(db, "f6", "link", "1.0", online=False)
        units.record_switched_off(db, "f6", utc_now())
    assert "Flo Switched off" in text(operator.get("/fleet"), "attention")
    store.transact(units.record_presence, "f6", "next", "1.0")
    assert "Switched off" not in operator.get("/fleet").text


def test_a_help_request_stays_until_it_is_dealt_with(operator):
    assert "nobody has been told" in text(operator.get("/fleet"), "attention")
    operator.submit("/calls/1/close", seen=1)
    assert "Edie" not in text(operator.get("/fleet"), "attention")


def test_the_chart_counts_what_the_unit_dropped_but_for_its_idle_microphone(operator, store):
    with store.read() as db:
        dropped = units.get(db, "a1").status["dropped"]
    rows = f"mic PROCESSING {dropped['mic']['PROCESSING']:,} "
    for days in (1, 7, 30):
        chart = text(operator.get(f"/units/a1?days={days}"), "drops")
        assert rows in chart and "mic IDLE" not in chart


def test_whatever_a_resident_a_model_or_a_unit_said_stays_text(operator, store):
    with store.write() as db:
        residents.change(db, 1, name=MARKUP, notes=f"</textarea>{MARKUP}")
        memories.add(db, 1, MARKUP)
        units.record_presence(db, "a1", "link", MARKUP)
        odd = {
            "state": MARKUP,
            "last_error": MARKUP,
            "link": {"rssi": MARKUP},
            "heap": {"free": []},
        }
        units.record_status(db, "a1", odd)
        conversations.change(db, "c1", plan=MARKUP, ended_by=MARKUP, finished=[MARKUP])
        words = dict.fromkeys(["heard", "said", "step", "verdict", "outcome"], MARKUP)
        prompt = [{"role": MARKUP, "content": MARKUP}]
        conversations.save_turn(db, "c1", "t0", prompt=prompt, timings={MARKUP: (0, 1)}, **words)
    for path in ("/", "/fleet", "/units/a1", "/conversations/c1", "/residents", "/residents/1"):
        page = operator.get(path).text
        assert "<script>" not in page and "&lt;/script&gt;{{ 7 * 7 }}" in page, path


def test_a_unit_that_never_connected_has_a_page(operator):
    assert "nothing happening" in text(operator.get("/units/spare"), "timeline")


def test_saving_settings_keeps_a_volume_that_the_resident_changed_meanwhile(operator, store):
    with store.write() as db:
        residents.change(db, 1, volume=9)
    fields = {"volume": "", "was_volume": "", "patience_ms": "3000", "was_patience_ms": ""}
    operator.submit("/residents/1/settings", **fields)
    with store.read() as db:
        ada = residents.get(db, 1)
    assert (ada.name, ada.patience_ms, ada.volume) == ("Ada", 3000, 9)


def test_a_mistyped_number_is_shown_again_and_nothing_is_saved_until_it_is_mended(operator, store):
    def saved():
        with store.read() as db:
            ada = residents.get(db, 1)
        return ada.full_name, ada.flat, ada.phone

    before, fields = saved(), {"full_name": MARKUP, "flat": " 14C "}
    refused = operator.submit("/residents/1/settings", **fields, phone="O20 7946 0123")
    assert "not a telephone number" in text(refused, "details")
    assert 'value="O20 7946 0123"' in refused.text and "<script>alert" not in refused.text
    assert saved() == before
    operator.submit("/residents/1/settings", **fields, phone="020 7946 0123")
    assert saved() == (MARKUP, "14C", "020 7946 0123")
    assert 'name="flat" value="14C"' in operator.get("/residents/1").text


def test_one_residents_form_cannot_remove_what_is_anothers(operator):
    for edit in ("erase-memory", "remove-contact"):
        assert operator.submit(f"/residents/2/{edit}", id=1).status_code == 400
    page = operator.get("/residents/1").text
    assert "visits on Sundays" in page and "Tom" in page and "s3cret" not in page


@pytest.mark.postgres
def test_every_page_opens_on_postgresql(postgres_url):
    with closing(open_store(postgres_url)) as store:
        with store.write() as db:
            populate(db)
            token = operators.log_in(db, "Sam", "", utc_now())
        client = TestClient(app.create(store), cookies={access.COOKIE: token})
        for path, words in {
            "/": "Asked for help",
            "/fleet": "Being cut off",
            "/staff": "sam",
            "/log": "Nothing has been done",
            "/units/a1": "had more to say",
            "/conversations/c1": "My hip",
            "/residents": "Cyril",
            "/residents/1": "visits on Sundays",
        }.items():
            assert words in client.get(path).text, path


def test_a_request_shows_who_was_reached_and_who_answered(operator, store):
    now = utc_now()
    with store.write() as db:
        tom = contacts.add(db, 5, "Tom", "json://tom")
        contacts.add(db, 5, "<b>Eve", "ntfys://ntfy.example.org/eve/eve2")
        call = happens(db, "e5", now, dangers=["fire"])
        outcomes = "taken", "taken", "address refused"
        for message, outcome in zip(call.messages, outcomes, strict=True):
            attempt(message, now, outcome)
        happens(db, "e5", now, "going", contact_id=tom.id, name="Tom")
    listed = text(operator.get("/fleet"), "attention")
    assert "Tom is going" in listed and "Eve (address 1) reached, no answer" in listed
    assert "Eve (address 2) not reached: address refused" in listed
    assert "<b>" not in operator.get("/fleet").text


def test_a_request_is_shown_under_whoever_asked_after_the_unit_has_moved(operator, store):
    with store.write() as db:
        units.assign(db, "e5", residents.add(db, name="Newcomer").id)
    listed = text(operator.get("/fleet"), "attention")
    assert "Edie Asked for help" in listed and "Newcomer Asked" not in listed
    assert "From when Edie had this unit Asked for help" in text(
        operator.get("/units/e5"), "status"
    )
