"""The operator's commands for users and tokens. They work on the database, with no server."""

from typing import Annotated

import typer

from qoicheck.cli.status import reporting_errors
lazy from qoicheck_store import accounts
lazy from qoicheck_worker import settings

users = typer.Typer(help="Add, list and remove the lab's users.", no_args_is_help=True)
tokens = typer.Typer(help="Add, list and revoke their tokens.", no_args_is_help=True)


@users.command("add")
@reporting_errors()
def add_user(name: str) -> None:
    """Add a user, and print their first token."""
    accounts.add_user(settings.database(), name)
    add_token(name)


@users.command("list")
@reporting_errors()
def list_users() -> None:
    """List the users, with the number of their checks."""
    for name, count in accounts.checks_by_user(settings.database()).items():
        typer.echo(f"{name}\t{count}")


@users.command("remove")
@reporting_errors()
def remove_user(
    name: str, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False
) -> None:
    """Remove a user with their tokens and all their checks, shared ones too."""
    db = settings.database()
    if (count := accounts.checks_by_user(db).get(name)) and not yes:
        typer.confirm(f"This deletes {count} of {name}'s checks for good. Go on?", abort=True)
    accounts.remove_user(db, name)


@tokens.command("add")
@reporting_errors()
def add_token(user: str) -> None:
    """Print a new token for a user."""
    typer.echo(accounts.add_token(settings.database(), user))
    typer.echo(f"Give this token to {user}. It cannot be shown again.", err=True)


@tokens.command("list")
@reporting_errors()
def list_tokens() -> None:
    """List each token's id, user and date."""
    for token in accounts.all_tokens(settings.database()):
        typer.echo(f"{token.id}\t{token.user}\t{token.created_at:%Y-%m-%d %H:%M} UTC")


@tokens.command()
@reporting_errors()
def revoke(token: Annotated[str, typer.Argument(help="Its id, or the token itself.")]) -> None:
    """Revoke a token at once, with the browser sessions that came from it."""
    accounts.revoke(settings.database(), token)
