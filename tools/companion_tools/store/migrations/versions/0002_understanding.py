"""Store with each turn what its words were understood to mean. Earlier turns have nothing."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("turns", sa.Column("understanding", sa.JSON(none_as_null=True), nullable=True))
