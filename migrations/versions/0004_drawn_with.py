"""The versions that a check's replicates were drawn with. They are unknown for earlier checks."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("checks", sa.Column("drawn_with", sa.Text))
