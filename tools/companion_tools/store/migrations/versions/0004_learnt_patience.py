"""Add the columns for a resident's learnt patience."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("residents", sa.Column("learnt_patience_ms", sa.Integer))
    op.add_column("residents", sa.Column("first_patience_ms", sa.Integer))
    op.add_column("residents", sa.Column("learnt_at", sa.DateTime))
