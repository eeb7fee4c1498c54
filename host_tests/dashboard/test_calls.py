import csv
import re
from datetime import timedelta

import pytest

from companion_tools.care.help import calls, escalation
from companion_tools.dashboard.call_history import WORDS
from companion_tools.store import contacts, residents, units
from companion_tools.store.columns import utc_now
from host_tests.care.homes import attempt, happens
from host_tests.dashboard.test_pages import text

pytestmark = pytest.mark.slow

FLOS_PAGES = ("/", "today"), ("/residents/6", "concerns"), ("/units/f6", "status")


@pytest.fixture
def flo(store):
    """Give inputs to Flo's call, which is the only one that is open."""
    with store.write() as db:
        calls.close(db, 1, "sam", utc_now())
        contacts.add(db, None, "Office", "json://office")

    def give(*inputs, at=None, **fields):
        with store.write() as db:
            return [happens(db, "f6", at or utc_now(), name, **fields) for name in inputs][-1]

    return give


def press(operator, label, page):
    """Send the form of that button, as a page showed it."""
    forms = re.findall(r"(?s)<form.*?</form>", page.text)
    [form] = [one for one in forms if f"Yes, {label.lower()}" in one]
    fields = dict(re.findall(r'name="(\w+)" value="([^"]*)"', form))
    return operator.post(re.search(r'action="([^"]+)"', form)[1], data=fields)


def test_every_transition_has_words_for_a_carer():
    assert WORDS.keys() == escalation.TRANSITIONS.keys()


def test_a_touch_and_then_a_fall_are_one_row_that_one_press_closes(operator, flo):
    flo("alert", touched=True)
    flo("alert", dangers=["fall"])
    for path, section in FLOS_PAGES:
        shown = text(operator.get(path), section)
        assert shown.count("Asked for help calling") == shown.count("Mark as dealt with") == 1
        assert re.search(r"Touched Help\. calling .* Called for help \(fall\)", shown)
    press(operator, "Mark as dealt with", operator.get("/"))
    assert "Asked for help" not in operator.get("/").text
    assert "Marked as dealt with by Sam" in text(operator.get("/residents/6"), "concerns")


@pytest.mark.parametrize("inputs", [("worry", "alert"), ("worry", "no", "alert")])
def test_a_question_in_a_call_for_help_is_not_a_second_row(operator, flo, inputs):
    flo(*inputs, holder="gateway")
    for path, section in FLOS_PAGES:
        shown = text(operator.get(path), section)
        assert shown.count("Asked for help") == shown.count("Mark as dealt with") == 1
        assert "Sounded serious" not in shown and "May need help" not in shown
        assert ("Said no." in shown) == ("no" in inputs)


def test_a_declined_question_alone_heads_its_call(operator, flo):
    flo("worry", "no", holder="gateway")
    shown = text(operator.get("/"), "today")
    assert "Flo Sounded serious, but said no noted" in shown and "May need help" not in shown


def test_lesser_events_stay_in_sight_under_the_most_serious(operator, flo):
    flo("silence", detail="has not answered the 09:30 check-in")
    flo("alert")
    shown = text(operator.get("/"), "today").partition("What happened")[0]
    assert re.search("Flo Asked for help .* No answer : has not answered the 09:30", shown)


def test_talk_of_suicide_heads_a_call_once_its_alert_is_withdrawn(operator, flo):
    flo("alert", "distress", "all_right")
    assert "Flo Needs someone with them calling" in text(operator.get("/"), "today")


def test_more_of_the_same_is_one_line(operator, flo):
    flo(*["alert"] * 5)
    shown = text(operator.get("/"), "today")
    assert shown.count("More of the same") == 1 and "4 times, until" in shown


def test_a_recipient_is_reached_and_then_has_the_all_clear(operator, store, flo):
    flo("alert")
    assert "Office sending" in text(operator.get("/"), "today")
    for input, outcome, result in (
        (None, "taken", "reached, no answer"),
        (None, "taken", "reached 2 times, no answer"),
        ("all_right", "timed out", "all-clear not delivered: timed out"),
        (None, "taken", "has had the all-clear"),
    ):
        if input:
            flo(input)
        with store.write() as db:
            [call] = calls.still_open(db)
            attempt(escalation.messages(call, call.events[-1])[0], utc_now(), outcome)
        assert f"Office {result}" in text(operator.get("/"), "today")
    assert "withdrawn told Office; has since said" in text(operator.get("/"), "today")


@pytest.mark.parametrize(
    ("input", "end", "shown"),
    [
        ("alert", calls.keep_time, "Asked for help lapsed"),
        ("alert", calls.restored, "Asked for help outcome unknown"),
        ("worry", calls.restored, "May need help outcome unknown"),
    ],
)
def test_a_call_that_nobody_closed_stays_on_today(operator, store, flo, input, end, shown):
    flo(input, at=utc_now() - timedelta(days=30), holder="gateway")
    with store.write() as db:
        end(db, utc_now())
    assert f"Flo {shown}" in text(operator.get("/"), "today")


