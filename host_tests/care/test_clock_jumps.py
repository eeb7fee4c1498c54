"""A gateway's clock is wrong, for a moment or for long, and is put right."""

from contextlib import ExitStack
from datetime import UTC, datetime, time, timedelta

import pytest
from sqlalchemy import select

from companion_tools.care import clock_jumps, outages
from companion_tools.care.agenda import delivery, items, scheduling, spoken_messages
from companion_tools.care.help import calls
from companion_tools.care.notifications import fault_alerts
from companion_tools.care.records import retention
from companion_tools.store import agenda as rows
from companion_tools.store import clock, contacts, residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Occurrence, TimeCheck, TurnRow
from host_tests.care.homes import claim, move_in, posted, talk
from host_tests.released.files import companion

EIGHT = datetime(2026, 1, 5, 8, tzinfo=UTC)
SECOND, MINUTE, HOUR, DAY = (timedelta(seconds=count) for count in (1, 60, 3600, 86400))
EACH_DAY = [f"{what} {day}" for day in (5, 6, 7, 8) for what in ("check-in", "reminder")]


class Machine:
    """Ada's gateway, in made-up time. She has a check-in at 09:00 and a reminder at 10:00."""

    def __init__(self, store, stack):
        self.store, self._stack, self._tidied_at = store, stack, None
        self.true, self.wrong_by, self.said = EIGHT, timedelta(0), []
        self.paused = timedelta(0)  # as a virtual machine can be, without any of its clocks knowing
        self.restart()
        with store.write() as db:
            self.ada = move_in(db)
            scheduling.add_check_in(db, self.ada, "morning", time(9))
            ten = EIGHT + 2 * HOUR
            items.add_own(db, self.ada, "daily", "reminder", "tablets", ten, range(7))
            talk(db, "a1", "Hello", EIGHT - 29.5 * DAY)
        self.run(5 * SECOND)

    def time(self):
        return (self.true + self.wrong_by).timestamp()

    def ticks(self):
        return (self.true - EIGHT - self.paused).total_seconds()

    def restart(self):
        self._stack.enter_context(clock.using(clock.Clock(self.time, self.ticks)))
        self.clock_guard = clock_jumps.ClockJumpGuard()

    def run(self, length, step=4 * SECOND):
        end = self.true + length
        while self.true < end:
            with self.store.write() as db:
                db.info["noted"] = db.get(
                    TimeCheck, 1
                )  # kept, so that the session reads it only once
                agreed = self._work(db, utc_now())
                tidy = clock_jumps.may_delete(db, utc_now())
            minute = utc_now().replace(second=0, microsecond=0)
            is_due = self.true.minute < 10 and self.true.hour % 12 == 8
            if tidy and is_due and minute != self._tidied_at:  # once a minute, as in a gateway
                self._tidied_at = minute
                retention.expire(self.store, utc_now(), retention.periods())
            self.true = min(self.true + step, end)
            if agreed and step > MINUTE:  # it has been noting the time all through a long step
                self.store.transact(outages.note, utc_now())

    def run_until(self, end):
        """In steps that meet every hour."""
        self.run(HOUR - (self.true - EIGHT) % HOUR, 20 * MINUTE)
        self.run(end - self.true, HOUR)

    def _work(self, db, now):
        self.clock_guard.note(db, now)
        if agreed := clock_jumps.is_agreed(db, now):
            units.record_presence(db, "a1", "link", "1.0", now)
            while claimed := claim(db, ["a1"], now):
                delivery.record(db, claimed[0].entry.id, "answered", now)
                self.said.append(
                    f"{'check-in' if claimed[0].entry.plan else 'reminder'} {self.true.day}"
                )
        return agreed

    def turns(self):
        with self.store.read() as db:
            return len(db.scalars(select(TurnRow)).all())

    def history(self):
        with self.store.read() as db:
            assert calls.still_open(db) == []
            found = rows.occasions(db, EIGHT - 500 * DAY)
        return [(one.due_at.date(), one.state) for one in reversed(found)]


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def machine(store, stack):
    return Machine(store, stack)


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


