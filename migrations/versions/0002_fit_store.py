"""Fits by the hash of their content, and the pilots' choice of settings."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "fits",
        sa.Column("key", sa.String(64), primary_key=True),
        sa.Column("used_at", sa.Double, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("payload", sa.LargeBinary, nullable=False),
    )
    op.create_index("fits_by_use", "fits", ["used_at", "size"])
    op.add_column("checks", sa.Column("reused", sa.Integer, nullable=False, server_default="0"))
    op.add_column("checks", sa.Column("tuning", sa.Text))
    for column in ("fit", "other_fit"):
        op.add_column("replicates", sa.Column(column, sa.String(64)))
        op.create_index(f"replicates_by_{column}", "replicates", [column])
