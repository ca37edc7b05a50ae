"""The command line. Its modules import lazily, so that `--help` answers at once."""

from typing import Annotated
lazy from importlib.metadata import version

import typer

from qoicheck.cli import accounts, running, service, stored, templates

app = typer.Typer(
    help="Check by simulation that a Stan model, and the quantities computed from it, are right.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _commands in (templates.app, running.app, stored.app, service.app):
    app.add_typer(_commands)
app.add_typer(accounts.users, name="user")
app.add_typer(accounts.tokens, name="token")


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"qoicheck {version('qoicheck')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass
