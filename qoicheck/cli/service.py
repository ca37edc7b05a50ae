"""The commands that run the service."""

from typing import Annotated

import typer

from qoicheck.cli.status import reporting_errors

app = typer.Typer()


@app.command()
@reporting_errors()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
) -> None:
    """Serve the pages and the API. It runs its own workers, unless QOICHECK_BROKER_URL is set."""
    from qoicheck_api import auth, server
    from qoicheck_worker import settings

    _start_log()
    db, (token, file) = settings.database(), auth.load_token()
    address = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    # A token from the environment is known already, and a service's output often goes to a log.
    link = f"http://{address}:{port}/" + f"?token={token}" * bool(file)
    typer.echo(f"Open {link}\nThe token is in {file or 'QOICHECK_TOKEN'}.")
    server.serve(db, token, host, port)


@app.command()
@reporting_errors()
def worker() -> None:
    """Fit replicates for a lab's server, as a Celery worker."""
    from qoicheck_core.errors import BadSetting
    from qoicheck_worker import settings
    from qoicheck_worker.broker import Broker
    from qoicheck_worker.pool import Pool

    if not (url := settings.broker_url()):
        raise BadSetting("Set QOICHECK_BROKER_URL and QOICHECK_DATABASE_URL as for the server.")
    _start_log()
    with Pool(settings.workers()).running() as pool:
        Broker(url).work(settings.database(), pool)


@app.command()
@reporting_errors()
def migrate() -> None:
    """Create or upgrade the database's tables. The other commands also do so."""
    from qoicheck_worker import settings

    settings.database()
    typer.echo("The database is up to date.")


@app.command()
@reporting_errors()
def install_cmdstan() -> None:
    """Install CmdStan and its compiler from conda-forge, into QOICHECK_HOME."""
    from qoicheck_core.stan import toolchain

    typer.echo(f"CmdStan is in {toolchain.install_cmdstan()}.")


def _start_log() -> None:
    from qoicheck_worker import confinement, logs

    logs.log_as_json()
    confinement.log_strength()
