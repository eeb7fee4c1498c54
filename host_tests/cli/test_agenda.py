from datetime import UTC, datetime, time, timedelta
from itertools import islice

import pytest

from companion_tools.care.agenda import delivery, descriptions, items, scheduling
from companion_tools.errors import UserError
from companion_tools.store import agenda
from host_tests.care.homes import at, claim, happens, move_in
from host_tests.cli.command import companion

MONDAY = datetime(2027, 1, 4, tzinfo=UTC)
TOMORROW = "next be spoken on Tuesday 05 January"


def monday(hour, minute=0):
    return MONDAY + timedelta(hours=hour, minutes=minute)


@pytest.fixture(autouse=True)
def ada(store):
    """It is 07:00 on Monday, and her quiet hours end at 08:00."""
    with at(monday(7)):
        with store.write() as db:
            move_in(db, quiet_from=time(21), quiet_until=time(8))
        yield


def add_tablets(store, hour):
    with store.write() as db:
        added = scheduling.add_reminder(db, 1, "Take your tablets", "tablets", time(hour))
        return descriptions.outlook(db, added)


def spoken(store, moment):
    """Return what her unit is given then. She answers it."""
    with at(moment), store.write() as db:
        claims = claim(db, ["a1"], moment)
        for one in claims:
            delivery.record(db, one.entry.id, "answered", moment, one.entry.times_spoken)
    return [one.entry.plan or one.entry.text for one in claims]


def days(store, count=4):
    with store.read() as db:
        coming = agenda.days_from(agenda.schedule(db, 1), MONDAY.date())
        return [f"{day:%d %b}" for day in islice(coming, count)]


@pytest.mark.parametrize("way", ["edit", "remove, then retype", "retype, then remove"])
def test_a_dose_that_is_moved_to_later_after_it_was_taken_waits_for_tomorrow(store, way):
    assert "today, Monday 04 January at 09:00" in add_tablets(store, 9)
    assert spoken(store, monday(9))
    with at(monday(10)):
        if way == "edit":
            said = companion("schedule edit 1 --at 11:00")
        elif way == "remove, then retype":
            said = companion("schedule remove 1") + add_tablets(store, 11)
        else:
            add_tablets(store, 11)
            said = companion("schedule remove 1")
        assert "not be spoken again today" in said and f"{TOMORROW} at 11:00" in said
        number = 1 if way == "edit" else 2
        assert TOMORROW in companion(f"schedule edit {number} --except none")
    assert not spoken(store, monday(11))
    assert spoken(store, monday(24 + 11))


def test_the_evenings_dose_is_still_given_when_the_mornings_is_removed(store):
    for hour in 9, 18:
        add_tablets(store, hour)
    spoken(store, monday(9))
    with at(monday(10)):
        assert companion("schedule remove 1") == "Removed Ada's “Take your tablets” at 09:00."
    assert spoken(store, monday(18))


def test_a_dose_that_is_moved_to_a_time_that_has_passed_says_that_there_is_none_today(store):
    add_tablets(store, 18)
    with at(monday(10)):
        said = companion("schedule edit 1 --at 9am")
    assert f"It will not be spoken today. It will {TOMORROW} at 09:00" in said


def test_new_words_keep_a_dose_that_waits_for_its_unit(store):
    add_tablets(store, 9)
    with at(monday(9, 1)):
        with store.write() as db:
            claim(db, [], monday(9, 1))
        said = companion("schedule edit 1 --at 09:00 --words 'Take your pills'")
    assert "Today's is still under way" in said
    assert spoken(store, monday(9, 2)) == ["Take your pills"]


def test_the_next_time_is_after_she_is_back():
    companion("resident away Ada wednesday")
    assert "next be spoken on Thursday 07 January" in companion("schedule add Ada morning 9am")


def test_a_schedule_ends_on_its_last_day(store):
    companion("schedule add Ada morning 9am --until 2027-01-05")
    assert "daily, until 05 Jan 2027" in companion("schedule list")
    assert [bool(spoken(store, monday(9 + 24 * day))) for day in range(3)] == [True, True, False]
    assert companion("schedule list") == "Nothing is scheduled."


def test_exceptions_add_up_until_they_are_cleared(store):
    said = companion("schedule add Ada morning 9am --except today --except 2027-01-06")
    assert f"It will not be spoken today. It will {TOMORROW}" in said
    assert "except 04 Jan 2027 and 06 Jan 2027 and 07 Jan" in companion(
        "schedule edit 1 --except thursday"
    )
    assert days(store, 2) == ["05 Jan", "08 Jan"]
    assert "next be spoken today" in companion("schedule edit 1 --except none")


