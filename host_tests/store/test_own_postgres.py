"""The tests of outages are worth nothing unless the outage is real."""

from concurrent.futures import ThreadPoolExecutor, wait

import psycopg
import pytest

pytestmark = [pytest.mark.postgres, pytest.mark.servers]


def test_a_stopped_database_refuses_and_comes_back_with_its_rows(own_postgres):
    with psycopg.connect(own_postgres.url) as db:
        db.execute("CREATE TABLE kept AS SELECT 7")
    own_postgres.stop()
    with pytest.raises(psycopg.OperationalError):
        psycopg.connect(own_postgres.url)
    own_postgres.start()
    with psycopg.connect(own_postgres.url) as db:
        assert db.execute("SELECT * FROM kept").fetchall() == [(7,)]


def test_a_frozen_database_answers_nobody_until_it_is_thawed(own_postgres):
    with psycopg.connect(own_postgres.url) as db, ThreadPoolExecutor() as pool:
        own_postgres.freeze()
        calls = [
            pool.submit(db.execute, "SELECT 1"),
            pool.submit(psycopg.connect, own_postgres.url),
        ]
        answered = wait(calls, timeout=1).done
        own_postgres.thaw()
        assert not answered
        assert calls[0].result().fetchall() == [(1,)]
        calls[1].result().close()
    own_postgres.freeze()  # the fixture must clean up after a test that ends like this
