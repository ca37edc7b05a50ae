"""Checks, their replicates, and the replicates' arrays."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "checks",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("kind", sa.String(32), nullable=False),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("finished_at", sa.Double),
        sa.Column("total", sa.Integer, nullable=False),
        sa.Column("done", sa.Integer, nullable=False),
        sa.Column("failed", sa.Integer, nullable=False),
        sa.Column("concluding_until", sa.Double),
        sa.Column("verdict", sa.String(16)),
        sa.Column("error", sa.Text),
        sa.Column("definition", sa.Text, nullable=False),
        sa.Column("outline", sa.Text, nullable=False),
        sa.Column("result", sa.Text),
    )
    op.create_index("checks_by_state", "checks", ["state", "created_at"])
    op.create_index("checks_by_age", "checks", ["created_at"])
    op.create_table(
        "replicates",
        sa.Column("check_id", sa.String(32), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("lease", sa.String(32)),
        sa.Column("leased_until", sa.Double),
        sa.Column("lost", sa.Integer, nullable=False),
        sa.Column("record", sa.Text),
        sa.Column("scores", sa.LargeBinary),
        sa.ForeignKeyConstraint(["check_id"], ["checks.id"], ondelete="CASCADE"),
    )
    op.create_index("replicates_by_state", "replicates", ["check_id", "state", "number"])
    op.create_table(
        "replicate_values",
        sa.Column("check_id", sa.String(32), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("arrays", sa.LargeBinary, nullable=False),
        sa.ForeignKeyConstraint(
            ["check_id", "number"], ["replicates.check_id", "replicates.number"], ondelete="CASCADE"
        ),
    )
