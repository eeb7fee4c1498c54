"""Add a help request's kind and messages, and the details by which a resident is reached."""

import sqlalchemy as sa

from companion_tools.store.migrations.tables import add, create, optional, required

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    add("residents", *required(sa.Text, "full_name", "flat", "phone", server_default=""))
    add("help_requests", *required(sa.Text, "kind", server_default="alert"))
    add("help_requests", *optional(sa.DateTime, "cleared_at"), *optional(sa.Text, "holder"))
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
