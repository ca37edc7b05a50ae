"""The commands that run checks."""

import re
import signal
from pathlib import Path
from typing import Annotated, get_args

import typer

from qoicheck.cli.options import (
    DATA_OPTION,
    Data,
    Draws,
    Json,
    Only,
    Out,
    Server,
    checks_on,
    prepare,
    present,
)
from qoicheck.cli.status import Status, reporting_errors, stop
from qoicheck_core.definition.kinds import KindName
lazy import qoicheck
lazy from qoicheck import terminal
lazy from qoicheck.sources import document_of
lazy from qoicheck_core.definition.document import Document

app = typer.Typer()

File = Annotated[
    Path, typer.Argument(metavar="FILE", help="A Stan program, or a definition in YAML or JSON.")
]
_KINDS = ", ".join(get_args(KindName))
Kind = Annotated[
    str | None, typer.Option(help=f"{_KINDS}. By default the definition's, or calibration.")
]


@app.command()
@reporting_errors()
def run(
    file: File,
    data: Data = None,
    json: Json = False,
    out: Out = None,
    replicates: Annotated[int | None, typer.Option(help="Replace the definition's.")] = None,
    seed: Annotated[int | None, typer.Option(help="Replace the definition's.")] = None,
    engine: Annotated[str | None, typer.Option(help="auto, stanli, cmdstan or rejection.")] = None,
    kind: Kind = None,
    name: Only = "",
    draws: Draws = False,
    server: Server = None,
    detach: Annotated[
        bool, typer.Option("--detach", help="With --server, print the id and do not wait.")
    ] = False,
) -> None:
    """Run a check.

    Exit status: 0 passed or has no verdict, 1 failed or undetermined, 2 bad definition or usage,
    3 could not run.
    """
    if detach and (out or not server):
        stop("--detach needs --server, and cannot write to --out.", Status.BAD_INPUT)
    sampler = {"engine": engine} if engine else None
    document = _document(
        file, observed=data, kind=kind, replicates=replicates, seed=seed, sampler=sampler
    )
    if detach and server:
        check = qoicheck.Client(server).submit(document).check
        typer.echo(check.model_dump_json() if json else check.id)
        return
    prepare(out, draws)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Cancels, as Ctrl-C does.
    try:
        result = checks_on(server).run(document)
    except qoicheck.CouldNotRun as error:
        if json or out:
            present(error.result, json, out, name, draws)
        raise
    except KeyboardInterrupt:
        typer.echo("Cancelled. The finished fits are kept: run it again to go on.", err=True)
        raise
    raise typer.Exit(present(result, json, out, name, draws))


@app.command()
@reporting_errors()
def validate(
    file: File, data: Data = None, json: Json = False, kind: Kind = None, server: Server = None
) -> None:
    """Try a program or a definition on one data set, and say what it would compare."""
    outline = checks_on(server).validate(_document(file, observed=data, kind=kind))
    typer.echo(outline.model_dump_json()) if json else terminal.print_outline(outline)


@app.command()
@reporting_errors()
def compare(
    checks: Annotated[
        list[str], typer.Argument(metavar="CHECKS", help="Programs, definitions or checks' ids.")
    ],
    data: Data = None,
    json: Json = False,
    server: Server = None,
) -> None:
    """Order models of the same data by elpd. Each file is run as a cross-validation."""
    if len(checks) < 2:
        stop("Give at least two.", Status.BAD_INPUT)
    files = [text for text in checks if not re.fullmatch("[0-9a-f]{16}", text)]
    documents = {
        file: _document(Path(file), observed=data, kind="cross_validation") for file in files
    }
    where = checks_on(server)
    found = where.compare(*(where.run(documents[c]) if c in documents else c for c in checks))
    typer.echo(found.model_dump_json()) if json else terminal.print_ranking(found)
    raise typer.Exit(Status.NOT_PASSED if found.verdict else Status.PASSED)


def _document(file: Path, **options: object) -> Document:
    fields = {field: value for field, value in options.items() if value is not None}
    return document_of(file, fields, DATA_OPTION)
