"""A poller that follows the cursor misses nothing."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import update

from companion_tools.care.help import calls
from companion_tools.care.records import leaving, personal_data
from companion_tools.store import residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.database import open_store
from companion_tools.store.models import Feed
from host_tests.api.poller import Poller, client_of, record
from host_tests.care.homes import happens, move_in
from host_tests.cli.command import companion


@pytest.fixture
def homes(any_store):
    with any_store.write() as db:
        move_in(db, "Ada", "a1")
        move_in(db, "Bea", "b2")
    return any_store


def steps(items):
    return [one["step"] for one in items]


def test_each_answer_comes_once_and_again_when_it_changes_however_old_it_is(homes, client):
    poller = Poller(client.get, "answers")
    assert poller.poll() == []
    for step in "abcde":
        homes.transact(record, step, "Unclear")
    homes.transact(record, "", "Incomplete", kind="score")
    assert (steps(poller.poll()), poller.poll()) == ([*"abcde", ""], [])
    homes.transact(record, "a", "Badly", points=3)
    homes.transact(record, "", "3", kind="score", number=3)
    homes.transact(record, "late", at=utc_now() - timedelta(days=9))
    news = [(one["step"], one["choice"], one["number"]) for one in poller.poll()]
    assert news == [("a", "Badly", None), ("", "3", 3), ("late", "Well", None)]
    assert len(poller.copy) == 7


def test_an_answer_that_takes_the_row_of_an_erased_one_is_another_answer(homes, client):
    poller = Poller(client.get, "answers")
    homes.transact(record, "sleep", resident=2, conversation_id="beas")
    [erased] = poller.poll()
    personal_data.erase(homes, 2)
    homes.transact(record, "sleep")
    [new] = poller.poll()
    assert new["id"] != erased["id"]
    assert Poller(client.get, "answers").poll() == [new]


def test_a_concern_comes_again_with_each_event_even_in_the_same_instant(homes, client):
    poller, now = Poller(client.get, "concerns"), utc_now()
    homes.transact(happens, "a1", now, dangers=["fall"])
    homes.transact(happens, "b2", now, "silence")
    assert [one["state"] for one in poller.poll()] == ["calling", "noted"]
    homes.transact(happens, "b2", now, "withheld")
    [hers] = poller.poll()
    assert [event["kind"] for event in hers["events"]] == ["silence", "withheld"]
    for act, state in (calls.close, "closed"), (calls.reopen, "calling"):
        homes.transact(act, 1, "Sam", now)
        [hers] = poller.poll()
        assert (hers["state"], hers["events"][-1]["by"]) == (state, "Sam")
    assert (hers["events"][0]["dangers"], poller.poll()) == (["fall"], [])


def test_a_resident_comes_again_when_changed_or_moved_out_and_never_once_erased(homes, client):
    poller = Poller(client.get, "residents")
    assert [one["name"] for one in poller.poll()] == ["Ada", "Bea"]
    homes.transact(residents.change, 1, flat="007")
    assert [one["flat"] for one in poller.poll()] == ["007"]
    homes.transact(lambda db: leaving.move_out(db, residents.get(db, 2)))
    assert [(one["id"], bool(one["moved_out_at"])) for one in poller.poll()] == [(2, True)]
    personal_data.erase(homes, 2)
    assert [one["name"] for one in Poller(client.get, "residents").poll()] == ["Ada"]


def test_units_are_paged_by_id_as_they_are_now(homes, client):
    homes.transact(units.enrol, "c3")
    homes.transact(units.revoke, "c3")
    homes.transact(units.record_presence, "b2", "link", "1.0.0", reported={"battery": 80})
    found = Poller(client.get, "units").poll()
    assert [(one["id"], one["online"], one["revoked"], one["battery"]) for one in found] == [
        ("a1", False, False, None),
        ("b2", True, False, 80),
        ("c3", False, True, None),
    ]


def test_after_a_restore_the_list_begins_again_and_says_so(
    homes, client, any_url, tmp_path, monkeypatch
):
    monkeypatch.setenv("COMPANION_DATABASE_URL", any_url)
    poller = Poller(client.get, "answers")
    homes.transact(record, "kept")
    poller.poll()
    companion(f"backup {tmp_path}/monday.db")
    homes.transact(record, "lost")
    poller.poll()
    companion(f"restore {tmp_path}/monday.db --overwrite")
    for step in "abc":
        homes.transact(record, step)
    Poller(client.get, "answers").poll()  # another system's, which takes the positions further
    assert (steps(poller.poll()), poller.restarts) == (["kept", *"abc"], 1)
    assert (poller.poll(), len(poller.copy)) == ([], 4)


def test_a_cursor_from_beyond_the_end_begins_again(homes, client):
    poller = Poller(client.get, "residents")
    poller.poll()
    homes.transact(lambda db: db.execute(update(Feed).values(last=1)))  # as an old copy has it
    assert (len(poller.poll()), poller.restarts) == (2, 1)


@pytest.mark.postgres
@pytest.mark.slow
def test_a_write_that_commits_out_of_turn_is_neither_missed_nor_waited_for(postgres_url):
    with closing(open_store(postgres_url)) as store, client_of(store) as client:
        store.transact(move_in)
        poller = Poller(client.get, "answers")
        store.transact(record, "changing", "Unclear")
        with store.write() as slow_gateway:
            record(slow_gateway, "first")
            record(slow_gateway, "changing", "Badly")
            store.transact(record, "second")
            assert steps(poller.poll()) == ["second"]
        assert steps(poller.poll()) == ["changing", "first"]


def test_pollers_that_race_with_writers_end_with_what_is_stored(homes, client):
    def write(name):
        for number in range(30):
            homes.transact(record, f"{name}{number % 10}", str(number))

    def follow(poller):
        while not all(one.done() for one in writers):
            poller.poll()
        poller.poll()
        return {one["step"]: one["choice"] for one in poller.copy.values()}

    stored = {f"{name}{number % 10}": str(number) for name in "ab" for number in range(30)}
    with ThreadPoolExecutor(4) as threads, pytest.MonkeyPatch.context() as patch:
        patch.setattr("companion_tools.api.app.REQUESTS_A_MINUTE", 1 << 30)
        writers = [threads.submit(write, name) for name in "ab"]
        pollers = [Poller(client.get, "answers", limit) for limit in (1, 7)]
        assert list(threads.map(follow, pollers)) == [stored, stored]
