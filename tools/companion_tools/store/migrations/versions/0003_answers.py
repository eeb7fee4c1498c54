"""A request for help has a kind and its messages, and a resident can be found and rung."""

import sqlalchemy as sa
from alembic import op

from companion_tools.store.migrations.tables import create, optional, required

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
    create(
        "help_messages",
        *required(sa.Text, "token_hash", "name"),
        *required(sa.Integer, "request_id", "contact_id", "address"),
        *required(sa.Boolean, "follow_up"),
        *required(sa.DateTime, "sent_at"),
        *optional(sa.Text, "outcome", "answer"),
        *optional(sa.DateTime, "answered_at"),
        indexes="request_id",
        request_id="help_requests.id CASCADE",
    )
