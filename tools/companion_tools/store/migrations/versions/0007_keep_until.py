"""Add the time until which retention pauses, after a gap that may have been a wrong clock."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("upkeep", sa.Column("keep_until", sa.DateTime))
