"""How a command ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import NoReturn

import typer

lazy from qoicheck import terminal
lazy from qoicheck.result import CouldNotRun
lazy from qoicheck_core.base.errors import BadSetting, DefinitionError
lazy from qoicheck_core.base.refusals import Refusal


class Status(IntEnum):
    PASSED = 0
    NOT_PASSED = 1
    BAD_INPUT = 2
    COULD_NOT_RUN = 3


def stop(message: str, status: Status) -> NoReturn:
    typer.echo(f"Error: {message}", err=True)
    raise typer.Exit(status)


@contextmanager
def reporting_errors() -> Iterator[None]:
    """Turns an error into a message and a status. Python's own 1 would mean a failed check."""
    try:
        yield
    except (DefinitionError, CouldNotRun) as error:
        is_bad = isinstance(error, DefinitionError)
        terminal.print_problems(error.problems)
        raise typer.Exit(Status.BAD_INPUT if is_bad else Status.COULD_NOT_RUN) from None
    except typer.Exit, typer.Abort:
        raise
    except (BadSetting, Refusal) as error:
        stop(str(error), Status.BAD_INPUT)
    except Exception as error:
        cause = getattr(error, "orig", error)  # SQLAlchemy wraps the driver's plainer message.
        is_refused = getattr(error, "status", None) in (401, 403, 404, 413)
        stop(str(cause) or repr(cause), Status.BAD_INPUT if is_refused else Status.COULD_NOT_RUN)
