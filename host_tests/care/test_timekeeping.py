"""A gateway's clock is wrong, for a moment or for long, and is put right."""

from datetime import UTC, datetime, time, timedelta

import pytest
from sqlalchemy import select

from companion_tools.care import alerts, check_ins, outages, retention, timekeeping
from companion_tools.care import reminders as delivering
from companion_tools.store import clock, help_requests, homes, reminders, schedules, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import CheckIn, TurnRow
from host_tests.care.homes import move_in, talk
from host_tests.released.files import companion

EIGHT = datetime(2026, 1, 5, 8, tzinfo=UTC)
SECOND, MINUTE, HOUR, DAY = (timedelta(seconds=count) for count in (1, 60, 3600, 86400))
EACH_DAY = [f"{what} {day}" for day in (5, 6, 7, 8) for what in ("check-in", "reminder")]


class Machine:
    """Ada's gateway, in made-up time. She has a check-in at 09:00 and a reminder at 10:00."""

    CLOCK_BOOTTIME = 7

    def __init__(self, store, monkeypatch):
        self.store, self._monkeypatch = store, monkeypatch
        self.true, self.wrong_by, self.said = EIGHT, timedelta(0), []
        self.paused = timedelta(0)  # as a virtual machine can be, without any of its clocks knowing
        monkeypatch.setattr(clock, "time", self)
        self.restart()
        with store.write() as db:
            self.ada = move_in(db)
            schedules.add(db, self.ada, "morning", time(9))
            reminders.add(db, self.ada, "daily", "reminder", "tablets", EIGHT + 2 * HOUR, range(7))
            talk(db, "a1", "Hello", EIGHT - 29.5 * DAY)
        self.run(5 * SECOND)

    def time(self):
        return (self.true + self.wrong_by).timestamp()

    def clock_gettime(self, _boot_time):
        return (self.true - EIGHT - self.paused).total_seconds()

    def restart(self):
        self._monkeypatch.setattr(clock, "_clock", clock.Clock())
        self.timekeeper = timekeeping.Timekeeper()

    def run(self, length, step=4 * SECOND):
        end = self.true + length
        while self.true < end:
            with self.store.write() as db:
                self._work(db, utc_now())
                agreed = timekeeping.is_agreed(db, utc_now())
                tidy = timekeeping.may_delete(db, utc_now())
            if tidy and self.true.minute < 10 and self.true.hour % 12 == 8:
                retention.expire(self.store, utc_now(), retention.periods())
            self.true = min(self.true + step, end)
            if agreed and step > MINUTE:  # it has been noting the time all through a long step
                self.store.transact(outages.note, utc_now())

    def run_until(self, end):
        """In steps that meet every hour."""
        self.run(HOUR - (self.true - EIGHT) % HOUR, 20 * MINUTE)
        self.run(end - self.true, HOUR)

    def _work(self, db, now):
        self.timekeeper.note(db, now)
        if timekeeping.is_agreed(db, now):
            units.record_presence(db, "a1", "link", "1.0", now)
            for due in check_ins.claim_due(db, ["a1"], now):
                check_ins.record(db, due.id, "answered", "c", now)
                self.said.append(f"check-in {self.true.day}")
            home = homes.of_resident(db, "a1", self.ada)
            for due in delivering.claim_due(db, {self.ada: home}, now).values():
                delivering.acknowledge(db, due.id, now)
                self.said.append(f"reminder {self.true.day}")

    def turns(self):
        with self.store.read() as db:
            return len(db.scalars(select(TurnRow)).all())

    def history(self):
        with self.store.read() as db:
            assert help_requests.still_open(db) == []
            found = schedules.check_ins(db, EIGHT - 500 * DAY)
        return [(one.due_at.date(), one.outcome) for one in reversed(found)]


@pytest.fixture
def machine(store, monkeypatch):
    return Machine(store, monkeypatch)


@pytest.mark.parametrize("days", [3, 400, -3, -2000])
@pytest.mark.parametrize("from_its_start", [False, True])
def test_a_clock_that_is_wrong_for_8_s_changes_nothing(machine, days, from_its_start):
    machine.wrong_by = days * DAY
    if from_its_start:
        machine.restart()
    machine.run(8 * SECOND)
    assert from_its_start or utc_now() == machine.true
    machine.wrong_by = timedelta(0)
    machine.run(MINUTE)
    assert (utc_now(), machine.turns()) == (machine.true, 1)
    machine.run_until(EIGHT + 3 * HOUR)
    assert machine.said == EACH_DAY[:2]
    assert machine.history() == [(EIGHT.date(), "answered")]


@pytest.mark.parametrize("days", [3, 400, -3])
def test_a_clock_that_stays_wrong_deletes_nothing_and_skips_no_day_afterwards(machine, days):
    machine.wrong_by = days * DAY
    machine.run(3 * MINUTE, 10 * SECOND)
    assert utc_now() == machine.true + days * DAY
    machine.wrong_by = timedelta(0)
    machine.run(3 * MINUTE, 10 * SECOND)
    assert machine.turns() == 1
    machine.run_until(EIGHT + 3.5 * DAY)
    assert machine.said == EACH_DAY
    assert machine.history()[-4:] == [((EIGHT + day * DAY).date(), "answered") for day in range(4)]
    assert machine.turns() == 0


def test_what_was_said_days_early_is_not_repeated_and_no_other_day_is_lost(any_store, monkeypatch):
    machine = Machine(any_store, monkeypatch)
    machine.wrong_by = 2 * DAY
    machine.run(2 * MINUTE, 10 * SECOND)
    machine.run_until(EIGHT + 3 * HOUR)
    machine.wrong_by = timedelta(0)
    machine.restart()
    machine.run(2 * MINUTE, 10 * SECOND)
    machine.run_until(EIGHT + 3.5 * DAY)
    assert machine.said == EACH_DAY[:4] + EACH_DAY[6:]


