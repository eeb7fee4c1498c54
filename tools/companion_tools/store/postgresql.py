"""Connections to PostgreSQL that time out on everything, and that PgBouncer can share."""

import time
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from sqlalchemy import URL, Connection, Engine, create_engine, event

T = TypeVar("T")

STATEMENT_S = 20
SILENCE_S = 25  # a server that is running has cancelled its statement by then
ABANDONED_S = 60  # a gateway that hangs in a transaction must not keep its locks from the others


def engine(address: URL, wait_s: int, untimed: bool) -> Engine:
    made = create_engine(
        address,
        hide_parameters=True,
        pool_pre_ping=True,
        pool_timeout=wait_s,
        connect_args={
            "connect_timeout": wait_s,
            "tcp_user_timeout": wait_s * 1000,
            "client_encoding": "utf8",
            "prepare_threshold": None,  # behind PgBouncer, each transaction has another session
        },
    )

    def connect(_dialect: object, _record: object, args: list[Any], named: Any) -> _TimedConnection:
        return _TimedConnection.connect(*args, **named)

    def limit(connection: Connection) -> None:
        """Set time-outs for one transaction, the only way that works through PgBouncer."""
        connection.exec_driver_sql(
            f"SET LOCAL statement_timeout = '{STATEMENT_S}s';"
            f"SET LOCAL lock_timeout = '{wait_s}s';"
            f"SET LOCAL idle_in_transaction_session_timeout = '{ABANDONED_S}s'"
        )

    if not untimed:
        event.listen(made, "do_connect", connect)
        event.listen(made, "begin", limit)
    return made


class _TimedConnection(psycopg.Connection[Any]):
    """A connection that gives up on a frozen server, whose kernel would keep TCP alive."""

    def wait(self, gen: PQGen[T], *args: Any, **named: Any) -> T:
        return super().wait(self._until_silent(gen), *args, **named)

    def _until_silent(self, exchange: PQGen[T]) -> PQGen[T]:
        heard_at = time.monotonic()
        try:
            awaited = next(exchange)
            while True:
                if ready := (yield awaited):
                    heard_at = time.monotonic()
                elif time.monotonic() - heard_at > SILENCE_S:
                    self.close()
                    raise psycopg.OperationalError(f"PostgreSQL was silent for {SILENCE_S} s")
                awaited = exchange.send(ready)
        except StopIteration as end:
            result: T = end.value
            return result
