"""Checks that a quantity of interest from a Stan model is computed correctly."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Client", "CouldNotRun", "DefinitionError", "Local", "Result", "ServerError", "run"]

if TYPE_CHECKING:
    from qoicheck.client import Client, ServerError
    from qoicheck.local import Local, run
    from qoicheck.result import CouldNotRun, Result
    from qoicheck_core.errors import DefinitionError
else:
    _HOMES = {
        **dict.fromkeys(["Client", "ServerError"], "qoicheck.client"),
        **dict.fromkeys(["Local", "run"], "qoicheck.local"),
        **dict.fromkeys(["CouldNotRun", "Result"], "qoicheck.result"),
        "DefinitionError": "qoicheck_core.errors",
    }

    def __getattr__(name: str) -> object:
        """They load on first use, so that `qoicheck --help` answers at once."""
        if name not in _HOMES:
            raise AttributeError(f"module 'qoicheck' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return __all__
