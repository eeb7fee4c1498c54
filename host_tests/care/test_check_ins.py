from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, time, timedelta
from threading import Barrier

import pytest

from companion_tools.care import check_ins
from companion_tools.errors import UserError
from companion_tools.store import residents, schedules
from companion_tools.store.database import open_store
from host_tests.care.homes import move_in

MINUTE = timedelta(minutes=1)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


MONDAY, NINE = utc("2026-01-05"), utc("2026-01-05 09:00")


def outcomes(db):
    return [check_in.outcome for check_in in reversed(schedules.check_ins(db, MONDAY))]


@pytest.fixture
def db(store):
    with store.write() as db:
        yield db


@pytest.fixture
def schedule(db):
    return schedules.add(db, move_in(db), "morning", time(9), now=MONDAY)


@pytest.mark.parametrize(
    ("zone", "at", "expected"),
    [
        ("Europe/London", "09:00", ["03-28 09:00", "03-29 08:00"]),
        ("Europe/London", "09:00", ["10-24 08:00", "10-25 09:00"]),
        ("Europe/London", "01:30", ["03-28 01:30", "03-29 01:30", "03-30 00:30"]),  # no such time
        ("Europe/London", "01:30", ["10-24 00:30", "10-25 00:30", "10-26 01:30"]),  # comes twice
        ("America/Nuuk", "23:30", ["03-29 01:30", "03-30 00:30"]),  # skipped into the next day
        ("Pacific/Auckland", "09:00", ["04-03 20:00", "04-04 21:00"]),
    ],
)
def test_a_check_in_comes_once_a_day_on_the_residents_clock(db, zone, at, expected):
    expected = [utc(f"2026-{text}") for text in expected]
    now = expected[0] - 30 * MINUTE
    schedules.add(db, move_in(db, time_zone=zone), "morning", time.fromisoformat(at), now=now)
    for due in expected:
        assert check_ins.claim_due(db, ["a1"], due - MINUTE) == []
        assert [c.due_at for c in check_ins.claim_due(db, ["a1"], due)] == [due]
        assert check_ins.claim_due(db, ["a1"], due + 60 * MINUTE) == []


def test_of_gateways_that_look_at_once_or_restart_only_one_gets_it(any_store, any_url):
    with any_store.write() as db:
        schedules.add(db, move_in(db), "morning", time(9), now=MONDAY)
    together = Barrier(3)

    def start_and_claim(wait):
        store = open_store(any_url)
        wait()
        with store.write() as db:
            claimed = check_ins.claim_due(db, ["a1"], NINE)
        store.close()
        return [(check_in.unit_id, check_in.plan) for check_in in claimed]

    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(start_and_claim, [together.wait] * 3))[-2:] == [
            [],
            [("a1", "morning")],
        ]
    assert start_and_claim(lambda: None) == []


def test_a_unit_that_was_busy_or_offline_gets_it_a_little_late(db, schedule):
    assert check_ins.claim_due(db, ["another"], NINE) == []
    [claimed] = check_ins.claim_due(db, ["a1"], NINE + MINUTE)
    check_ins.release(db, claimed.id)
    assert check_ins.claim_due(db, ["a1"], NINE + 20 * MINUTE) == [claimed]
    check_ins.record(db, claimed.id, "answered", "c1", NINE)
    check_ins.record(db, claimed.id, "unanswered", "c1", NINE)
    assert outcomes(db) == ["answered"]


def test_days_without_a_gateway_are_recorded_as_missed_and_not_caught_up(db, schedule):
    assert check_ins.claim_due(db, ["a1"], utc("2026-01-07 15:00")) == []
    assert outcomes(db) == ["missed"] * 3


def test_a_check_in_whose_gateway_died_is_recorded_as_unanswered(db, schedule):
    check_ins.claim_due(db, ["a1"], NINE)
    check_ins.keep_time(db, NINE + 90 * MINUTE)
    assert outcomes(db) == ["unanswered"]


def test_only_the_chosen_days_have_one(db):
    schedules.add(db, move_in(db), "morning", time(9), [1, 5], now=MONDAY)
    check_ins.keep_time(db, MONDAY + timedelta(days=9))
    assert [f"{c.due_at:%a %d}" for c in schedules.check_ins(db, MONDAY)] == [
        "Tue 13",
        "Sat 10",
        "Tue 06",
    ]


def test_quiet_hours_hold_for_new_old_and_late_check_ins(db, schedule):
    ada = schedule.resident_id
    residents.change(db, ada, quiet_from=time(9, 10), quiet_until=time(11))
    assert check_ins.claim_due(db, ["a1"], NINE + 15 * MINUTE) == []
    residents.change(db, ada, quiet_from=time(21), quiet_until=time(10))
    assert check_ins.claim_due(db, ["a1"], NINE + timedelta(days=1)) == []
    assert outcomes(db) == ["missed", "quiet"]
    with pytest.raises(UserError, match=r"23:00 is in Ada's quiet hours \(21:00-10:00\)"):
        schedules.add(db, ada, "morning", time(23))


def test_a_schedule_follows_its_resident_to_another_time_zone(db, schedule):
    ada = residents.change(db, schedule.resident_id, time_zone="Asia/Tokyo")
    assert schedule.next_at.astimezone(ada.zone).time() == time(9)


def test_a_removed_schedule_does_not_speak_once_more(db, schedule):
    check_ins.keep_time(db, NINE)
    schedules.remove(db, schedule.id)
    assert check_ins.claim_due(db, ["a1"], NINE) == []
