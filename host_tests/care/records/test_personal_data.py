import json
from datetime import timedelta

import pytest
from sqlalchemy import func, select, update

from companion_tools.care.notifications import fault_alerts
from companion_tools.care.records import personal_data, retention
from companion_tools.errors import UserError
from companion_tools.store import (
    answers,
    contacts,
    conversations,
    memories,
    residents,
    spool,
    units,
)
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Assignment, Attempt, Base, Message, Occurrence
from host_tests.care.homes import answer, live, move_in, talk

DAY = timedelta(days=1)


def rows(db):
    tables = Base.metadata.tables
    return {name: db.scalar(select(func.count()).select_from(tables[name])) for name in tables}


def test_an_export_has_all_of_one_residents_data_and_nobody_elses(store):
    with store.write() as db:
        ada, _ = live(db, "Ada", "a1"), live(db, "Bertha", "b2")
        db.add(Assignment(unit_id="b2", resident_id=ada, until=utc_now()))
        db.execute(update(Message).values(holder="s3cret"))
        hashes = db.scalars(select(Attempt.token_hash)).all()
        data = personal_data.export(db, ada)
    theirs = [table.name for table in Base.metadata.tables.values() if "resident_id" in table.c]
    assert [name for name in theirs if not data.get(name)] == []
    text = json.dumps(data, default=personal_data.iso)
    assert all(
        words in text for words in ("Ada gardens", "Ada has a cat", "Ada slept well", "Feed Ada")
    )
    assert data["help_requests"][0]["messages"][0]["name"] == "Ada's son"
    assert "Ada says hello" in text and "to ring Ada's sister" in text
    assert [one for one in ("Bertha", "s3cret", *hashes) if one in text] == []


def test_erasing_a_resident_leaves_only_their_unit(any_store):
    with any_store.write() as db:
        live(db, "Bertha", "b2")
        before = rows(db)
        ada = live(db, "Ada", "a1")
    personal_data.erase(any_store, ada)
    with any_store.write() as db:
        conversations.save_turn(db, "a1-1", "late", heard="still talking")
        assert rows(db) == before | {"units": 2, "assignments": 1, "removals": 1}
        assert db.scalar(select(Assignment.resident_id)) is None
        assert units.get(db, "a1").resident is None


def test_an_erased_residents_words_are_gone_from_the_files_of_a_running_gateway(store, tmp_path):
    def on_disk():
        return b"".join(path.read_bytes() for path in tmp_path.glob("companion.db*"))

    with store.write() as db:
        resident = live(db, "Wilhelmina", "a1")
    assert b"Wilhelmina slept well" in on_disk()
    personal_data.erase(store, resident)
    assert b"Wilhelmina" not in on_disk()


@pytest.mark.parametrize("sent", [True, False])
def test_erasing_takes_a_resident_out_of_a_message_about_an_outage(store, sent):
    with store.write() as db:
        ann, _ = live(db, "Ann", "a1"), live(db, "Ann Lee", "b2")
        residents.change(db, ann, flat="12B")
        contacts.add(db, None, "Desk", "json://localhost")
        db.execute(update(Occurrence).values(state="missed", untold=True))
        fault_alerts.report_outage(db, utc_now())
        message = db.scalars(select(Message).where(Message.topic.startswith("outage/"))).one()
        message.done = sent
    assert message.body.endswith(": Ann (12B), Ann Lee.")
    personal_data.erase(store, ann)
    with store.read() as db:
        left = db.get(Message, message.key).body
    assert left == ("" if sent else message.body.replace("Ann (12B)", "(erased)"))


def test_erasing_reaches_the_spool_of_a_gateway_that_stopped_in_an_outage(store):
    with store.write() as db:
        ada, bertha = live(db, "Ada", "a1"), live(db, "Bertha", "b2")
    others = [
        ("turn", {"conversation_id": "b2-1", "heard": "Bertha again"}),
        ("settings", {"resident_id": bertha, "volume": 3}),
    ]
    hers = [
        ("turn", {"conversation_id": "a1-1", "heard": "In a stored conversation"}),
        ("conversation", {"conversation_id": "new", "resident_id": ada}),
        ("turn", {"conversation_id": "new", "heard": "In one that was never stored"}),
        ("settings", {"resident_id": ada, "volume": 9}),
    ]
    folder = spool.folder_of(store)
    spool.save(
        folder, [spool.SpooledWrite(f"{n:020}", *write) for n, write in enumerate(hers + others)]
    )
    personal_data.erase(store, ada)
    assert [(entry.operation, entry.fields) for entry in spool.load(folder)] == others


def test_transcripts_and_traces_go_when_their_periods_end(any_store, monkeypatch):
    monkeypatch.setenv("COMPANION_TRACE_DAYS", "7")
    monkeypatch.setattr(retention, "BATCH", 2)
    now = utc_now()
    with any_store.write() as db:
        memories.add(db, move_in(db), "Has a cat")
        for days in (1, 8, 29, 31, 32):
            talk(db, "a1", "Hello", now - days * DAY, boot=days)
    retention.expire(any_store, now, retention.periods())
    with any_store.read() as db:
        left = rows(db)
    assert (left["turns"], left["trace_runs"], left["memories"]) == (3, 1, 1)


def test_a_choice_outlives_the_words_beside_it(store):
    then = utc_now() - 31 * DAY
    with store.write() as db:
        ada = move_in(db)
        talk(db, "a1", "I could not eat", then)
        answer(db, ada, then, turn="a1-1")
    for now, kept in [(then, "I could not eat"), (utc_now(), None)]:
        retention.expire(store, now, retention.periods())
        with store.read() as db:
            assert [(one.choice, one.words) for one in answers.since(db, then, 1)] == [
                ("Poorly", kept)
            ]


@pytest.mark.parametrize("days", ["0", "-1", "a month", "99999999999"])
def test_a_period_that_makes_no_sense_is_refused(days, monkeypatch):
    monkeypatch.setenv("COMPANION_TRANSCRIPT_DAYS", days)
    with pytest.raises(UserError, match="COMPANION_TRANSCRIPT_DAYS must be a number of days"):
        retention.periods()
