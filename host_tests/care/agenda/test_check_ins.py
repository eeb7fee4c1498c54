from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, time, timedelta
from threading import Barrier

import pytest

from companion_tools.care.agenda import delivery, scheduling
from companion_tools.errors import UserError
from companion_tools.store import agenda as rows
from companion_tools.store import residents
from companion_tools.store.database import open_store
from host_tests.care.homes import check_in, claim, move_in

MINUTE = timedelta(minutes=1)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


MONDAY, NINE = utc("2026-01-05"), utc("2026-01-05 09:00")


def outcomes(db):
    return [one.state for one in reversed(rows.occasions(db, MONDAY))]


@pytest.fixture
def db(store):
    with store.write() as db:
        yield db


@pytest.fixture
def schedule(db):
    return check_in(db, move_in(db), time(9), MONDAY)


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
    now = expected[0] - 90 * MINUTE
    check_in(db, move_in(db, time_zone=zone), time.fromisoformat(at), now)
    for due in expected:
        assert claim(db, ["a1"], due - MINUTE) == []
        assert [c.entry.due_at for c in claim(db, ["a1"], due)] == [due]
        assert claim(db, ["a1"], due + 60 * MINUTE) == []


def test_of_gateways_that_look_at_once_or_restart_only_one_gets_it(any_store, any_url):
    with any_store.write() as db:
        check_in(db, move_in(db), time(9), MONDAY)
    together = Barrier(3)

    def start_and_claim(wait):
        store = open_store(any_url)
        wait()
        with store.write() as db:
            claimed = claim(db, ["a1"], NINE)
        store.close()
        return [(one.unit_id, one.entry.plan) for one in claimed]

    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(start_and_claim, [together.wait] * 3))[-2:] == [
            [],
            [("a1", "morning")],
        ]
    assert start_and_claim(lambda: None) == []


def test_a_unit_that_was_busy_or_offline_gets_it_a_little_late(db, schedule):
    assert claim(db, ["another"], NINE) == []
    [claimed] = claim(db, ["a1"], NINE + MINUTE)
    delivery.record(db, claimed.entry.id, "refused", NINE + MINUTE)
    later = claimed.entry._replace(try_at=claimed.entry.try_at + 19 * MINUTE)
    assert claim(db, ["a1"], NINE + 20 * MINUTE) == [claimed._replace(entry=later)]
    delivery.record(db, claimed.entry.id, "answered", NINE)
    delivery.record(db, claimed.entry.id, "unanswered", NINE)
    assert outcomes(db) == ["answered"]


def test_days_without_a_gateway_are_recorded_as_missed_and_not_caught_up(db, schedule):
    assert claim(db, ["a1"], utc("2026-01-07 15:00")) == []
    assert outcomes(db) == ["missed"] * 3


def test_a_try_whose_gateway_died_is_offered_again_after_a_minute(db, schedule):
    claim(db, ["a1"], NINE)
    assert [len(claim(db, ["a1"], NINE + wait * MINUTE)) for wait in (0.9, 1)] == [0, 1]


def test_only_the_chosen_days_have_one(db):
    check_in(db, move_in(db), time(9), MONDAY, days=[1, 5])
    claim(db, [], MONDAY + timedelta(days=9))
    assert [f"{c.due_at:%a %d}" for c in rows.occasions(db, MONDAY)] == [
        "Tue 13",
        "Sat 10",
        "Tue 06",
    ]


def test_quiet_hours_hold_for_new_old_and_late_check_ins(db, schedule):
    ada = schedule.resident_id
    residents.change(db, ada, quiet_from=time(9, 10), quiet_until=time(11))
    assert claim(db, ["a1"], NINE + 15 * MINUTE) == []
    residents.change(db, ada, quiet_from=time(21), quiet_until=time(10))
    assert claim(db, ["a1"], NINE + timedelta(days=1)) == []
    assert outcomes(db) == ["missed", "quiet"]
    with pytest.raises(UserError, match=r"23:00 is in Ada's quiet hours \(21:00-10:00\)"):
        scheduling.add_check_in(db, ada, "morning", time(23))


def test_a_schedule_follows_its_resident_to_another_time_zone(db, schedule):
    ada = residents.change(db, schedule.resident_id, time_zone="Asia/Tokyo")
    assert rows.next_at(db, schedule).astimezone(ada.zone).time() == time(9)


def test_a_removed_schedule_does_not_speak_once_more(db, schedule):
    claim(db, [], NINE)
    scheduling.remove(db, schedule)
    assert claim(db, ["a1"], NINE) == []
