"""Connections to PostgreSQL that wait for nothing without end, and that PgBouncer can share."""

import time
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from sqlalchemy import URL, Connection, Engine, create_engine, event

T = TypeVar("T")

STATEMENT_S = 20
SILENCE_S = 25  # a server that is running has cancelled its statement by then
ABANDONED_S = 60  # a gateway that hangs in a transaction must not keep its locks from the others


def engine(address: URL, wait_s: int, patient: bool) -> Engine:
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

    def connect(_dialect: object, _record: object, args: list[Any], named: Any) -> _Impatient:
        return _Impatient.connect(*args, **named)

    def limit(connection: Connection) -> None:
        """PgBouncer refuses these as options of a connection, and would pass a plain SET on."""
        connection.exec_driver_sql(
            f"SET LOCAL statement_timeout = '{STATEMENT_S}s';"
            f"SET LOCAL lock_timeout = '{wait_s}s';"
            f"SET LOCAL idle_in_transaction_session_timeout = '{ABANDONED_S}s'"
        )

    if not patient:
        event.listen(made, "do_connect", connect)
        event.listen(made, "begin", limit)
    return made


class _Impatient(psycopg.Connection[Any]):
    """A frozen server enforces no time-out, and its kernel keeps TCP's from running out."""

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