@pytest.mark.parametrize("minutes", [50, 110])
@pytest.mark.parametrize("from_its_start", [False, True])
def test_a_clock_that_is_45_minutes_ahead_for_8_s_loses_nothing(machine, minutes, from_its_start):
    machine.run(minutes * MINUTE, 10 * MINUTE)
    machine.wrong_by = 45 * MINUTE
    if from_its_start:
        machine.restart()
    machine.run(8 * SECOND)
    machine.wrong_by = timedelta(0)
    machine.run(MINUTE)
    assert not machine.timekeeper.failing
    machine.run_until(EIGHT + 3 * HOUR)
    assert machine.said == EACH_DAY[:2]


@pytest.mark.parametrize("paused", [timedelta(0), 13 * HOUR])
def test_the_mornings_reminder_is_not_spoken_after_13_hours_asleep(machine, paused):
    machine.run(2 * HOUR - 20 * SECOND, HOUR)
    machine.true, machine.paused = machine.true + 13 * HOUR, paused
    assert paused or utc_now() == machine.true
    machine.run(2 * MINUTE)
    assert (machine.said, utc_now()) == (EACH_DAY[:1], machine.true)


@pytest.mark.parametrize("slow_by", [20 * HOUR, 3 * DAY])
@pytest.mark.parametrize("minutes", [70, 130])
def test_a_start_with_a_slow_clock_repeats_nothing(machine, slow_by, minutes):
    machine.run(minutes * MINUTE, 10 * MINUTE)
    machine.wrong_by = -slow_by
    machine.restart()
    machine.run(2 * MINUTE, 10 * SECOND)
    machine.wrong_by = timedelta(0)
    machine.run(2 * MINUTE, 10 * SECOND)
    machine.run_until(EIGHT + DAY + 3 * HOUR)
    assert machine.said == EACH_DAY[:4]
    with machine.store.read() as db:
        assert db.get(CheckIn, 1).outcome == "answered"


@pytest.mark.parametrize(
    ("saved", "restored", "counted"),
    [
        (0, 130, "1 check-in and 1 reminder "),
        (0, 28 * 60, "2 check-ins and 2 reminders"),
        (120, 130, "0 check-ins and 1 reminder "),
    ],
)
def test_what_fell_due_since_a_backup_is_neither_repeated_nor_reported(
    any_store, any_url, monkeypatch, tmp_path, saved, restored, counted
):
    machine, told = Machine(any_store, monkeypatch), []
    monkeypatch.setenv("COMPANION_DATABASE_URL", any_url)
    monkeypatch.setattr(alerts, "tell_of", lambda *message: told.append(message))
    machine.run(saved * MINUTE, HOUR)
    companion("backup", tmp_path / "backup.db")
    assert "fell due" not in companion("restore", tmp_path / "backup.db", "--overwrite")
    machine.run((restored - saved) * MINUTE, HOUR)
    assert counted in companion("restore", tmp_path / "backup.db", "--overwrite")
    machine.restart()
    machine.run(2 * MINUTE, 10 * SECOND)
    delivering.report(any_store, utc_now())
    alerts.report_outage(any_store, utc_now())
    machine.run_until(EIGHT + 2 * DAY + 3 * HOUR)
    assert (machine.said, told) == (EACH_DAY[:6], [])
    assert {outcome for _, outcome in machine.history()} <= {"answered", "unknown"}


def test_a_clock_that_is_put_back_three_hours_repeats_no_reminder(machine):
    machine.run_until(EIGHT + 3 * HOUR)
    machine.wrong_by = -3 * HOUR
    machine.run(3 * MINUTE, 10 * SECOND)
    machine.run_until(EIGHT + 1.5 * DAY)
    assert machine.said == EACH_DAY[:4]


def test_a_message_that_the_wrong_clock_passed_over_is_still_given(machine):
    machine.store.transact(reminders.add, machine.ada, "once", "message", "Tea", EIGHT + 4 * HOUR)
    for machine.wrong_by in 3 * DAY, timedelta(0):
        machine.run(3 * MINUTE, 10 * SECOND)
    machine.run_until(EIGHT + 5 * HOUR)
    assert machine.said == [*EACH_DAY[:2], "reminder 5"]


def test_a_unit_that_dies_under_a_wrong_clock_is_not_last_seen_in_the_future(store):
    with store.write() as db, pytest.MonkeyPatch.context() as patch:
        patch.setattr(clock, "DOUBT_S", 0)
        move_in(db)
        timekeeper = timekeeping.Timekeeper()
        units.record_presence(db, "a1", "link", "1.0", EIGHT + 3 * DAY)
        for now in EIGHT + 3 * DAY, EIGHT, EIGHT:
            timekeeper.note(db, now)
        assert units.get(db, "a1").seen_at == EIGHT


def test_a_gateway_with_a_wrong_clock_never_overrules_one_that_is_at_work(machine):
    other = timekeeping.Timekeeper()
    for _ in range(40):
        machine.run(5 * SECOND, 5 * SECOND)
        with machine.store.write() as db:
            other.note(db, ahead := machine.true + 400 * DAY)
            assert not (timekeeping.is_agreed(db, ahead) or timekeeping.may_delete(db, ahead))
            assert timekeeping.is_agreed(db, machine.true)
    assert other.failing and not machine.timekeeper.failing

    machine.true += MINUTE  # without the database
    with machine.store.write() as db:
        other.note(db, machine.true + 400 * DAY)
        assert timekeeping.is_agreed(db, machine.true)