def test_a_call_shows_on_both_of_her_units_pages_and_once_in_the_fleet(operator, store, flo):
    with store.write() as db:
        units.assign(db, "spare", 6)
    flo("alert")
    for path, section in (
        ("/units/f6", "status"),
        ("/units/spare", "status"),
        ("/fleet", "attention"),
    ):
        assert text(operator.get(path), section).count("Asked for help") == 1


def test_a_call_is_not_closed_by_somebody_who_has_not_seen_its_new_trouble(operator, flo):
    flo("silence")
    stale = operator.get("/")
    flo("alert")
    refused = press(operator, "Mark as dealt with", stale)
    assert refused.status_code == 409 and "Something new has happened" in refused.text
    assert operator.submit("/calls/2/close").status_code == 400
    assert "Asked for help" in operator.get("/").text
    assert "dealt with" not in operator.get("/log").text


def test_doses_stay_held_after_the_call_is_closed_until_they_are_resumed(operator, store, flo):
    flo("overdose")
    press(operator, "Mark as dealt with", operator.get("/"))
    for path in "/", "/residents/6":
        assert "no dose is invited since a possible overdose" in operator.get(path).text
    assert press(operator, "Resume doses", operator.get("/")).status_code == 303
    with store.read() as db:
        assert residents.get(db, 6).doses_held_at is None
    assert "Resume doses" not in operator.get("/").text
    assert re.search("(?s)Sam.*Flo.*resumed their doses", operator.get("/log").text)


def test_doses_are_not_resumed_by_somebody_who_has_not_seen_a_new_overdose(operator, flo):
    flo("overdose")
    stale = operator.get("/")
    flo("overdose")
    assert "still held" in press(operator, "Resume doses", stale).text
    assert "Resume doses" in operator.get("/").text


def test_response_times_run_from_her_asking_to_going_and_to_arriving(operator, store, flo):
    def emergency(days_ago, *steps):
        began = utc_now() - timedelta(days_ago)
        call = flo("alert", at=began)
        for seconds, input in steps:
            flo(input, at=began + timedelta(seconds=seconds), name="=Sam")
        store.transact(calls.close, call.id, "Sam", began + timedelta(hours=2))

    emergency(13, (10, "cannot"), (20, "talk_began"), (40, "going"), (600, "arrived"))
    emergency(12, (100, "going"), (200, "arrived"), (210, "going"), (1800, "arrived"))
    emergency(11, (30, "all_right"))
    emergency(10)
    period = f"?until={utc_now() - timedelta(8):%Y-%m-%d}"
    page = operator.get(f"/calls{period}")
    assert text(page, "answer") == (
        "First answer Answered 2 of 4 Median 1 min 10 s Slowest 1 min 40 s Within 1 min 33.3%"
        " Within 3 min 66.7% Never answered 1 Still waiting 0 Withdrawn first 1"
    )
    assert "Slowest 30 min 0 s Within 20 min 33.3% Within 45 min 66.7%" in text(page, "arrival")
    table = [row[6:] for row in csv.reader(operator.get(f"/calls.csv{period}").text.splitlines())]
    assert table[1:] == [
        ["", "", "", "", "closed"],
        ["", "", "", "", "withdrawn"],
        ["100", "'=Sam", "1800", "'=Sam", "attended"],
        ["40", "'=Sam", "600", "'=Sam", "attended"],
    ]
    assert "answered in 40 s; attended in 10 min 0 s" in operator.get("/residents/6").text


def test_neither_a_late_withdrawal_nor_further_cries_flatter_the_times(operator, store, flo):
    late = [(3000, "all_right")]
    cries = [(30, "going"), (900, "alert"), (930, "going"), (1800, "arrived")]
    for days_ago, steps in (12, late), (11, cries):
        call = flo("alert", at=(began := utc_now() - timedelta(days_ago)))
        for seconds, input in steps:
            flo(input, at=began + timedelta(seconds=seconds), name="Sam")
        store.transact(calls.close, call.id, "Sam", began + timedelta(hours=2))
    page = operator.get(f"/calls?until={utc_now() - timedelta(8):%Y-%m-%d}")
    assert "20 min 0.0% Within 45 min 50.0% Within 60 min 100.0%" in text(page, "arrival")


@pytest.mark.parametrize("period", ["since=soon", "until=0001-01-01", "since=2999-01-01"])
def test_a_period_that_is_not_one_is_refused(operator, period):
    assert operator.get(f"/calls?{period}").status_code == 400
