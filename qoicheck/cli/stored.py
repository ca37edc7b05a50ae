"""The commands for checks that are stored."""

from typing import Annotated

import typer
lazy from pydantic import ValidationError

from qoicheck.cli.options import Draws, Id, Json, Only, Out, Server, checks_on, prepare, present
from qoicheck.cli.status import Status, reporting_errors, stop
lazy from qoicheck import terminal

app = typer.Typer()


@app.command("list")
@reporting_errors()
def list_checks(
    state: Annotated[str | None, typer.Option(help="Such as running or succeeded.")] = None,
    verdict: Annotated[str | None, typer.Option(help="pass, fail or undetermined.")] = None,
    name: Annotated[str, typer.Option(help="Any part of it.")] = "",
    limit: Annotated[int, typer.Option(min=1, max=500)] = 20,
    json: Json = False,
    server: Server = None,
) -> None:
    """List checks, the newest first."""
    try:
        page = checks_on(server).list(state=state, verdict=verdict, name=name, limit=limit)
    except ValidationError as error:
        stop(f"--{error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}.", Status.BAD_INPUT)
    typer.echo(page.model_dump_json()) if json else terminal.print_page(page)


@app.command()
@reporting_errors()
def show(
    id: Id,
    json: Json = False,
    out: Out = None,
    name: Only = "",
    draws: Draws = False,
    server: Server = None,
) -> None:
    """Show a check's progress or result."""
    prepare(out, draws)
    present(checks_on(server).get(id), json, out, name, draws)


@app.command()
@reporting_errors()
def cancel(id: Id, server: Server = None) -> None:
    """Stop a check. Its finished fits are kept."""
    (checks := checks_on(server)).cancel(id)
    typer.echo(f"Its state is now: {checks.get(id).state}.")


@app.command()
@reporting_errors()
def share(
    id: Id,
    undo: Annotated[bool, typer.Option("--undo", help="Make it yours alone again.")] = False,
    server: Server = None,
) -> None:
    """Let the whole lab read a check, with its data."""
    checks_on(server).share(id, not undo)


@app.command()
@reporting_errors()
def delete(id: Id, server: Server = None) -> None:
    """Remove a check and its data."""
    checks_on(server).delete(id)
