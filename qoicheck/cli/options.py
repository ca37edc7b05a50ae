"""The arguments that several commands take, and what they do with them."""

from pathlib import Path
from typing import Annotated

import typer

from qoicheck.cli.status import Status, stop
lazy import qoicheck
lazy from qoicheck import terminal
lazy from qoicheck.checks import Checks
lazy from qoicheck.result import Result

Id = Annotated[str, typer.Argument(metavar="ID", help="As `qoicheck list` gives it.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
DATA_OPTION = "`--data FILE`"
Data = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The real data, as Stan's JSON or a table."),
]
Server = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        envvar="QOICHECK_SERVER",
        help="Use this server, with the token in QOICHECK_TOKEN.",
    ),
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", file_okay=False, help="Write the report, plots and ranks here."),
]
Only = Annotated[
    str, typer.Option(help="Table and plot only these, such as 'gamma', 'gamma[3]' or 'grid_*'.")
]
Draws = Annotated[
    bool, typer.Option("--draws", help="With --out, write each replicate's data and draws.")
]


def checks_on(server: str | None) -> Checks:
    return qoicheck.Client(server) if server else qoicheck.Local()


def prepare(out: Path | None, draws: bool) -> None:
    """A folder that cannot be made should stop the command before the fits, not after."""
    if draws and not out:
        stop("--draws needs --out DIR.", Status.BAD_INPUT)
    if out:
        out.mkdir(parents=True, exist_ok=True)


def present(result: Result, json: bool, out: Path | None, only: str, draws: bool) -> Status:
    if json:
        typer.echo(result.check.model_dump_json())
    else:
        terminal.print_check(result.check, only)
    if out:
        written = result.save(out, only=only, draws=draws)
        typer.echo(f"Wrote to {out}: {', '.join(written)}", err=True)
    return Status.PASSED if result.verdict in ("pass", None) else Status.NOT_PASSED
