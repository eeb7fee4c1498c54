"""Column types and statements that behave alike in SQLite and PostgreSQL."""

import json
from datetime import UTC, datetime
from typing import Any, TypeVar

from sqlalchemy import JSON, DateTime, Dialect, Text, TypeDecorator
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import DeclarativeBase, Session

from companion_tools.store import clock

Model = TypeVar("Model", bound=DeclarativeBase)


def instant(unix_time: float) -> datetime:
    return datetime.fromtimestamp(unix_time, UTC)


def utc_now() -> datetime:
    return instant(clock.now())


def storable(text: str) -> str:
    """Return text without NUL, which PostgreSQL refuses, or half a surrogate pair."""
    return text.replace("\0", "").encode(errors="replace").decode()


class Words(TypeDecorator[str]):
    """Text that is made `storable` as it is written."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else storable(value)


class Document(TypeDecorator[Any]):
    """JSON, stored without the halves of surrogate pairs, which no page could show."""

    impl = JSON(none_as_null=True)
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        if isinstance(value, dict | list):
            return json.loads(storable(json.dumps(value, ensure_ascii=False)))
        return value


class Instant(TypeDecorator[datetime]):
    """An aware time, kept as UTC because SQLite would drop its zone."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def conflict_insert(db: Session, model: type[DeclarativeBase]) -> postgresql.Insert | sqlite.Insert:
    """Return an INSERT that takes an ON CONFLICT clause."""
    if db.get_bind().dialect.name == "postgresql":
        return postgresql.insert(model)
    return sqlite.insert(model)


def insert_once(db: Session, model: type[DeclarativeBase], **values: object) -> bool:
    """Insert a row unless its key is taken. Of several gateways that try, one gets True."""
    statement = conflict_insert(db, model).values(values).on_conflict_do_nothing()
    return db.execute(statement.returning(*model.__table__.primary_key)).first() is not None


def upsert(db: Session, model: type[DeclarativeBase], key: dict[str, Any], **values: Any) -> None:
    """Insert a row with these values, or give them to the row that has this key."""
    statement = conflict_insert(db, model).values(key | values)
    db.execute(statement.on_conflict_do_update(index_elements=list(key), set_=values))


def added(db: Session, row: Model) -> Model:
    """Insert a row, and return it with its id."""
    db.add(row)
    db.flush()
    return row


def numbered(db: Session, model: type[Model], number: int) -> Model | None:
    """Return the row with an id that somebody typed, which may be too large for its column."""
    return db.get(model, number) if 0 < number < 1 << 31 else None
