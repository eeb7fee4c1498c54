"""A request for help has a kind and its messages, and a resident can be found and rung."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for name in ("full_name", "flat", "phone"):
        op.add_column("residents", sa.Column(name, sa.Text, nullable=False, server_default=""))
    for column in (
        sa.Column("kind", sa.Text, nullable=False, server_default="alert"),
        sa.Column("cleared_at", sa.DateTime),
        sa.Column("holder", sa.Text),
    ):
        op.add_column("help_requests", column)
    op.create_table(
        "help_messages",
        sa.Column("token_hash", sa.Text, nullable=False),
        sa.Column("request_id", sa.Integer, nullable=False),
        sa.Column("contact_id", sa.Integer, nullable=False),
        sa.Column("address", sa.Integer, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("follow_up", sa.Boolean, nullable=False),
        sa.Column("sent_at", sa.DateTime, nullable=False),
        sa.Column("outcome", sa.Text),
        sa.Column("answer", sa.Text),
        sa.Column("answered_at", sa.DateTime),
        sa.ForeignKeyConstraint(
            ["request_id"],
            ["help_requests.id"],
            name="fk_help_messages_request_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("token_hash", name="pk_help_messages"),
    )
    op.create_index("ix_help_messages_request_id", "help_messages", ["request_id"])
