"""Reminders, carers' messages and the day clock."""

import sqlalchemy as sa
from alembic import op

from companion_tools.store.migrations.tables import flags, required

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("residents", *flags("day_clock"))
    resident = sa.ForeignKey("residents.id", ondelete="CASCADE")
    op.create_table(
        "reminders",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("resident_id", sa.Integer, resident, nullable=False, index=True),
        *required(sa.Text, "series", "kind", "text", "sender"),
        sa.Column("due_at", sa.DateTime, nullable=False, index=True),
        sa.Column("at", sa.Time, nullable=False),
        sa.Column("days", sa.JSON, nullable=False),
        sa.Column("try_at", sa.DateTime, index=True),
        sa.Column("times_spoken", sa.Integer, nullable=False),
        sa.Column("ended", sa.Text),
        sa.Column("ended_at", sa.DateTime),
        sa.Column("reported", sa.Boolean, nullable=False),
        sa.UniqueConstraint("series", "due_at", name="uq_reminders_series_due_at"),
        sqlite_autoincrement=True,
    )
