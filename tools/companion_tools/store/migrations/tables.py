"""A short way for migrations to add tables and columns, named as `models.Base` would name them.

Released migrations use it, so what it does for them must never change.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

Columns = list[sa.Column[Any]]

# As `models.ResidentId` and `models.UnitId`
_USUAL_KEYS = {"resident_id": "residents.id CASCADE", "unit_id": "units.id"}


def required(kind: Any, *names: str, **options: Any) -> Columns:
    return [sa.Column(name, kind, nullable=False, **options) for name in names]


def optional(kind: Any, *names: str) -> Columns:
    return [sa.Column(name, kind) for name in names]


def flags(*names: str) -> Columns:
    return required(sa.Boolean, *names, server_default=sa.false())


def add(table: str, *columns: sa.Column[Any]) -> None:
    for column in columns:
        op.add_column(table, column)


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
    column's foreign key, followed by what deleting its row does. A `resident_id` or a `unit_id`
    has the usual one, unless `keys` gives another.
    """
    primary_key = primary.split() or [columns[0].name]
    parts: list[Any] = [sa.PrimaryKeyConstraint(*primary_key, name=f"pk_{table}")]
    usual = {one.name: _USUAL_KEYS[one.name] for one in columns if one.name in _USUAL_KEYS}
    for column, key in (usual | keys).items():
        target, _, action = key.partition(" ")
        name = f"fk_{table}_{column}"
        parts.append(sa.ForeignKeyConstraint([column], [target], name, None, action or None))
    if on := unique.split():
        parts.append(sa.UniqueConstraint(*on, name=f"uq_{table}_{'_'.join(on)}"))
    for on in filter(None, map(str.split, indexes.split(","))):
        parts.append(sa.Index(f"ix_{table}_{'_'.join(on)}", *on))
    options: Any = {"sqlite_autoincrement": never_reused, "sqlite_with_rowid": not in_key_order}
    op.create_table(table, *columns, *parts, **options)
