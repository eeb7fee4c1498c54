from datetime import timedelta

from companion_tools.care import reminders as delivering
from companion_tools.store import reminders, residents
from companion_tools.store.columns import utc_now

TEXT = "Tea & <b>cake</b> at four"


def send(operator, **fields):
    return operator.submit("/messages", "/messages", **{"to": "1", "text": TEXT} | fields)


def test_the_sender_sees_whether_each_resident_acknowledged(operator, store):
    assert send(operator, to="all").status_code == 303
    with store.write() as db:
        sent = reminders.listed(db)
        assert len(sent) == len(residents.listed(db))
        delivering.acknowledge(db, sent[0].id, utc_now())
    page = operator.get("/messages").text
    assert (page.count(">acknowledged<"), page.count(">waiting<")) == (1, len(sent) - 1)
    assert "<b>cake" not in page


def test_a_refused_message_keeps_what_was_typed(operator):
    page = send(operator, on="2030-01-01")
    assert page.status_code == 400 and "as well as the day" in page.text and "cake" in page.text


def test_one_that_was_not_delivered_shows_on_the_fleet_page(operator, store):
    with store.write() as db:
        reminders.add(db, 1, "a", "reminder", "to ring Sue", utc_now() - timedelta(hours=1))
        delivering.keep_time(db, utc_now())
    assert "Reminder not delivered" in operator.get("/").text
