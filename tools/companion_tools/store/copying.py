"""Copying every row between two databases of one schema, each of them SQLite or PostgreSQL."""

import sqlalchemy as sa
from sqlalchemy import Connection, Table, func, select, text
from sqlalchemy.types import NullType

from companion_tools.store.engines import explaining
from companion_tools.store.models import Base

BATCH = 500
_SET_SEQUENCE = text("SELECT setval(pg_get_serial_sequence(:table, 'id'), :last)")
_DEFINITION = text("SELECT sql FROM sqlite_master WHERE name = :table")


def _tables(connection: Connection, other: Connection) -> list[Table]:
    """Return the tables that both have, each after those that it refers to."""
    found, shared = sa.MetaData(), set(sa.inspect(other).get_table_names()) - {"alembic_version"}
    found.reflect(connection, only=lambda name, _: name in shared)
    return found.sorted_tables


def counts(connection: Connection) -> dict[str, int]:
    """Return each table's count of rows, without the tables that hold nobody's data."""
    data = Base.metadata.tables.keys() - {"upkeep", "leases", "removals", "feeds"}
    names = set(sa.inspect(connection).get_table_names()) & data
    counting = {name: select(func.count()).select_from(text(name)) for name in names}
    return {name: connection.scalar(query) or 0 for name, query in counting.items()}


def replace_rows(source: Connection, target: Connection) -> None:
    originals = {table.name: table for table in _tables(source, target)}
    copies = _tables(target, source)
    for table in reversed(copies):
        target.execute(table.delete())
    for table in copies:
        with explaining(f"copy the table {table.name}"):
            _copy(source, originals[table.name], target, table)
    # Last, since PostgreSQL does not roll a sequence back.
    for table in copies:
        if "id" in table.c and isinstance(table.c.id.type, sa.Integer):
            last = max(last_id(source, table.name), last_id(target, table.name))
            set_last_id(target, table.name, last)


def cascade(connection: Connection) -> None:
    """Carry out the ON DELETE rules, since a restore runs without SQLite's foreign keys."""
    for table in Base.metadata.sorted_tables:
        for key in (key for key in table.foreign_keys if key.ondelete):
            orphans = key.parent.is_not(None) & key.parent.not_in(select(key.column))
            unlink = table.update().values({key.parent: None})
            change = table.delete() if key.ondelete == "CASCADE" else unlink
            connection.execute(change.where(orphans))


def _copy(source: Connection, original: Table, target: Connection, table: Table) -> None:
    if source.dialect.name == target.dialect.name == "sqlite":  # no value needs converting
        stored = select(*(sa.column(one.name, NullType()) for one in table.c)).select_from(original)
        insert = str(table.insert().compile(target))
        with source.execute(stored) as rows:
            for batch in rows.partitions(BATCH):
                target.exec_driver_sql(insert, list(map(tuple, batch)))
        return
    # JSON goes as the text that it is, so that its null and SQL's stay apart.
    columns = [
        sa.cast(c, sa.Text).label(c.name) if isinstance(c.type, sa.JSON) else c for c in original.c
    ]
    for column in table.c:
        if isinstance(column.type, sa.JSON):
            column.type = NullType()
    with source.execute(select(*columns).execution_options(yield_per=BATCH)) as rows:
        for batch in rows.partitions():
            target.execute(table.insert(), [row._asdict() for row in batch])


def last_id(connection: Connection, table: str) -> int:
    """Return the last id given out. It may be an erased resident's, and must never be reused."""
    given = "SELECT seq FROM sqlite_sequence WHERE name = :table"
    if connection.dialect.name == "postgresql":
        given = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, 'id'))"
    queries = given, f"SELECT max(id) FROM {table}"
    return max(connection.scalar(text(query), {"table": table}) or 0 for query in queries)


def set_last_id(connection: Connection, table: str, last: int) -> None:
    values = {"table": table, "last": last}
    if last and connection.dialect.name == "postgresql":
        connection.execute(_SET_SEQUENCE, values)
    elif last and "AUTOINCREMENT" in connection.scalar(_DEFINITION, values):
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), values)
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), values)
