from datetime import timedelta

from companion_tools.care.agenda import delivery, items
from companion_tools.store import agenda, residents
from companion_tools.store.columns import utc_now
from host_tests.care.homes import claim, happens

TEXT = "Tea & <b>cake</b> at four"


def send(operator, **fields):
    usual = {"to": "1", "text": TEXT, "confirmed": "yes"}
    return operator.submit("/messages", "/messages", **usual | fields)


def test_the_sender_sees_whether_each_resident_acknowledged(operator, store):
    assert send(operator, to="all").status_code == 303
    with store.write() as db:
        sent = agenda.reminders(db)
        assert len(sent) == len(residents.listed(db))
        delivery.record(db, sent[0].id, "answered", utc_now())
    assert "1 of 6 have acknowledged it" in operator.get("/messages").text
    page = operator.get(f"/messages?broadcast={sent[0].item.broadcast}").text
    assert (page.count(">acknowledged<"), page.count(">waiting<")) == (1, len(sent) - 1)
    assert "<b>cake" not in page


def test_a_refused_message_keeps_what_was_typed(operator):
    page = send(operator, on="2030-01-01")
    assert page.status_code == 400 and "as well as the day" in page.text and "cake" in page.text


def test_one_that_was_not_delivered_shows_on_the_fleet_page(operator, store):
    with store.write() as db:
        items.add_own(db, 1, "a", "reminder", "to ring Sue", utc_now() - timedelta(hours=1))
        claim(db, [], utc_now())
    assert "Reminder not delivered" in operator.get("/").text
    with store.read() as db:
        [lost] = agenda.reminders(db)
    assert operator.submit("/messages/cancel", id=lost.id).status_code == 303
    assert "Reminder not delivered" not in operator.get("/").text
    for gone in lost.id, "x":
        assert operator.submit("/messages/cancel", id=gone).status_code == 400


def test_only_a_message_to_her_alone_breaks_into_her_call(operator, store):
    for to in "5", "all":
        send(operator, to=to, text=f"I am on my way to {to}")
    with store.read() as db:
        policies = {one.item.text: one.item.in_call for one in agenda.reminders(db, 5)}
    assert policies == {"I am on my way to 5": "sound", "I am on my way to all": "wait"}


def test_the_sender_is_told_that_a_dose_will_be_held_back(operator, store):
    with store.write() as db:
        happens(db, "a1", utc_now(), "overdose")
    sent = send(operator, text="Take your tablets")
    assert "Ada will not hear it" in operator.get(sent.headers["location"]).text


def test_the_page_shows_a_page_of_messages_and_links_to_the_rest(operator, monkeypatch):
    monkeypatch.setattr(agenda, "PAGE", 4)
    for resident in range(1, 7):
        send(operator, to=resident)
    first, second = (operator.get(f"/messages?page={page}").text for page in (1, 2))
    assert (first.count(">waiting<"), second.count(">waiting<")) == (4, 2)
    assert 'href="?page=2"' in first and 'href="?page=3"' not in second
    assert operator.get("/messages?page=0").status_code == 400