def test_what_was_said_days_early_is_not_repeated_and_no_other_day_is_lost(any_store, stack):
    machine = Machine(any_store, stack)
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
    assert not machine.clock_guard.failing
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
        assert db.get(Occurrence, 1).state == "answered"


@pytest.mark.parametrize(
    ("saved", "restored", "counted"),
    [
        (0, 130, "1 check-in and 1 reminder "),
        (0, 28 * 60, "2 check-ins and 2 reminders"),
        (120, 130, "0 check-ins and 1 reminder "),
    ],
)
def test_what_fell_due_since_a_backup_is_neither_repeated_nor_reported(
    any_store, any_url, stack, monkeypatch, tmp_path, saved, restored, counted
):
    machine = Machine(any_store, stack)
    monkeypatch.setenv("COMPANION_DATABASE_URL", any_url)
    any_store.transact(contacts.add, None, "Office", "json://office")
    machine.run(saved * MINUTE, HOUR)
    companion("backup", tmp_path / "backup.db")
    assert "fell due" not in companion("restore", tmp_path / "backup.db", "--overwrite")
    machine.run((restored - saved) * MINUTE, HOUR)
    assert counted in companion("restore", tmp_path / "backup.db", "--overwrite")
    machine.restart()
    machine.run(2 * MINUTE, 10 * SECOND)
    any_store.transact(fault_alerts.report_outage, utc_now())
    machine.run_until(EIGHT + 2 * DAY + 3 * HOUR)
    assert (machine.said, any_store.transact(posted)) == (EACH_DAY[:6], [])
    assert {outcome for _, outcome in machine.history()} <= {"answered", "unknown"}


def test_a_clock_that_is_put_back_three_hours_repeats_no_reminder(machine):
    machine.run_until(EIGHT + 3 * HOUR)
    machine.wrong_by = -3 * HOUR
    machine.run(3 * MINUTE, 10 * SECOND)
    machine.run_until(EIGHT + 1.5 * DAY)
    assert machine.said == EACH_DAY[:4]


def test_a_message_that_the_wrong_clock_passed_over_is_still_given(machine):
    machine.store.transact(
        lambda db: spoken_messages.send(db, residents.listed(db), "Tea", at="12:00")
    )
    for machine.wrong_by in 3 * DAY, timedelta(0):
        machine.run(3 * MINUTE, 10 * SECOND)
    machine.run_until(EIGHT + 5 * HOUR)
    assert machine.said == [*EACH_DAY[:2], "reminder 5"]


def test_a_unit_that_dies_under_a_wrong_clock_is_not_last_seen_in_the_future(store):
    with store.write() as db, pytest.MonkeyPatch.context() as patch:
        patch.setattr(clock, "JUMP_LASTS_S", 0)
        move_in(db)
        clock_guard = clock_jumps.ClockJumpGuard()
        units.record_presence(db, "a1", "link", "1.0", EIGHT + 3 * DAY)
        for now in EIGHT + 3 * DAY, EIGHT, EIGHT:
            clock_guard.note(db, now)
        assert units.get(db, "a1").seen_at == EIGHT


def test_a_gateway_with_a_wrong_clock_never_overrules_one_that_is_at_work(machine):
    other = clock_jumps.ClockJumpGuard()
    for _ in range(40):
        machine.run(5 * SECOND, 5 * SECOND)
        with machine.store.write() as db:
            other.note(db, ahead := machine.true + 400 * DAY)
            assert not (clock_jumps.is_agreed(db, ahead) or clock_jumps.may_delete(db, ahead))
            assert clock_jumps.is_agreed(db, machine.true)
    assert other.failing and not machine.clock_guard.failing

    machine.true += MINUTE  # without the database
    with machine.store.write() as db:
        other.note(db, machine.true + 400 * DAY)
        assert clock_jumps.is_agreed(db, machine.true)
