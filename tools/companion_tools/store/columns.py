"""Column types and statements that behave alike in SQLite and PostgreSQL."""

import functools
import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, TypeVar

from sqlalchemy import JSON, CursorResult, DateTime, Dialect, Executable, Table, Text, TypeDecorator
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import DeclarativeBase, Session
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from companion_tools.store import clock

Model = TypeVar("Model", bound=DeclarativeBase)

_INSERTS: dict[str, Callable[[Any], postgresql.Insert | sqlite.Insert]] = {
    "postgresql": postgresql.insert,
    "sqlite": sqlite.insert,
}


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


class AsText(FunctionElement[str]):
    """SQL for one line of text, which differs if any of its arguments does."""

    type, inherit_cache = Text(), True


@compiles(AsText)
def _as_text(element: AsText, compiler: SQLCompiler, **options: Any) -> str:
    form = "json_array({})" if compiler.dialect.name == "sqlite" else "json_build_array({})::text"
    return form.format(compiler.process(element.clauses, **options))


def table_of(model: type[DeclarativeBase]) -> Table:
    """Return a model's table. A statement on that is quicker, but updates no loaded row."""
    return model.metadata.tables[model.__tablename__]


def execute(db: Session, statement: Executable, /, **values: object) -> CursorResult[Any]:
    """Run a statement past the ORM, so it does not see changes that have not been flushed."""
    return db.connection().execute(statement, values)


def conflict_insert(db: Session, model: type[DeclarativeBase]) -> postgresql.Insert | sqlite.Insert:
    """Return an INSERT that takes an ON CONFLICT clause."""
    return _INSERTS[db.get_bind().dialect.name](model)


def insert_once(db: Session, model: type[DeclarativeBase], **values: object) -> bool:
    """Insert a row unless its key is taken. Of several gateways that try, one gets True."""
    statement = _inserting(db.get_bind().dialect.name, table_of(model))
    return db.execute(statement, values).first() is not None


def upsert(
    db: Session,
    model: type[DeclarativeBase],
    key: dict[str, Any],
    *,
    adding: bool = False,
    **values: Any,
) -> None:
    """Insert a row with these values, or give them to the row that has this key.

    With `adding`, they are added to those that it has.
    """
    dialect = db.get_bind().dialect.name
    execute(db, _upserting(dialect, table_of(model), (*key,), (*values,), adding), **key, **values)


# Here and throughout the store, a statement that a gateway runs for every turn or status is built
# once, since building one takes several times longer than running it.


@functools.cache
def _inserting(dialect: str, table: Table) -> Executable:
    return _INSERTS[dialect](table).on_conflict_do_nothing().returning(*table.primary_key)


@functools.cache
def _upserting(
    dialect: str, table: Table, key: tuple[str, ...], names: tuple[str, ...], adding: bool
) -> Executable:
    new = (statement := _INSERTS[dialect](table)).excluded
    changes = {name: table.c[name] + new[name] if adding else new[name] for name in names}
    return statement.on_conflict_do_update(index_elements=key, set_=changes)


def added(db: Session, row: Model) -> Model:
    """Insert a row, and return it with its id."""
    db.add(row)
    db.flush()
    return row


def numbered(db: Session, model: type[Model], number: int) -> Model | None:
    """Return the row with an id that somebody typed, which may be too large for its column."""
    return db.get(model, number) if 0 < number < 1 << 31 else None
