"""The environment variables that configure a process. docs/operations.md describes them."""

import os

from qoicheck_core.home import home


class BadSetting(Exception):
    pass


def database_url() -> str:
    broker = broker_url()
    if url := os.environ.get("QOICHECK_DATABASE_URL"):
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
    """One for each core that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _positive("QOICHECK_WORKERS", cores or 1)


def fit_memory_bytes() -> int:
    return _positive("QOICHECK_FIT_MEMORY_GB", 8) * 2**30


def fit_store_bytes() -> int:
    return _positive("QOICHECK_FIT_STORE_MB", 5000) * 10**6


def _positive(name: str, default: int) -> int:
    text = os.environ.get(name) or str(default)
    if not text.isdecimal() or int(text) < 1:
        raise BadSetting(f"{name} must be a whole number from 1, but is {text!r}.")
    return int(text)
