"""One agenda, one call for each resident and one outbox, in place of six tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

OLD = ("help_messages", "help_requests", "alerts", "reminders", "check_ins", "schedules")


def upgrade() -> None:
    _create_tables()
    for table in OLD:
        op.drop_table(table)
    op.drop_column("plans", "owner_id")


# The tables


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


def _flags(*names: str) -> list[sa.Column[bool]]:
    return [sa.Column(n, sa.Boolean, nullable=False, server_default=sa.false()) for n in names]


def _create(name: str, *columns: sa.Column[Any], never_reused: bool = False, **keys: str) -> None:
    """Create a table. Each of `keys` is a column's foreign key, and what deleting its row does."""
    constraints = []
    for column, key in keys.items():
        target, _, action = key.partition(" ")
        named = f"fk_{name}_{column}"
        constraints.append(sa.ForeignKeyConstraint([column], [target], named, None, action or None))
    primary = sa.PrimaryKeyConstraint(columns[0].name, name=f"pk_{name}")
    unique = [sa.UniqueConstraint(*on, name=f"uq_{name}_{'_'.join(on)}") for on in _unique(name)]
    op.create_table(
        name, *columns, primary, *constraints, *unique, sqlite_autoincrement=never_reused
    )


def _unique(table: str) -> list[list[str]]:
    on = {"agenda": "key", "occurrences": "item_id due_at", "call_events": "key"}
    return [on[table].split()] if table in on else []


def _create_tables() -> None:
    op.add_column("residents", sa.Column("doses_held_at", sa.DateTime))
    op.add_column("units", sa.Column("assigned_at", sa.DateTime))
    hers = "residents.id CASCADE"
    _create(
        "assignments",
        *_required(sa.Integer, "id"),
        *_required(sa.Text, "unit_id"),
        *_optional(sa.Integer, "resident_id"),
        *_required(sa.DateTime, "until"),
        unit_id="units.id",
        resident_id="residents.id SET NULL",
    )
    _create(
        "agenda",
        *_required(sa.Integer, "id", "resident_id", "weeks", "months"),
        *_required(sa.Text, "kind", "text", "sender", "relative"),
        *_optional(sa.Text, "key", "plan"),
        *_required(sa.DateTime, "added_at"),
        *_optional(sa.DateTime, "removed_at"),
        *_required(sa.Time, "at"),
        *_required(sa.Date, "first_day"),
        *_optional(sa.Date, "last_day"),
        *_required(sa.JSON, "days", "skipped"),
        *_required(sa.Integer, "tries", "gap_s", "window_s"),
        *_required(sa.Text, "again", "asks", "quiet", "away", "in_call", "dose"),
        *_required(sa.Boolean, "welfare"),
        never_reused=True,
        resident_id=hers,
        plan="plans.name",
    )
    _create(
        "occurrences",
        *_required(sa.Integer, "id", "item_id", "resident_id", "tries_left", "times_spoken"),
        *_required(sa.Text, "kind", "state"),
        *_required(sa.Date, "day"),
        *_required(sa.DateTime, "due_at"),
        *_optional(sa.DateTime, "try_at", "late_at", "answered_at"),
        *_flags("invited", "on_screen", "untold", "raised"),
        *_optional(sa.Text, "unit_id", "conversation_id"),
        never_reused=True,
        item_id="agenda.id CASCADE",
        resident_id=hers,
        unit_id="units.id",
    )
    _create("leases", *_required(sa.Text, "holder"), *_required(sa.BigInteger, "beat"))
    _create(
        "calls",
        *_required(sa.Integer, "id"),
        *_optional(sa.Integer, "resident_id"),
        *_optional(sa.Text, "unit_id", "asked_by"),
        *_required(sa.Text, "state"),
        *_required(sa.DateTime, "changed_at"),
        *_optional(sa.DateTime, "trouble_at"),
        never_reused=True,
        resident_id=hers,
        unit_id="units.id",
    )
    _create(
        "call_events",
        *_required(sa.Integer, "id", "call_id", "address"),
        *_required(sa.Text, "key", "row", "state", "detail", "name"),
        *_required(sa.DateTime, "at", "happened_at"),
        *_optional(sa.Text, "unit_id", "about"),
        *_flags("touched"),
        *_required(sa.JSON, "dangers"),
        *_optional(sa.Integer, "contact_id"),
        call_id="calls.id CASCADE",
        unit_id="units.id",
    )
    _create(
        "outbox",
        *_required(sa.Text, "key", "topic", "name", "title", "body"),
        *_optional(sa.Integer, "call_id", "resident_id"),
        *_required(sa.Integer, "contact_id", "address"),
        *_required(sa.Boolean, "urgent"),
        *_required(sa.DateTime, "posted_at"),
        *_flags("done"),
        *_optional(sa.Text, "holder"),
        call_id="calls.id CASCADE",
        resident_id=hers,
    )
    _create(
        "attempts",
        *_required(sa.Text, "token_hash", "message_key"),
        *_required(sa.Integer, "number"),
        *_required(sa.DateTime, "sent_at"),
        *_optional(sa.Text, "outcome"),
        message_key="outbox.key CASCADE",
    )
    indexes = {
        "assignments": "unit_id",
        "agenda": "resident_id",
        "occurrences": "due_at, untold, state due_at, kind due_at, resident_id state due_at,"
        " resident_id on_screen due_at",
        "calls": "resident_id, state, changed_at",
        "call_events": "call_id",
        "outbox": "topic, call_id, resident_id, posted_at, done",
        "attempts": "message_key",
    }
    for table, listed in indexes.items():
        for on in map(str.split, listed.split(",")):
            op.create_index(f"ix_{table}_{'_'.join(on)}", table, on)
