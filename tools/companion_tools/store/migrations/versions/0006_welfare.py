"""Check-ins that are tried again, recorded answers, roles, and the log of operators' actions."""

import sqlalchemy as sa
from alembic import op

from companion_tools.store.migrations.tables import add, create, flags, optional, required

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    add("plans", *optional(sa.Integer, "owner_id"))
    add("residents", *optional(sa.Date, "away_until"))
    add("schedules", *required(sa.Integer, "tries", server_default="3"))
    add("check_ins", *flags("welfare", "raised", "untold"))
    add("check_ins", *required(sa.Integer, "tries_left", server_default="0"))
    add("check_ins", *optional(sa.DateTime, "try_at", "late_at", "answered_at"))
    add("contacts", *optional(sa.DateTime, "failed_at"))
    add("contacts", *flags("daily_note"), *optional(sa.Date, "noted_on"))
    add("help_requests", *required(sa.Text, "detail", server_default=""))
    add("operators", *required(sa.Text, "role", server_default="administrator"))
    add("operators", *optional(sa.Integer, "resident_id"), *optional(sa.DateTime, "consent_at"))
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
    create(
        "answers",
        *required(sa.Integer, "id", "resident_id"),
        *required(sa.Text, "conversation_id", "turn_id", "step"),
        *required(sa.DateTime, "at"),
        *required(sa.Date, "day"),
        *required(sa.Text, "topic", "question", "choice", "wording"),
        *required(sa.Boolean, "worrying"),
        unique="conversation_id step",
        indexes="resident_id, at",
    )
    create(
        "upkeep",
        *required(sa.Integer, "id", autoincrement=False),
        *required(sa.DateTime, "noted_at", "since"),
        *optional(sa.DateTime, "tell_at", "told_of"),
    )
    create(
        "actions",
        *required(sa.Integer, "id"),
        *required(sa.DateTime, "at"),
        *required(sa.Text, "operator", "what"),
        *optional(sa.Integer, "resident_id"),
        indexes="resident_id, at",
        never_reused=True,
    )
