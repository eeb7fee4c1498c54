"""Who may read the API, what they never get, and how they are refused."""

import threading
from datetime import timedelta
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from sqlalchemy.exc import OperationalError

from companion_tools.api import app
from companion_tools.errors import UserError
from companion_tools.gateway import records
from companion_tools.store import actions, clock, conversations
from companion_tools.store.columns import utc_now
from host_tests.api.poller import Poller, client_of, record
from host_tests.care.homes import at, happens, live, move_in
from host_tests.cli.command import companion

ADDRESSES = [f"/api/v1/{name}" for name in app.LISTS]


def status(store, token, address="/api/v1/residents"):
    client = TestClient(app.create(store))
    return client.get(address, headers={"Authorization": f"Bearer {token}"}).status_code


def test_a_token_works_until_it_is_revoked_and_only_its_hash_is_kept(store, capsys):
    token = companion("token add 'Care records'").split()[-1]
    assert companion("token list").endswith(f"Care records no {utc_now().date()} never")
    assert [status(store, token, address) for address in ADDRESSES] == [200] * 4
    assert not companion("token list").endswith("never")
    files = Path(store.engine.url.database).parent.glob("companion.db*")
    assert not any(token.encode() in file.read_bytes() for file in files)
    assert token not in str(capsys.readouterr())
    with pytest.raises(UserError, match="already called"):
        companion("token add 'Care records'")
    companion("token revoke 'Care records'")
    assert [status(store, token, address) for address in ADDRESSES] == [401] * 4
    with pytest.raises(UserError, match="no token is called"):
        companion("token revoke 'Care records'")


def test_a_restore_brings_back_no_revoked_token(store, tmp_path):
    revoked, kept = (companion(f"token add {name}").split()[-1] for name in ("old", "kept"))
    companion(f"backup {tmp_path}/monday.db")
    companion("token revoke old")
    for _ in range(2):
        assert "old stays revoked" in companion(f"restore {tmp_path}/monday.db --overwrite")
        assert (status(store, revoked), status(store, kept)) == (401, 200)


def test_the_log_has_each_list_that_a_token_read_once_a_day(store):
    client = client_of(store, own_words=True)
    for day in 0, 0, 0, 1:
        with at(utc_now().replace(hour=12) + timedelta(day)):
            client.get("/api/v1/answers")
            client.get("/api/v1/units")
    with store.read() as db:
        assert [(one.operator, one.what) for one in actions.listed(db, 10)] == 2 * [
            ("token records", "read the units through the API"),
            ("token records", "read the answers, with own words, through the API"),
        ]


def test_no_words_notes_or_secrets_leave_but_own_words_for_a_token_made_for_them(store):
    with store.write() as db:
        live(db, "Ada", "a1")
        happens(db, "a1", utc_now(), "answer", detail="a message's body")
        conversations.save_turn(db, "a1-1", "story", heard="I tripped on the rug")
        for kind in "choice", "number":
            record(db, kind, turn_id="a1-1", kind=kind, wording="a message's body")
        record(db, "story", "Answered", kind="words")
    for own_words in False, True:
        client = client_of(store, str(own_words), own_words)
        text = "".join(client.get(one).raise_for_status().text for one in ADDRESSES)
        private = "slept well", "gardens", "has a cat", "sister", "s3cret", "hello", "body", "hash"
        assert [words for words in private if words in text] == []
        assert ('"kind":"words"' in text, "on the rug" in text) == (True, own_words)


def test_an_answer_comes_again_when_its_words_are_stored_late_or_forgotten(store):
    poller = Poller(client_of(store, own_words=True).get, "answers")
    with store.write() as db:
        move_in(db)
        conversations.begin(db, "c", "a1", "tap")
        record(db, "story", "Answered", kind="words")
    assert [one["words"] for one in poller.poll()] == [None]
    store.transact(conversations.save_turn, "c", "story", heard="I tripped")
    assert [one["words"] for one in poller.poll()] == ["I tripped"]
    store.transact(records.erase_turns, 1, "a1", clock.now() + 1)
    assert [one["words"] for one in poller.poll()] == [None]


def test_a_bad_request_is_told_its_cause_and_nothing_may_be_cached(client):
    others = client.get("/api/v1/residents").json()["cursor"]
    for method, address, code, cause in [
        ("GET", "answers", 200, "items"),
        ("GET", "openapi.json", 200, "/api/v1/answers"),
        ("GET", "answers?limit=1001", 422, "from 1 to 1000"),
        ("GET", "answers?limit=ten", 422, "from 1 to 1000"),
        ("GET", f"answers?cursor={others}", 422, "that this list gave"),
        ("GET", f"answers?cursor=answers.00000000.{'9' * 19}", 422, "that this list gave"),
        ("GET", "units?cursor=units.%00", 422, "that this list gave"),
        ("GET", "answers?since=monday", 422, "no parameter 'since'"),
        ("GET", "answers/", 404, "openapi.json"),
        ("GET", "docs", 404, "openapi.json"),
        ("DELETE", "answers", 405, "read-only"),
    ]:
        response = client.request(method, f"/api/v1/{address}")
        assert (response.status_code, cause in response.text) == (code, True), address
        assert response.headers["cache-control"] == "no-store"
    for header in b"", b"Bearer", b"Basic abc", b"Bearer \xff\xfe":
        response = client.get("/api/v1/answers?limit=0", headers={"Authorization": header})
        assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")


def test_a_token_that_asks_too_often_waits_and_holds_up_no_other(store, monkeypatch):
    monkeypatch.setattr(app, "REQUESTS_A_MINUTE", 3)
    client, other, ticks = client_of(store), client_of(store, "other").headers, 15
    with clock.using(clock.Clock(ticks=lambda: ticks)):
        answers = [client.get("/api/v1/units") for _ in range(4)]
        assert [one.status_code for one in answers] == [200, 200, 200, 429]
        assert client.get("/api/v1/units", headers=other).status_code == 200
        ticks += int(answers[-1].headers["retry-after"])
        assert (ticks, client.get("/api/v1/units").status_code) == (60, 200)


@pytest.mark.parametrize("hangs", [False, True])
def test_a_database_that_fails_or_hangs_is_named(store, monkeypatch, hangs):
    answered = threading.Event()

    def read():
        answered.wait(None if hangs else 0)
        raise OperationalError("", None, OSError())

    with client_of(store) as client:
        monkeypatch.setattr(store, "read", read)
        monkeypatch.setattr(app, "WAIT_S", 0.05 if hangs else 10)
        response = client.get("/api/v1/answers")
        answered.set()
    assert (response.status_code, "database" in response.json()["detail"]) == (503, True)