def test_every_two_weeks_counts_from_the_first_day(store):
    companion("schedule add Ada morning 9am --every '2 weeks' --from 2027-01-13")
    assert "Wed, every 2 weeks, from 13 Jan 2027" in companion("schedule list")
    assert days(store) == ["13 Jan", "27 Jan", "10 Feb", "24 Feb"]
    companion("schedule edit 1 --days thu,fri")
    assert days(store) == ["14 Jan", "15 Jan", "28 Jan", "29 Jan"]


def test_monthly_on_the_31st_falls_on_the_last_day_of_a_shorter_month(store):
    said = companion("schedule add Ada morning 9am --every month --from 2027-01-31")
    assert "every month on day 31 or its last" in said and "Sunday 31 January at 09:00" in said
    assert days(store) == ["31 Jan", "28 Feb", "31 Mar", "30 Apr"]
    companion("schedule edit 1 --every week --from today")
    assert days(store, 2) == ["04 Jan", "11 Jan"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "nothing to change"),
        ("--every '0 weeks'", "every 1 to 52 weeks"),
        ("--every '13 months'", "every 1 to 12 months"),
        ("--every often", "not weeks or months"),
        ("--every month --days mon", "leave out --days"),
        ("--from 9999-12-31", "check the year"),
        ("--from 2027-02-01 --until 2027-01-10", "before its first"),
        ("--until 2027-01-01", "has passed"),
        ("--until today --except today", "never be spoken"),
        ("--except 3/4", "not a date"),
        ("--words Hello", "in its plan"),
        ("--tries 0", "from 1 to 6"),
        ("--at 11pm", "quiet hours"),
    ],
)
def test_a_bad_edit_is_named_and_changes_nothing(options, cause):
    companion("schedule add Ada morning 9am")
    with pytest.raises(UserError, match=cause):
        companion(f"schedule edit 1 {options}")
    assert companion("schedule list").endswith("1 Ada morning 09:00 daily 3")


@pytest.mark.parametrize("listing", ["schedule list", "reminder list"])
def test_a_long_list_is_paged(monkeypatch, listing):
    for hour in 10, 11, 12:
        companion(f"schedule add Ada morning {hour}:00")
        companion(f"say Ada Tea --at {hour}:00")
    monkeypatch.setattr(agenda, "PAGE", 2)
    first, second, third = (companion(f"{listing} --page {page}") for page in (1, 2, 3))
    assert (first.count("Ada"), second.count("Ada")) == (2, 1)
    assert "--page 2" in first and "--page" not in second
    assert third == "There is nothing on page 3."


def test_a_snoozed_reminder_is_spoken_later(store):
    with store.write() as db:
        items.add_own(db, 1, "turn", "reminder", "to ring Sue", monday(9))
    assert "today, Monday 04 January at 09:20" in companion("reminder snooze 1 20")
    with pytest.raises(UserError, match="from 1 to 240 minutes"):
        companion("reminder snooze 1 99999999999999999999")
    assert not spoken(store, monday(9))
    assert spoken(store, monday(9, 20)) == ["to ring Sue"]


@pytest.mark.parametrize(
    ("trouble", "rest", "promise", "sounds"),
    [
        (None, "Ada Hello", "quiet hours end, today, Monday 04 January at 08:00", False),
        (None, "Ada 'Take your tablets'", "even in their quiet hours", True),
        ("alert", "Ada 'I am on my way'", "even in their quiet hours", True),
        ("alert", "--all 'Bingo is off'", "and any quiet hours are over", False),
        ("alert", "Ada 'Take your tablets'", "will not hear it", False),
        ("overdose", "Ada 'Take your tablets'", "will not hear it", False),
    ],
)
def test_say_tells_what_will_really_happen(store, trouble, rest, promise, sounds):
    if trouble:
        with store.write() as db:
            happens(db, "a1", monday(7), trouble)
    assert promise in companion(f"say {rest}")
    assert bool(spoken(store, monday(7))) == sounds


def test_held_doses_are_shown_with_the_resident_and_with_a_new_dose(store):
    with store.write() as db:
        happens(db, "a1", monday(7), "overdose")
    assert "No dose is invited since a possible overdose" in companion("resident show Ada")
    assert "no dose is invited" in add_tablets(store, 9)
