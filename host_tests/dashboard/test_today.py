import re
from datetime import time, timedelta

import pytest

from companion_tools.care.agenda import check_in_plans, delivery, scheduling
from companion_tools.care.help import calls
from companion_tools.store import agenda, residents
from companion_tools.store.columns import utc_now
from host_tests.care.homes import answer, at, check_in, claim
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


def test_a_large_scheme_is_in_pages_that_each_count_everybody(operator, store, monkeypatch):
    def names(page):
        return re.findall(r'href="/residents/\d+">(\w+)', page.text)

    everybody = names(operator.get("/"))
    monkeypatch.setattr(agenda, "PAGE", 4)
    first, second = operator.get("/"), operator.get("/?page=2")
    assert (names(first), names(second)) == (everybody[:4], everybody[4:])
    assert 'href="?page=2"' in first.text and "of 6" in second.text


def test_an_answer_today_is_counted_on_every_page_and_shown_on_its_own(
    operator, store, monkeypatch
):
    def answered(page):
        return int(re.search(r"Have answered</dt><dd>(\d+)", page.text)[1])

    before, now = answered(operator.get("/")), utc_now()
    with store.write() as db:
        gus = residents.add(db, name="Gus")
        item = scheduling.add_check_in(db, gus.id, "morning", time(9))
        agenda.add_occurrence(db, item, now).state = "answered"
    monkeypatch.setattr(agenda, "PAGE", 4)
    pages = [operator.get(f"/?page={number}") for number in (1, 2, 3)]
    assert list(map(answered, pages)) == [before + 1] * 3
    assert any(re.search(r"Gus answered \d", text(page, "today")) for page in pages)


@pytest.mark.parametrize("plan", ["reminder", "reminiscing"])
def test_an_answered_check_in_does_not_clear_another_that_was_not(operator, store, plan):
    now = utc_now()
    with store.write() as db:
        check_in_plans.plan(db, plan)
        for name, outcome, ago in (plan, "unanswered", 3), ("morning", "answered", 2):
            due = now - timedelta(minutes=ago)
            check_in(db, 6, due.time(), due - timedelta(minutes=1), name, tries=1)
            [claimed] = claim(db, ["f6"], now)
            delivery.record(db, claimed.entry.id, outcome, now, conversation_id="c")
    for path, section in ("/", "today"), ("/fleet", "attention"):
        assert re.search("Flo (No answer|Check-in unanswered)", text(operator.get(path), section))


def test_a_residents_page_keeps_what_was_dealt_with(operator, store):
    with store.write() as db:
        calls.close(db, 1, "sam", utc_now())
    assert re.search("Asked for help.*Dealt with", text(operator.get("/residents/5"), "concerns"))


@pytest.mark.parametrize("question", ["tablets", "done", "nothing"])
def test_a_reminder_is_kept_as_it_was_typed_and_is_nobody_elses(operator, store, question):
    words = 'No: "the blue one" #2, it\'s {at} 10:30'
    fields = {"words": words, "question": question, "at": "10:30", "days": "monday"}
    with store.read() as db:
        plans = check_in_plans.plan_names(db)
    assert operator.submit("/residents/2/add-reminder", **fields).status_code == 303
    with store.read() as db:
        [item] = agenda.schedules(db, 2)
        assert (item.at, item.text, item.asks) == (time(10, 30), words, question)
        assert item.welfare == (question != "nothing")
        assert check_in_plans.plan_names(db) == plans
    for edit in "edit-schedule", "remove-schedule":
        assert operator.submit(f"/residents/3/{edit}", id=item.id, **fields).status_code == 400


def test_a_missed_reminder_is_shown_by_its_words(operator, store):
    due = utc_now() - timedelta(hours=2)
    with store.write() as db:
        with at(due - timedelta(minutes=1)):
            scheduling.add_reminder(db, 6, "Bingo is at three", "nothing", due.time())
        claim(db, [], utc_now())
    assert "Flo Reminder missed “Bingo is at three”" in text(operator.get("/"), "today")


def test_a_reminder_that_is_given_a_question_gets_its_tries(operator, store):
    fields = {"words": "Feed the cat", "at": "10:30", "days": "monday"}
    operator.submit("/residents/2/add-reminder", **fields, question="nothing")
    with store.read() as db:
        [item] = agenda.schedules(db, 2)
    operator.submit("/residents/2/edit-schedule", **fields, id=item.id, question="done")
    with store.read() as db:
        assert [(one.asks, one.tries) for one in agenda.schedules(db, 2)] == [("done", 3)]
    assert "Feed the cat" not in operator.get("/log").text


def test_residents_lists_everybody_with_their_unit(operator):
    page = operator.get("/residents")
    assert page.status_code == 200
    assert "Ada" in page.text and "<code>a1</code>" in page.text
