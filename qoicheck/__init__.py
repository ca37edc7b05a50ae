"""Checks that a quantity of interest from a Stan model is computed correctly."""

# They load on first use, so that `qoicheck --help` answers at once.
lazy from qoicheck.client import Client, ServerError
lazy from qoicheck.local import Local, run, validate
lazy from qoicheck.result import CouldNotRun, Result
lazy from qoicheck_core.base.errors import DefinitionError

__all__ = [
    "Client",
    "CouldNotRun",
    "DefinitionError",
    "Local",
    "Result",
    "ServerError",
    "run",
    "validate",
]
