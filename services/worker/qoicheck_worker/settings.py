"""The environment variables that configure a process. docs/operations.md describes them."""

import os

from qoicheck_core.base.errors import BadSetting
from qoicheck_core.base.home import home
from qoicheck_core.base.limits import whole_number
lazy from qoicheck_store.database import Database


def database() -> Database:
    """The configured database, open and migrated."""
    (db := Database(_database_url())).migrate()
    return db


def _database_url() -> str:
    broker = broker_url()
    if url := os.environ.get("QOICHECK_DATABASE_URL"):
        schemes = "postgres://", "postgresql://", "postgresql+psycopg://", "sqlite:///"
        if not url.startswith(schemes):
            raise BadSetting("QOICHECK_DATABASE_URL must start with postgresql:// or sqlite:///.")
        return url
    if broker:
        raise BadSetting("With QOICHECK_BROKER_URL, set QOICHECK_DATABASE_URL too.")
    file = home() / "qoicheck.db"
    file.touch(mode=0o600)
    return f"sqlite:///{file}"


def broker_url() -> str | None:
    url = os.environ.get("QOICHECK_BROKER_URL") or None
    if url and not url.startswith(("redis://", "rediss://", "redis+socket://")):
        raise BadSetting("QOICHECK_BROKER_URL must be a Redis URL, such as redis://host/0.")
    return url


def workers() -> int:
    """The number of fit processes: by default, one for each core that this process may use."""
    return whole_number("QOICHECK_WORKERS", os.process_cpu_count() or 1)


def fit_store_bytes() -> int:
    return whole_number("QOICHECK_FIT_STORE_MB", 5000) * 10**6


def lease_seconds() -> int:
    return whole_number("QOICHECK_LEASE_SECONDS", 30, least=3)  # It is renewed each second.


def fit_paths() -> list[str]:
    return [path for path in os.environ.get("QOICHECK_FIT_PATHS", "").split(os.pathsep) if path]
