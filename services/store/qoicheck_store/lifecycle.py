"""The changes of a check's state: submitted, then ended once, and perhaps deleted."""

import secrets

from sqlalchemy import Connection, delete, insert, select, update

from qoicheck_core.definition import Definition
from qoicheck_core.errors import Problem
from qoicheck_core.records import Outline
from qoicheck_core.results import AnyResult
from qoicheck_store import fits
from qoicheck_store.database import Database
from qoicheck_store.tables import Now, checks, replicates
from qoicheck_store.views import ACTIVE, State


def submit(db: Database, definition: Definition, outline: Outline) -> str:
    """Writes the check and its replicates in one transaction, and returns its id."""
    check_id = secrets.token_hex(8)
    with db.writing() as connection:
        connection.execute(
            insert(checks).values(
                id=check_id,
                name=definition.name,
                kind=definition.kind,
                state="queued",
                created_at=Now(),
                total=outline.replicates,
                done=0,
                failed=0,
                reused=0,
                definition=definition.model_dump_json(),
                outline=outline.model_dump_json(),
                tuning=None if outline.has_pilots else "null",
            )
        )
        connection.execute(
            insert(replicates).values(check_id=check_id, state="waiting", lost=0),
            [{"number": number} for number in range(1, outline.replicates + 1)],
        )
    return check_id


def succeed(db: Database, check_id: str, result: AnyResult) -> None:
    with db.writing() as connection:
        fields = {"verdict": result.verdict, "result": result.model_dump_json()}
        end(connection, check_id, "succeeded", **fields)


def fail(db: Database, check_id: str, error: Problem) -> None:
    with db.writing() as connection:
        end(connection, check_id, "failed", error=error.model_dump_json())


def cancel(db: Database, check_id: str) -> None:
    """Workers learn of it when they renew their leases. Finished replicates stay."""
    with db.writing() as connection:
        end(connection, check_id, "cancelled")


def remove(db: Database, check_id: str) -> None:
    with db.writing() as connection:
        connection.execute(select(checks.c.id).where(checks.c.id == check_id).with_for_update())
        fits.forget(connection, check_id)
        connection.execute(delete(checks).where(checks.c.id == check_id))


def end(connection: Connection, check_id: str, state: State, **fields: str | None) -> None:
    """Does nothing to a check that has ended already."""
    connection.execute(
        update(checks)
        .where(checks.c.id == check_id, checks.c.state.in_(ACTIVE))
        .values(state=state, finished_at=Now(), **fields)
    )
