"""The folder where qoicheck keeps its files on this machine."""

import os
from pathlib import Path


def home() -> Path:
    """QOICHECK_HOME, made for its owner alone, since it holds the token and users' models."""
    path = Path(os.environ.get("QOICHECK_HOME") or "~/.qoicheck").expanduser().resolve()
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path
