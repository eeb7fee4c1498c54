"""Check-ins that are tried again, recorded answers, roles, and the log of operators' actions."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from companion_tools.store.migrations.tables import flags, required

revision = "0006"
down_revision = "0005"


def _resident(nullable: bool) -> sa.Column[int]:
    key = sa.ForeignKey("residents.id", ondelete="CASCADE")
    return sa.Column("resident_id", sa.Integer, key, nullable=nullable, index=True)


def upgrade() -> None:
    added: dict[str, list[sa.Column[Any]]] = {
        "plans": [sa.Column("owner_id", sa.Integer)],
        "residents": [sa.Column("away_until", sa.Date)],
        "schedules": [sa.Column("tries", sa.Integer, nullable=False, server_default="3")],
        "check_ins": [
            *flags("welfare", "raised", "untold"),
            sa.Column("tries_left", sa.Integer, nullable=False, server_default="0"),
            *(sa.Column(name, sa.DateTime) for name in ("try_at", "late_at", "answered_at")),
        ],
        "contacts": [
            sa.Column("failed_at", sa.DateTime),
            *flags("daily_note"),
            sa.Column("noted_on", sa.Date),
        ],
        "help_requests": [sa.Column("detail", sa.Text, nullable=False, server_default="")],
        "operators": [
            sa.Column("role", sa.Text, nullable=False, server_default="administrator"),
            sa.Column("resident_id", sa.Integer),
            sa.Column("consent_at", sa.DateTime),
        ],
    }
    for table, columns in added.items():
        for column in columns:
            op.add_column(table, column)
    op.create_index("ix_check_ins_untold", "check_ins", ["untold"])
    # One that is open gets its half hour afresh, as after any outage.
    op.execute(
        "UPDATE check_ins SET try_at = due_at, late_at = due_at WHERE outcome IN ('due', 'asked')"
    )
    with op.batch_alter_table("operators") as operators:
        operators.create_foreign_key(
            "fk_operators_resident_id", "residents", ["resident_id"], ["id"], ondelete="CASCADE"
        )
        operators.create_index("ix_operators_resident_id", ["resident_id"])
    op.create_table(
        "answers",
        sa.Column("id", sa.Integer, primary_key=True),
        _resident(nullable=False),
        *required(sa.Text, "conversation_id", "turn_id", "step"),
        sa.Column("at", sa.DateTime, nullable=False, index=True),
        *required(sa.Date, "day"),
        *required(sa.Text, "topic", "question", "choice", "wording"),
        *required(sa.Boolean, "worrying"),
        sa.UniqueConstraint("conversation_id", "step", name="uq_answers_conversation_id_step"),
    )
    op.create_table(
        "upkeep",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        *required(sa.DateTime, "noted_at", "since"),
        sa.Column("tell_at", sa.DateTime),
        sa.Column("told_of", sa.DateTime),
    )
    op.create_table(
        "actions",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False, index=True),
        *required(sa.Text, "operator", "what"),
        _resident(nullable=True),
        sqlite_autoincrement=True,
    )
