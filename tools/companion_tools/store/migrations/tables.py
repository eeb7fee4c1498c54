"""A short way for migrations to create tables, named as `models.Base` would name them.

Released migrations use it, so what it does for them must never change.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

Columns = list[sa.Column[Any]]


def required(kind: Any, *names: str, **options: Any) -> Columns:
    return [sa.Column(name, kind, nullable=False, **options) for name in names]


def optional(kind: Any, *names: str) -> Columns:
    return [sa.Column(name, kind) for name in names]


def flags(*names: str) -> Columns:
    return required(sa.Boolean, *names, server_default=sa.false())


def create(
    table: str,
    *columns: sa.Column[Any],
    primary: str = "",
    unique: str = "",
    indexes: str = "",
    never_reused: bool = False,
    in_key_order: bool = False,
    **keys: str,
) -> None:
    """Create a table, whose first column is its primary key unless `primary` names others.

    Spaces part the columns of one key or index, and commas part indexes. Each of `keys` is a
    column's foreign key, followed by what deleting its row does.
    """
    parts: list[Any] = [
        sa.PrimaryKeyConstraint(*primary.split() or [columns[0].name], name=f"pk_{table}")
    ]
    for column, key in keys.items():
        target, _, action = key.partition(" ")
        name = f"fk_{table}_{column}"
        parts.append(sa.ForeignKeyConstraint([column], [target], name, None, action or None))
    if on := unique.split():
        parts.append(sa.UniqueConstraint(*on, name=f"uq_{table}_{'_'.join(on)}"))
    parts += [
        sa.Index(f"ix_{table}_{'_'.join(on)}", *on)
        for on in map(str.split, indexes.split(","))
        if on
    ]
    options: Any = {"sqlite_autoincrement": never_reused, "sqlite_with_rowid": not in_key_order}
    op.create_table(table, *columns, *parts, **options)
