"""The versions that a check's replicates were drawn with, and how often it has started again."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("checks", sa.Column("drawn_with", sa.Text))
    op.add_column("checks", sa.Column("restarts", sa.Integer, nullable=False, server_default="0"))
