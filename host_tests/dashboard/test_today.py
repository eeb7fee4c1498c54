import re
from datetime import time, timedelta

import pytest

from companion_tools.care import check_ins, scheduling
from companion_tools.store import help_requests, plans, residents, schedules
from companion_tools.store.columns import utc_now
from host_tests.care.homes import answer
from host_tests.dashboard.test_pages import text

pytestmark = pytest.mark.slow


def test_today_has_every_resident_with_the_worst_first(operator, store):
    with store.write() as db:
        residents.add(db, name="Gus")
        answer(db, 1, utc_now(), turn="t1", tell_after=1)
        answer(db, 6, utc_now() - timedelta(days=1), unit="f6")
    page = operator.get("/")
    names = re.findall(r'href="/residents/\d+">(\w+)', page.text)
    assert names == ["Edie", "Ada", "Bert", "Gus", "Cyril", "Dot", "Flo"]
    today = text(page, "today")
    assert re.search("Ada Worrying answer.*Poorly.* No, badly. My hip kept me up. Online", today)
    assert "Poorly" not in today.partition("Bert")[2] and "drops" not in page.text


def test_the_fleets_charts_keep_their_address(operator):
    assert "Wrong-state drops" in operator.get("/?days=7").text


@pytest.mark.parametrize("plan", ["reminder", "reminiscing"])
def test_an_answered_check_in_does_not_clear_another_that_was_not(operator, store, plan):
    now = utc_now()
    with store.write() as db:
        scheduling.plan(db, plan)
        for name, outcome, ago in (plan, "unanswered", 3), ("morning", "answered", 2):
            due = now - timedelta(minutes=ago)
            schedules.add(db, 6, name, due.time(), now=due - timedelta(minutes=1), tries=1)
            [claimed] = check_ins.claim_due(db, ["f6"], now)
            check_ins.record(db, claimed.id, outcome, "c", now)
    for path, section in ("/", "today"), ("/fleet", "attention"):
        assert re.search("Flo (No answer|Check-in unanswered)", text(operator.get(path), section))


def test_a_residents_page_keeps_what_was_dealt_with(operator, store):
    with store.write() as db:
        help_requests.close(db, "e5", 1)
    assert re.search("Asked for help.*Dealt with", text(operator.get("/residents/5"), "concerns"))


@pytest.mark.parametrize(
    ("question", "asked"),
    [
        ("tablets", " Have you taken your tablets?"),
        ("done", " Have you done that?"),
        ("nothing", ""),
    ],
)
def test_a_reminder_is_spoken_as_it_was_typed_and_is_nobody_elses(operator, store, question, asked):
    words = 'No: "the blue one" #2, it\'s {at} 10:30'
    fields = {"words": words, "question": question, "at": "10:30", "days": "monday"}
    assert operator.submit("/residents/2/add-reminder", **fields).status_code == 303
    with store.write() as db:
        [schedule] = schedules.listed(db, 2)
        plan = scheduling.plan(db, schedule.plan)
        assert (schedule.at, plan.steps[0].say) == (time(10, 30), f"{words}.{asked}")
        assert plan.is_about_welfare == bool(asked) == bool(plan.steps[0].record)
        assert schedule.plan not in [one.name for one in plans.listed(db)]
    theirs = {"plan": schedule.plan, "at": "11:00", "days": "monday"}
    assert operator.submit("/residents/3/add-schedule", **theirs).status_code == 400
