"""The commands that run checks."""

import re
import signal
from pathlib import Path
from typing import Annotated

import typer

from qoicheck.cli.status import Status, reporting_errors, stop

app = typer.Typer()

File = Annotated[Path, typer.Argument(metavar="FILE", help="The definition, in YAML or JSON.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]


Kind = Annotated[
    str | None,
    typer.Option(
        help="Replace the definition's: calibration, prior_predictive, posterior_predictive, "
        "holdout, cross_validation or sensitivity."
    ),
]


@app.command()
def run(
    file: File,
    json: Json = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the plots, ranks and result here.")
    ] = None,
    replicates: Annotated[int | None, typer.Option(help="Replace the definition's.")] = None,
    seed: Annotated[int | None, typer.Option(help="Replace the definition's.")] = None,
    engine: Annotated[str | None, typer.Option(help="auto, stanli, cmdstan or rejection.")] = None,
    kind: Kind = None,
    name: Annotated[
        str,
        typer.Option(help="Table and plot only these, such as 'gamma', 'gamma[3]' or 'grid_*'."),
    ] = "",
    draws: Annotated[
        bool, typer.Option("--draws", help="With --out, write each replicate's data and draws.")
    ] = False,
) -> None:
    """Run a check on this machine.

    Exit status: 0 passed or has no verdict, 1 failed or undetermined, 2 bad definition or usage,
    3 could not run.
    """
    if draws and not out:
        stop("--draws needs --out DIR.", Status.BAD_INPUT)
    given = {
        "replicates": replicates,
        "seed": seed,
        "kind": kind,
        "sampler": engine and {"engine": engine},
    }
    overrides = {name: value for name, value in given.items() if value is not None}
    with reporting_errors():
        from qoicheck_core.document import Document
        from qoicheck_worker import settings
        from qoicheck_worker.pool import Pool

        signal.signal(signal.SIGTERM, signal.default_int_handler)  # Cancels, as Ctrl-C does.
        document = Document.from_path(file, overrides)
        if out:
            out.mkdir(parents=True, exist_ok=True)
        workers = settings.workers()
        with Pool(min(workers, document.definition.replicates or workers)).running() as pool:
            from qoicheck import embedded, export  # While the fit processes start.
            from qoicheck.cli import terminal

            db = settings.database()
            with terminal.progress_bar() as show:
                check = embedded.run(db, pool, document, show)
        if json:
            typer.echo(check.model_dump_json())
        elif check.result:
            terminal.print_result(check.name, check.result, check.progress.reused, name)
        if out:
            written = export.export(db, check, out, names=name, draws=draws)
            typer.echo(f"Wrote to {out}: {', '.join(written)}", err=True)
        if check.error:
            terminal.print_problems([document.place(check.error)])
    if check.result is None:
        raise typer.Exit(Status.COULD_NOT_RUN)
    raise typer.Exit(Status.PASSED if check.result.verdict in ("pass", None) else Status.NOT_PASSED)


@app.command()
def validate(file: File, json: Json = False, kind: Kind = None) -> None:
    """Try a definition on one data set, and say what it would compare."""
    with reporting_errors():
        from qoicheck_core.document import Document
        from qoicheck_worker.pool import Pool

        document = Document.from_path(file, {"kind": kind} if kind else None)
        with Pool(1).running() as pool:
            from qoicheck.cli import terminal  # While the fit process starts.

            outline = pool.validate(document)
        if json:
            typer.echo(outline.model_dump_json())
        else:
            terminal.print_outline(outline)


@app.command()
def compare(
    checks: Annotated[
        list[str], typer.Argument(metavar="CHECKS", help="Definitions' files, or checks' ids.")
    ],
    json: Json = False,
) -> None:
    """Order models of the same data by elpd. Each file is run as a cross-validation."""
    if len(checks) < 2:
        stop("Give at least two.", Status.BAD_INPUT)
    with reporting_errors():
        from qoicheck import embedded
        from qoicheck.cli import terminal
        from qoicheck_core.document import Document
        from qoicheck_core.observed.elpd import ranking
        from qoicheck_store import queries
        from qoicheck_worker import settings
        from qoicheck_worker.pool import Pool

        files = [text for text in checks if not re.fullmatch("[0-9a-f]{16}", text)]
        documents = {f: Document.from_path(Path(f), {"kind": "cross_validation"}) for f in files}
        db, ids = settings.database(), {}
        with Pool(settings.workers()).running(ahead=0) as pool, terminal.progress_bar() as show:
            for file, document in documents.items():
                if (check := embedded.run(db, pool, document, show)).error:
                    terminal.print_problems([document.place(check.error)])
                    raise typer.Exit(Status.COULD_NOT_RUN)
                ids[file] = check.id
        found = ranking([queries.cross_validation(db, ids.get(text, text)) for text in checks])
        typer.echo(found.model_dump_json()) if json else terminal.print_ranking(found)
    raise typer.Exit(Status.NOT_PASSED if found.verdict else Status.PASSED)
