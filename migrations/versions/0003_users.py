"""Users, their tokens and sessions, and each check's owner. Definitions move to their own table."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "users",
        sa.Column("name", sa.String(64), primary_key=True),
        sa.Column("created_at", sa.Double, nullable=False),
    )
    op.create_table(
        "tokens",
        sa.Column("hash", sa.String(64), primary_key=True),
        sa.Column("user_name", sa.String(64), nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.ForeignKeyConstraint(["user_name"], ["users.name"], ondelete="CASCADE"),
    )
    op.create_table(
        "sessions",
        sa.Column("hash", sa.String(64), primary_key=True),
        sa.Column("token_hash", sa.String(64), nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
    )
    op.create_table(
        "definitions",
        sa.Column("check_id", sa.String(32), primary_key=True),
        sa.Column("definition", sa.Text, nullable=False),
        sa.Column("written", sa.Text),
        sa.ForeignKeyConstraint(["check_id"], ["checks.id"], ondelete="CASCADE"),
    )
    op.execute("INSERT INTO definitions (check_id, definition) SELECT id, definition FROM checks")
    op.drop_column("checks", "definition")
    for column in (
        sa.Column("owner", sa.String(64), nullable=False, server_default="default"),
        sa.Column("shared", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("idempotency_key", sa.String(255)),
        sa.Column("served_at", sa.Double, nullable=False, server_default="0"),
    ):
        op.add_column("checks", column)  # type: ignore[arg-type, unused-ignore]
    op.create_index("checks_by_key", "checks", ["owner", "idempotency_key"], unique=True)
    op.execute("UPDATE replicates SET leased_until = NULL WHERE state != 'leased'")
    op.create_index("replicates_by_lease", "replicates", ["leased_until"])
