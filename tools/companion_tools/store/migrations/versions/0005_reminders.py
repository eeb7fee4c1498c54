"""Reminders, carers' messages and the day clock."""

import sqlalchemy as sa

from companion_tools.store.migrations.tables import add, create, flags, optional, required

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    add("residents", *flags("day_clock"))
    create(
        "reminders",
        *required(sa.Integer, "id", "resident_id", "times_spoken"),
        *required(sa.Text, "series", "kind", "text", "sender"),
        *required(sa.DateTime, "due_at"),
        *required(sa.Time, "at"),
        *required(sa.JSON, "days"),
        *optional(sa.DateTime, "try_at", "ended_at"),
        *optional(sa.Text, "ended"),
        *required(sa.Boolean, "reported"),
        unique="series due_at",
        indexes="resident_id, due_at, try_at",
        never_reused=True,
    )
