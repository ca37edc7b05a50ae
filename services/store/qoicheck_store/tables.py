"""The schema. A change here needs a migration, and a test compares the two.

Times are seconds since 1970 by the database's clock, which all workers share.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    false,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.expression import FunctionElement

REVISION = "0004"  # The migration that gives these tables.
DEFAULT_USER = "default"  # Of the server's first token, and of checks that run without a server.

metadata = MetaData()

users = Table(
    "users",
    metadata,
    Column("name", String(64), primary_key=True),
    Column("created_at", Double, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("hash", String(64), primary_key=True),
    Column("user_name", ForeignKey("users.name", ondelete="CASCADE"), nullable=False),
    Column("created_at", Double, nullable=False),
)

# A browser that has signed in. It lasts no longer than the token that it gave.
sessions = Table(
    "sessions",
    metadata,
    Column("hash", String(64), primary_key=True),
    Column("token_hash", String(64), nullable=False),
    Column("expires_at", Double, nullable=False),
)

checks = Table(
    "checks",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("name", Text, nullable=False),
    Column("kind", String(32), nullable=False),
    Column("state", String(16), nullable=False),
    Column("created_at", Double, nullable=False),
    Column("finished_at", Double),
    Column("total", Integer, nullable=False),
    Column("done", Integer, nullable=False),
    Column("failed", Integer, nullable=False),
    Column("concluding_until", Double),
    Column("verdict", String(16)),
    Column("error", Text),
    Column("outline", Text, nullable=False),
    Column("result", Text),
    Column("reused", Integer, nullable=False, server_default="0"),
    Column("tuning", Text, key="settings"),  # Null until the first stage has chosen them.
    Column("owner", String(64), nullable=False, server_default=DEFAULT_USER),
    Column("shared", Boolean, nullable=False, server_default=false()),
    Column("idempotency_key", String(255)),
    Column("served_at", Double, nullable=False, server_default="0"),  # Its last claim.
    Column("drawn_with", Text),  # The versions that all its replicates come from.
    Column("restarts", Integer, nullable=False, server_default="0"),
    Index("checks_by_key", "owner", "idempotency_key", unique=True),
    Index("checks_by_state", "state", "created_at"),
    Index("checks_by_age", "created_at"),
)

# They can be large, and a check's own row changes often.
definitions = Table(
    "definitions",
    metadata,
    Column("check_id", ForeignKey("checks.id", ondelete="CASCADE"), primary_key=True),
    Column("definition", Text, nullable=False),
    Column("written", Text),  # As it stood in the form, with its comments and its files' names.
)

replicates = Table(
    "replicates",
    metadata,
    Column("check_id", ForeignKey("checks.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("state", String(16), nullable=False),  # held, waiting, leased or done
    Column("lease", String(32)),
    Column("leased_until", Double),  # Null unless it is leased.
    Column("lost", Integer, nullable=False),  # How many leases on it ran out.
    Column("record", Text),
    Column("scores", LargeBinary),
    Column("fit", String(64)),  # Keys of `fits`, which may have left the store since.
    Column("other_fit", String(64)),
    Index("replicates_by_state", "check_id", "state", "number"),
    Index("replicates_by_lease", "leased_until"),
    Index("replicates_by_fit", "fit"),
    Index("replicates_by_other_fit", "other_fit"),
)

# Data and true values. They are large and rarely read, so they stand apart.
replicate_values = Table(
    "replicate_values",
    metadata,
    Column("check_id", String(32), primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("arrays", LargeBinary, nullable=False),
    ForeignKeyConstraint(
        ["check_id", "number"], ["replicates.check_id", "replicates.number"], ondelete="CASCADE"
    ),
)

fits = Table(
    "fits",
    metadata,
    Column("key", String(64), primary_key=True),
    Column("used_at", Double, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("payload", LargeBinary, nullable=False),
    Index("fits_by_use", "used_at", "size"),
)


class Now(FunctionElement[float]):
    type = Double()
    inherit_cache = True


@compiles(Now, "postgresql")
def _postgres_now(*_: Any, **__: Any) -> str:
    return "CAST(EXTRACT(EPOCH FROM clock_timestamp()) AS DOUBLE PRECISION)"


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400)"
