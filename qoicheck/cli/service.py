"""The commands that run the service."""

import time
from typing import Annotated

import typer
lazy from sqlalchemy.exc import OperationalError

from qoicheck.cli.status import reporting_errors
lazy from qoicheck_api import auth, server
lazy from qoicheck_core.base.errors import BadSetting
lazy from qoicheck_core.stan import toolchain
lazy from qoicheck_store.database import Database
lazy from qoicheck_worker import confinement, logs, settings
lazy from qoicheck_worker.broker import Broker
lazy from qoicheck_worker.pool import Pool

app = typer.Typer()

_PATIENCE_SECONDS = 60


@app.command()
@reporting_errors()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
) -> None:
    """Serve the pages and the API. It runs its own workers, unless QOICHECK_BROKER_URL is set."""
    token, file = auth.load_token()
    db = _start_service()
    address = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    # A lab's output goes to a log, and a token from the environment is known already.
    query = f"?token={token}" if file and not settings.broker_url() else ""
    greeting = f"Open http://{address}:{port}/{query}\nThe token is in {file or 'QOICHECK_TOKEN'}."
    server.serve(db, token, host, port, lambda: typer.echo(greeting))


@app.command()
@reporting_errors()
def worker() -> None:
    """Fit replicates for a lab's server, as a Celery worker."""
    if not (url := settings.broker_url()):
        raise BadSetting("Set QOICHECK_BROKER_URL and QOICHECK_DATABASE_URL as for the server.")
    with Pool(settings.workers()).running() as pool:
        Broker(url).work(_start_service(), pool)


@app.command()
@reporting_errors()
def migrate() -> None:
    """Create or upgrade the database's tables. The other commands also do so."""
    settings.database()
    typer.echo("The database is up to date.")


@app.command()
@reporting_errors()
def install_cmdstan() -> None:
    """Install CmdStan and its compiler from conda-forge, into QOICHECK_HOME."""
    typer.echo(f"CmdStan is in {toolchain.install_cmdstan()}.")


def _start_service() -> Database:
    """Sets up logging and opens the database, waiting for it in case it is restarting."""
    for setting in (settings.workers, settings.lease_seconds, settings.fit_store_bytes):
        setting()  # A bad one stops it now, even if only another process will use it.
    logs.log_as_json()
    confinement.log_strength()
    for _ in range(_PATIENCE_SECONDS):
        try:
            return settings.database()
        except OperationalError as error:
            logs.log_outage(error)
            time.sleep(1)
    return settings.database()
