"""The command line. Each command imports what it needs, so that `--help` answers at once."""

import atexit
import gc
import os
import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

if TYPE_CHECKING:
    from qoicheck_store.database import Database

app = typer.Typer(
    help="Check by simulation that a Stan model, and the quantities computed from it, are right.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

File = Annotated[Path, typer.Argument(metavar="FILE", help="The definition, in YAML or JSON.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]


Kind = Annotated[
    str | None,
    typer.Option(
        help="Replace the definition's: calibration, prior_predictive, posterior_predictive, "
        "holdout, cross_validation or sensitivity."
    ),
]


class Status(IntEnum):
    PASSED = 0
    NOT_PASSED = 1
    BAD_INPUT = 2
    COULD_NOT_RUN = 3


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"qoicheck {version('qoicheck')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    # The fit processes take a core each, and nothing in this one gains from more threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # By default, collecting garbage takes a fifth of the time of importing, and more at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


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
        _exit("--draws needs --out DIR.", Status.BAD_INPUT)
    given = {
        "replicates": replicates,
        "seed": seed,
        "kind": kind,
        "sampler": engine and {"engine": engine},
    }
    overrides = {name: value for name, value in given.items() if value is not None}
    with _reporting_errors():
        from qoicheck_core.document import Document
        from qoicheck_worker import settings
        from qoicheck_worker.pool import Pool

        signal.signal(signal.SIGTERM, signal.default_int_handler)  # Cancels, as Ctrl-C does.
        document = Document.from_path(file, overrides)
        if out:
            out.mkdir(parents=True, exist_ok=True)
        workers = settings.workers()
        with Pool(min(workers, document.definition.replicates or workers)).running() as pool:
            from qoicheck import embedded, export, terminal  # While the fit processes start.

            db = _database()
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
    with _reporting_errors():
        from qoicheck_core.document import Document
        from qoicheck_worker.pool import Pool

        document = Document.from_path(file, {"kind": kind} if kind else None)
        with Pool(1).running() as pool:
            from qoicheck import terminal  # While the fit process starts.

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
        _exit("Give at least two.", Status.BAD_INPUT)
    with _reporting_errors():
        from qoicheck import embedded, terminal
        from qoicheck_core.document import Document
        from qoicheck_core.observed.elpd import ranking
        from qoicheck_store import queries
        from qoicheck_worker import settings
        from qoicheck_worker.pool import Pool

        files = [text for text in checks if not re.fullmatch("[0-9a-f]{16}", text)]
        documents = {f: Document.from_path(Path(f), {"kind": "cross_validation"}) for f in files}
        db, ids = _database(), {}
        with Pool(settings.workers()).running(ahead=0) as pool, terminal.progress_bar() as show:
            for file, document in documents.items():
                if (check := embedded.run(db, pool, document, show)).error:
                    terminal.print_problems([document.place(check.error)])
                    raise typer.Exit(Status.COULD_NOT_RUN)
                ids[file] = check.id
        found = ranking([queries.cross_validation(db, ids.get(text, text)) for text in checks])
        typer.echo(found.model_dump_json()) if json else terminal.print_ranking(found)
    raise typer.Exit(Status.NOT_PASSED if found.verdict else Status.PASSED)


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
) -> None:
    """Serve the HTTP API. It runs its own workers, unless QOICHECK_BROKER_URL is set."""
    with _reporting_errors():
        from qoicheck_api import auth, server

        db = _database()
        token, file = auth.load_token()
        typer.echo(f"The API's token is in {file or 'QOICHECK_TOKEN'}.", err=True)
        server.serve(db, token, host, port)


@app.command()
def worker() -> None:
    """Fit replicates for a lab's server, as a Celery worker."""
    with _reporting_errors():
        from qoicheck_worker import settings
        from qoicheck_worker.broker import Broker
        from qoicheck_worker.pool import Pool

        if not (url := settings.broker_url()):
            message = "Set QOICHECK_BROKER_URL and QOICHECK_DATABASE_URL as for the server."
            raise settings.BadSetting(message)
        with Pool(settings.workers()).running() as pool:
            db = _database()
            typer.echo(f"The worker fits {len(pool)} at a time.", err=True)
            Broker(url).work(db, pool)


@app.command()
def migrate() -> None:
    """Create or upgrade the database's tables. run, serve and worker also do so."""
    with _reporting_errors():
        _database()
        typer.echo("The database is up to date.")


@app.command()
def install_cmdstan() -> None:
    """Install CmdStan and its compiler from conda-forge, into QOICHECK_HOME."""
    with _reporting_errors():
        from qoicheck_core.stan import toolchain

        typer.echo(f"CmdStan is in {toolchain.install_cmdstan()}.")


def _database() -> "Database":
    from qoicheck_store.database import Database
    from qoicheck_worker import settings

    db = Database(settings.database_url())
    db.migrate()
    return db


def _exit(message: str, status: int) -> NoReturn:
    typer.echo(f"Error: {message}", err=True)
    raise typer.Exit(status)


@contextmanager
def _reporting_errors() -> Iterator[None]:
    """Python's own status for an uncaught error is 1, which here means that a check failed."""
    from qoicheck_core.errors import DefinitionError
    from qoicheck_worker.settings import BadSetting

    try:
        yield
    except DefinitionError as error:
        from qoicheck import terminal

        terminal.print_problems(error.problems)
        raise typer.Exit(Status.BAD_INPUT) from None
    except typer.Exit:
        raise
    except BadSetting as error:
        _exit(str(error), Status.BAD_INPUT)
    except Exception as error:
        cause = getattr(error, "orig", error)  # SQLAlchemy wraps the driver's plainer message.
        _exit(str(cause) or repr(cause), Status.COULD_NOT_RUN)
