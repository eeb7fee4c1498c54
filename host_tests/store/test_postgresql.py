"""PostgreSQL as schemes really have it: shared, pooled, in an old encoding, stopped or frozen."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import select, text
from sqlalchemy.exc import OperationalError

from companion_tools.errors import UserError
from companion_tools.store import conversations, engines, postgresql, residents, units
from companion_tools.store.database import Store, open_store
from companion_tools.store.journal import is_outage
from companion_tools.store.models import Resident, TurnRow
from host_tests.databases import PASSWORD, new_database

pytestmark = [pytest.mark.postgres, pytest.mark.slow]


@pytest.fixture
def shared(postgres_url):
    with closing(open_store(postgres_url)) as store:
        for unit in "ab":
            store.transact(units.enrol, unit)
        yield store


def test_the_loser_of_a_deadlock_is_tried_again_without_an_error(shared):
    both_hold_one, tries = threading.Barrier(2), []

    def cross(db, first, second):
        tries.append(first)
        db.execute(text("SET LOCAL deadlock_timeout = '20ms'"))
        units.lock(db, [first])
        if tries.count(first) == 1:
            both_hold_one.wait()
        units.get(db, second).version = first

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda order: shared.transact(cross, *order), ["ab", "ba"]))
    with shared.read() as db:
        assert [unit.version for unit in units.listed(db)] == ["b", "a"]
    assert len(tries) > 2


def test_a_lock_that_is_never_released_is_an_outage(shared, monkeypatch):
    monkeypatch.setattr(engines, "WAIT_S", 1)
    other = Store(engines.create(shared.engine.url))
    with closing(other), shared.write() as db:
        units.lock(db, ["a"])
        with pytest.raises(OperationalError, match="lock timeout") as failure:
            other.transact(units.lock, ["a"])
    assert is_outage(failure.value)


def test_a_statement_that_never_ends_is_cancelled(shared, monkeypatch):
    monkeypatch.setattr(postgresql, "STATEMENT_S", 0.2)
    with pytest.raises(OperationalError, match="statement timeout"), shared.read() as db:
        db.execute(text("SELECT pg_sleep(600)"))


def test_a_database_in_sql_ascii_keeps_every_letter(postgres_server):
    words = "Zoë’s “Żubrówka” 🌹"
    with closing(open_store(new_database(postgres_server, "SQL_ASCII"))) as store:
        with store.write() as db:
            residents.add(db, name=words, time_zone="UTC")
            units.enrol(db, "a")
            conversations.begin(db, "c", "a", "tap")
            conversations.save_turn(db, "c", "t", heard=words, prompt=[words])
        with store.read() as db:
            turn = db.get(TurnRow, "t")
            assert [residents.find(db, words).name, turn.heard, *turn.prompt] == [words] * 3


def test_a_database_in_latin1_is_refused_by_name(postgres_server):
    with pytest.raises(UserError, match=r"encoding is LATIN1.*createdb"):
        open_store(new_database(postgres_server, "LATIN1"))


@pytest.mark.servers
def test_no_write_is_lost_behind_pgbouncer_in_transaction_mode(pgbouncer_url):
    with closing(open_store(pgbouncer_url)) as one, closing(open_store(pgbouncer_url)) as other:
        with ThreadPoolExecutor(4) as pool:
            stores = [one, other] * 40
            list(
                pool.map(
                    lambda store: store.transact(residents.add, name="Ada", time_zone="UTC"), stores
                )
            )
        with one.read() as db:
            assert len(db.scalars(select(Resident)).all()) == 80
            assert db.scalar(text("SHOW statement_timeout")) == "20s"
    with engines.whole(engines.address(pgbouncer_url)) as next_client:
        assert next_client.scalar(text("SHOW statement_timeout")) == "0"


@pytest.mark.servers
def test_a_wrong_password_with_an_at_sign_is_not_shown(pgbouncer_url):
    with pytest.raises(UserError, match="authentication failed") as refusal:
        open_store(pgbouncer_url.replace(PASSWORD, f"{PASSWORD}s"))
    assert "tail" not in str(refusal.value)


@pytest.mark.servers
async def test_a_frozen_database_is_known_at_once_and_holds_no_thread_for_good(
    own_postgres, monkeypatch
):
    with closing(open_store(own_postgres.url)) as store:
        assert await store.answers(60)
        with pytest.raises(OperationalError, match="silent") as failure, store.write() as db:
            residents.add(db, name="Ada", time_zone="UTC")
            own_postgres.freeze()
            with monkeypatch.context() as patch:
                patch.setattr(postgresql, "SILENCE_S", 0.2)
                residents.listed(db)
        assert is_outage(failure.value)

        threads = set(threading.enumerate())
        assert not any(await asyncio.gather(*(store.answers(0.05) for _ in range(50))))
        assert not await store.answers(0.05)
        assert set(threading.enumerate()) <= threads
        own_postgres.thaw()
        while not await store.answers(60):  # the probe that was waiting may have given up
            pass
        assert await store.ask(residents.listed) == []

        own_postgres.stop()
        assert not await store.answers(60)
        with pytest.raises(UserError, match=r"cannot open the database.*start PostgreSQL"):
            open_store(own_postgres.url)
