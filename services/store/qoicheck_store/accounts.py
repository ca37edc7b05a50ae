"""Users, their tokens, and browsers' sessions.

Only hashes are stored. The secrets are random and long, so a fast hash without a salt will do.
"""

import hashlib
import re
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, delete, func, insert, select
from sqlalchemy.exc import IntegrityError

from qoicheck_core.base.refusals import NotFound, Refusal
from qoicheck_store import lifecycle
from qoicheck_store.database import Database
from qoicheck_store.tables import DEFAULT_USER, Now, checks, sessions, tokens, users

SESSION_SECONDS = 30 * 86_400
USERS_PREFIX = "qoi_"  # It tells a user's token from a server's first, even once it is revoked.
_ID_DIGITS = 12
_TOKEN_ID = func.substr(tokens.c.hash, 1, _ID_DIGITS)


@dataclass(frozen=True)
class Token:
    id: str
    user: str
    created_at: datetime


def hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def new_secret() -> str:
    return secrets.token_hex(24)


def add_user(db: Database, name: str) -> None:
    if not re.fullmatch(r"[a-z0-9][a-z0-9._@-]{0,63}", name):
        raise Refusal("A user's name has up to 64 small letters, digits and `._@-`.")
    _refuse_default(name)
    try:
        with db.writing() as connection:
            connection.execute(insert(users).values(name=name, created_at=Now()))
    except IntegrityError:
        raise Refusal(f"There is a user `{name}` already.") from None


def remove_user(db: Database, name: str) -> None:
    """Removes a user with their tokens and checks. If it is interrupted, it can be run again."""
    with db.writing() as connection:
        _require_user(connection, name)
        connection.execute(delete(tokens).where(tokens.c.user_name == name))
        owned = connection.scalars(select(checks.c.id).where(checks.c.owner == name)).all()
    for check_id in owned:
        lifecycle.remove(db, check_id)
    with db.writing() as connection:
        connection.execute(delete(users).where(users.c.name == name))


def checks_by_user(db: Database) -> dict[str, int]:
    count = select(func.count()).where(checks.c.owner == users.c.name).scalar_subquery()
    with db.reading() as connection:
        return dict(connection.execute(select(users.c.name, count).order_by(users.c.name)).all())


def add_token(db: Database, name: str) -> str:
    row = {"hash": hashed(token := USERS_PREFIX + new_secret()), "user_name": name}
    with db.writing() as connection:
        _require_user(connection, name)
        connection.execute(insert(tokens).values(**row, created_at=Now()))
    return token


def all_tokens(db: Database) -> list[Token]:
    query = select(_TOKEN_ID, tokens.c.user_name, tokens.c.created_at)
    with db.reading() as connection:
        rows = connection.execute(query.order_by(tokens.c.user_name, tokens.c.created_at))
        return [Token(id, user, datetime.fromtimestamp(at, UTC)) for id, user, at in rows]


def revoke(db: Database, id_or_token: str) -> None:
    named = _TOKEN_ID.in_([id_or_token, hashed(id_or_token)[:_ID_DIGITS]])
    with db.writing() as connection:
        if not connection.execute(delete(tokens).where(named)).rowcount:
            raise NotFound("There is no such token. `qoicheck token list` gives their ids.")


def user_of(db: Database, token_hash: str) -> str | None:
    with db.reading() as connection:
        return connection.scalar(select(tokens.c.user_name).where(tokens.c.hash == token_hash))


def open_session(db: Database, token_hash: str) -> str:
    row = {"hash": hashed(session := new_secret()), "token_hash": token_hash}
    with db.writing() as connection:
        connection.execute(delete(sessions).where(sessions.c.expires_at < Now()))
        connection.execute(insert(sessions).values(**row, expires_at=Now() + SESSION_SECONDS))
    return session


def token_behind(db: Database, session: str) -> str | None:
    """The hash of the token that opened the session, unless the session has expired."""
    live = sessions.c.hash == hashed(session), sessions.c.expires_at > Now()
    with db.reading() as connection:
        return connection.scalar(select(sessions.c.token_hash).where(*live))


def close_session(db: Database, session: str) -> None:
    with db.writing() as connection:
        connection.execute(delete(sessions).where(sessions.c.hash == hashed(session)))


def _refuse_default(name: str) -> None:
    if name == DEFAULT_USER:
        raise Refusal(f"`{name}` is built in, and has only the server's first token.")


def _require_user(connection: Connection, name: str) -> None:
    _refuse_default(name)
    if not connection.scalar(select(users.c.name).where(users.c.name == name)):
        raise NotFound(f"There is no user `{name}`. `qoicheck user add` makes one.")
