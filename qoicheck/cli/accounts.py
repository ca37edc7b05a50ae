"""The operator's commands for users and tokens. They work on the database, with no server."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from qoicheck.cli.status import reporting_errors
lazy from qoicheck_store import accounts
lazy from qoicheck_store.database import Database
lazy from qoicheck_worker import settings

users = typer.Typer(help="Add, list and remove the lab's users.", no_args_is_help=True)
tokens = typer.Typer(help="Add, list and revoke their tokens.", no_args_is_help=True)


@users.command("add")
def add_user(name: str) -> None:
    """Add a user, and print their first token."""
    with _database() as db:
        accounts.add_user(db, name)
    add_token(name)


@users.command("list")
def list_users() -> None:
    """List the users, with the number of their checks."""
    with _database() as db:
        for name, count in accounts.checks_by_user(db).items():
            typer.echo(f"{name}\t{count}")


@users.command("remove")
def remove_user(
    name: str, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False
) -> None:
    """Remove a user with their tokens and all their checks, shared ones too."""
    with _database() as db:
        if (count := accounts.checks_by_user(db).get(name)) and not yes:
            typer.confirm(f"This deletes {count} of {name}'s checks for good. Go on?", abort=True)
        accounts.remove_user(db, name)


@tokens.command("add")
def add_token(user: str) -> None:
    """Print a new token for a user."""
    with _database() as db:
        typer.echo(accounts.add_token(db, user))
        typer.echo(f"Give this token to {user}. It cannot be shown again.", err=True)


@tokens.command("list")
def list_tokens() -> None:
    """List each token's id, user and date."""
    with _database() as db:
        for token in accounts.all_tokens(db):
            typer.echo(f"{token.id}\t{token.user}\t{token.created_at:%Y-%m-%d %H:%M} UTC")


@tokens.command()
def revoke(token: Annotated[str, typer.Argument(help="Its id, or the token itself.")]) -> None:
    """Revoke a token at once, with the browser sessions that came from it."""
    with _database() as db:
        accounts.revoke(db, token)


@contextmanager
def _database() -> Iterator[Database]:
    with reporting_errors():
        yield settings.database()
