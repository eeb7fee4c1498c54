"""Silence and worrying answers reach a person, and an outage reaches staff once."""

from datetime import UTC, datetime, time, timedelta

import pytest

from companion_tools.care.agenda import check_in_plans, delivery, items
from companion_tools.care.help import calls
from companion_tools.care.notifications import daily_notes, fault_alerts
from companion_tools.store import contacts, plans, residents, units
from companion_tools.store.models import Message, Occurrence
from host_tests.care.homes import answer, at_work, check_in, claim, minutes, move_in, posted
from host_tests.released.files import FIRST

NINE = datetime(2026, 1, 5, 9, tzinfo=UTC)
MINUTE, DAY = timedelta(minutes=1), timedelta(days=1)


@pytest.fixture
def db(store):
    with store.write() as db:
        yield db


def expect_at_nine(db, name="Ada", unit="a1", plan="morning", **options):
    resident = move_in(db, name, unit)
    check_in(db, resident, time(9), NINE - MINUTE, plan, **options)
    at_work(db, NINE - 2 * MINUTE, 1)
    return resident


def morning(db, *outcomes, online=("a1",)):
    """An hour of a gateway's work. Returns the minutes past nine at which the unit spoke."""
    spoke, outcomes = [], iter(outcomes)
    for now in minutes(NINE, 59):
        for claimed in claim(db, online, now):
            spoke.append(now.minute)
            delivery.record(db, claimed.entry.id, next(outcomes, "unanswered"), now)
    return spoke


def events(db):
    return [event for call in calls.still_open(db) for event in call.events]


def raised(db):
    return [(event.row, event.happened_at.minute, event.detail) for event in events(db)]


@pytest.mark.parametrize(("tries", "spoke"), [(3, [0, 10, 20]), (1, [0])])
def test_silence_is_tried_again_ten_minutes_apart_and_then_becomes_a_concern(db, tries, spoke):
    expect_at_nine(db, tries=tries)
    assert morning(db) == spoke
    assert raised(db) == [("silence", spoke[-1], "has not answered the 09:00 check-in")]


@pytest.mark.parametrize("outcome", ["answered", "declined", "delivered"])
def test_a_sign_of_life_ends_the_tries(db, outcome):
    expect_at_nine(db)
    assert (morning(db, "unanswered", outcome), raised(db)) == ([0, 10], [])


def test_a_unit_that_cannot_ask_is_a_concern_too_and_is_not_called_unanswered(db):
    expect_at_nine(db)
    morning(db, online=())
    [(_, minute, detail)] = raised(db)
    assert minute == 30 and detail.startswith("could not be asked")


def test_a_plan_that_is_not_about_welfare_is_tried_once_and_tells_nobody(db):
    expect_at_nine(db, plan="reminiscing")
    assert (morning(db), raised(db)) == ([0], [])


@pytest.mark.parametrize(("name", "topic"), [("morning", "mood"), ("reminder", "tablets")])
def test_a_released_plan_under_any_name_is_about_welfare_and_records(db, name, topic):
    plans.save(db, "a copy", (FIRST / f"{name}.yaml").read_text())
    expect_at_nine(db, plan="a copy")
    assert morning(db) == [0, 10, 20]
    assert topic in [s.record.topic for s in check_in_plans.plan(db, "a copy").steps if s.record]


def test_a_provider_that_is_down_is_an_outage_and_no_flats_concern(db):
    expect_at_nine(db)
    for now in minutes(NINE, 40):
        for claimed in claim(db, ["a1"], now):
            delivery.record(db, claimed.entry.id, "failed", now)
    failed = db.get(Occurrence, claimed.entry.id)
    assert (failed.state, failed.untold, raised(db)) == ("missed", True, [])


def test_a_write_that_is_repeated_does_not_end_the_next_try(db):
    expect_at_nine(db, tries=2)
    for now in minutes(NINE, 11):
        for claimed in claim(db, ["a1"], now):
            delivery.record(db, claimed.entry.id, "unanswered", NINE, times_spoken=0)
    assert (db.get(Occurrence, claimed.entry.id).state, raised(db)) == ("asked", [])


def test_nobody_is_told_of_somebody_who_is_away_or_has_no_unit_yet(db):
    ada = residents.get(db, expect_at_nine(db))
    ada.away_until = NINE.date()
    expect_at_nine(db, "Bea", "b2")
    units.assign(db, "b2", None)
    assert (morning(db), raised(db)) == ([], [])
    assert len(claim(db, ["a1"], NINE + DAY)) == 1


def test_a_crowd_that_waits_for_its_turn_misses_nothing(db):
    fleet = [f"u{number}" for number in range(45)]
    for unit in fleet:
        expect_at_nine(db, unit, unit, tries=1)
    for now in minutes(NINE, 44):
        [claimed] = claim(db, fleet, now, most=1)
        delivery.record(db, claimed.entry.id, "answered", now)
    assert raised(db) == []


def test_an_answer_tells_staff_at_once_or_after_so_many_days_running(db):
    ada = move_in(db)
    for day in (0, 1, 3, 4, 5, 6):
        for _ in range(2):  # a write may be repeated
            answer(db, ada, NINE + day * DAY, "So-so", tell_after=3)
    answer(db, ada, NINE + 7 * DAY, tell_after=1)
    assert [(event.happened_at.day, event.detail) for event in events(db)] == [
        (10, 'answered So-so 3 days running when asked "How are you?"'),
        (12, 'answered Poorly when asked "How are you?"'),
    ]


def scheme(db, names=("Ada", "Bea", "Cyril", "Dot")):
    contacts.add(db, None, "Office", "json://office")
    for name in names:
        resident = expect_at_nine(db, name, name)
        contacts.add(db, resident, "Tom", "json://family", alerts=True)
        units.record_presence(db, name, "link", "1.0", NINE - MINUTE)
    return names


def run_jobs(db, start, count, online=()):
    for now in minutes(start, count):
        for unit in online:
            units.record_presence(db, unit, "link", "1.0", now)
        claim(db, [], now)
        fault_alerts.report_outage(db, now)
        fault_alerts.report_units(db, now)


@pytest.mark.slow
def test_a_gateway_that_was_down_for_a_day_sends_staff_one_message_and_families_none(any_store):
    with any_store.write() as db:
        names = scheme(db)
        for ada in range(1, 5):
            items.add_own(db, ada, f"own{ada}", "reminder", "to take your pills", NINE, range(7))
        run_jobs(db, NINE + DAY + 120 * MINUTE, 1)
        run_jobs(db, NINE + DAY + 122 * MINUTE, 70, online=names)
        assert (posted(db), raised(db)) == ([("Office", "Companion has had an outage")], [])
        assert "Ada, Bea, Cyril, Dot" in db.query(Message).one().body


@pytest.mark.slow
def test_a_gateway_that_no_unit_can_reach_alarms_no_family(db):
    scheme(db)
    run_jobs(db, NINE, 200)
    first, second = db.query(Message).order_by(Message.posted_at)
    assert (first.name, second.name) == ("Office", "Office")
    assert "for 15 minutes" in first.body and "Ada, Bea" in first.body


def test_a_short_outage_uses_up_no_try(db):
    expect_at_nine(db, tries=1)
    claim(db, [], NINE + 12 * MINUTE)
    assert len(claim(db, ["a1"], NINE + 13 * MINUTE)) == 1


def test_the_daily_note_goes_once_to_whoever_wants_it(db):
    ada = expect_at_nine(db)
    contacts.add(db, ada, "Tom", "json://tom", daily_note=True)
    contacts.add(db, ada, "Eve", "json://eve", alerts=True)
    [claimed] = claim(db, ["a1"], NINE)
    daily_notes.post_due(db, NINE)
    delivery.record(db, claimed.entry.id, "answered", NINE + 32 * MINUTE)
    for _ in range(3):
        daily_notes.post_due(db, NINE + 33 * MINUTE)
    assert posted(db) == [("Tom", "Ada answered at 9:32")]
