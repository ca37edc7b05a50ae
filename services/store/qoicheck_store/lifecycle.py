"""The changes to a check: submitted, then ended once, and perhaps shared or deleted."""

import secrets
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from qoicheck_core.base import limits
from qoicheck_core.base.errors import Place, Problem
from qoicheck_core.base.refusals import QueueFull
from qoicheck_core.base.versions import DRAWN_WITH
from qoicheck_core.checks.registry import KINDS
from qoicheck_core.definition.fields import Definition
from qoicheck_core.definition.writing import Written
from qoicheck_core.records.conclusion import Conclusion
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.replicates import Replicate
from qoicheck_store import fits
from qoicheck_store.database import Database
from qoicheck_store.tables import (
    DEFAULT_USER,
    Now,
    checks,
    definitions,
    replicates,
)
from qoicheck_store.views import ACTIVE, State

GIVEN_BACK = {"state": "waiting", "leased_until": None}  # A replicate whose lease has ended.


def submit(
    db: Database,
    definition: Definition,
    outline: Outline,
    owner: str = DEFAULT_USER,
    *,
    shared: bool = False,
    key: str | None = None,
    written: Written | None = None,
) -> str:
    """Writes the check and its replicates in one transaction, and returns its id.

    A `key` that the owner has used before gives that check instead.
    """
    check_id, text = secrets.token_hex(8), definition.model_dump_json()
    with db.writing() as connection:
        if connection.dialect.name == "postgresql":  # SQLite has one writer anyway.
            connection.execute(select(func.pg_advisory_xact_lock(1, func.hashtext(owner))))
        if earlier := _earlier(connection, owner, key, text):
            return earlier
        connection.execute(
            insert(checks).values(
                id=check_id,
                name=definition.name,
                kind=definition.kind,
                state="queued",
                created_at=Now(),
                owner=owner,
                shared=shared,
                idempotency_key=key,
                **_at_the_start(outline),
            )
        )
        texts = {"definition": text, "written": written and written.model_dump_json()}
        connection.execute(insert(definitions).values(check_id=check_id, **texts))
        _add_replicates(connection, check_id, 0, outline.replicates)
        _hold_second_stage(connection, check_id, outline)
    return check_id


def fall_back(db: Database, check_id: str, restarts: int, outline: Outline) -> None:
    """Starts a check again by another outline, unless it has since those `restarts`."""
    with db.writing() as connection:
        if _lock_unless_restarted(connection, check_id, restarts):
            start_again(connection, check_id, outline)


def go_on(db: Database, check_id: str, restarts: int, total: int) -> None:
    """Gives a check more replicates, unless it has them or has restarted meanwhile."""
    with db.writing() as connection:
        if (before := _lock_unless_restarted(connection, check_id, restarts)) and before < total:
            _add_replicates(connection, check_id, before, total)
            more = update(checks).values(total=total, concluding_until=None)
            connection.execute(more.where(checks.c.id == check_id))


def _lock_unless_restarted(connection: Connection, check_id: str, restarts: int) -> int | None:
    """Locks a check that is active, and gives its number of replicates."""
    same = checks.c.id == check_id, checks.c.state.in_(ACTIVE), checks.c.restarts == restarts
    return connection.scalar(select(checks.c.total).where(*same).with_for_update(key_share=True))


def _add_replicates(connection: Connection, check_id: str, after: int, total: int) -> None:
    connection.execute(
        insert(replicates).values(check_id=check_id, state="waiting", lost=0),
        [{"number": number} for number in range(after + 1, total + 1)],
    )


def drop_after(connection: Connection, check_id: str, last: int) -> None:
    """Removes the later replicates of a locked check, with their values and their fits."""
    fits.forget(connection, check_id, last)
    later = replicates.c.check_id == check_id, replicates.c.number > last
    texts = connection.scalars(
        select(replicates.c.record).where(*later, replicates.c.state == "done")
    )
    ended = [*map(Replicate.model_validate_json, texts)]
    connection.execute(delete(replicates).where(*later))
    fewer = update(checks).values(total=last, **tallied(ended, -1))
    connection.execute(fewer.where(checks.c.id == check_id))


def tallied(records: Sequence[Replicate], sign: int = 1) -> dict[str, ColumnElement[int]]:
    """A check's counts, with these replicates added or taken away."""
    return {
        "done": checks.c.done + sign * len(records),
        "failed": checks.c.failed + sign * sum(not record.is_sound for record in records),
        "reused": checks.c.reused + sign * sum(record.reused for record in records),
    }


def start_again(connection: Connection, check_id: str, outline: Outline) -> None:
    """Puts every replicate of a locked check back in the queue. Leases on them no longer hold."""
    drop_after(connection, check_id, 0)
    _add_replicates(connection, check_id, 0, outline.replicates)
    anew = _at_the_start(outline) | {"restarts": checks.c.restarts + 1, "concluding_until": None}
    connection.execute(update(checks).where(checks.c.id == check_id).values(anew))
    _hold_second_stage(connection, check_id, outline)


def _hold_second_stage(connection: Connection, check_id: str, outline: Outline) -> None:
    if first := KINDS[outline.kind].first_stage(outline):
        later = replicates.c.check_id == check_id, replicates.c.number > first
        connection.execute(update(replicates).where(*later).values(state="held"))


def _at_the_start(outline: Outline) -> dict[str, object]:
    """The columns of a check none of whose replicates has ended."""
    return {
        **dict.fromkeys(["done", "failed", "reused"], 0),
        "total": outline.replicates,
        "outline": outline.model_dump_json(),
        "settings": None if KINDS[outline.kind].first_stage(outline) else "null",
        "drawn_with": DRAWN_WITH,
    }


def submitted_before(
    db: Database, definition: Definition, owner: str, key: str | None
) -> str | None:
    """Answers or refuses as `submit` would, before the time is spent on validation."""
    with db.reading() as connection:
        return _earlier(connection, owner, key, definition.model_dump_json() if key else "")


def _earlier(connection: Connection, owner: str, key: str | None, text: str) -> str | None:
    """The check that this key made. Without one, it makes sure that there is room for another."""
    own = checks.c.owner == owner
    keyed = (
        select(checks.c.id, definitions.c.definition)
        .join_from(definitions, checks)
        .where(own, checks.c.idempotency_key == key)
    )
    if key and (row := connection.execute(keyed).first()):
        if row.definition != text:
            raise Place("Idempotency-Key").error("It was used for another definition.")
        return row.id
    active = select(func.count()).where(own, checks.c.state.in_(ACTIVE))
    if connection.execute(active).scalar_one() >= limits.QUEUED_CHECKS:
        raise QueueFull(
            f"You have {limits.QUEUED_CHECKS:,} checks queued or running, which is the limit. "
            "Wait for one, or cancel one."
        )
    return None


def share(db: Database, check_id: str, *, shared: bool) -> None:
    with db.writing() as connection:
        connection.execute(update(checks).where(checks.c.id == check_id).values(shared=shared))


def succeed(db: Database, check_id: str, result: Conclusion) -> None:
    with db.writing() as connection:
        fields = {"verdict": result.verdict, "result": result.model_dump_json()}
        end(connection, check_id, "succeeded", **fields)


def fail(db: Database, check_id: str, error: Problem) -> None:
    with db.writing() as connection:
        end(connection, check_id, "failed", error=error.model_dump_json())


def cancel(db: Database, check_id: str) -> None:
    """Ends a check and keeps its finished replicates. Workers learn of it by their leases."""
    with db.writing() as connection:
        end(connection, check_id, "cancelled")


def remove(db: Database, check_id: str) -> None:
    with db.writing() as connection:
        connection.execute(select(checks.c.id).where(checks.c.id == check_id).with_for_update())
        fits.forget(connection, check_id)
        connection.execute(delete(checks).where(checks.c.id == check_id))
    db.erase_deleted()


def end(connection: Connection, check_id: str, state: State, **fields: str | None) -> None:
    """Ends a check, unless it has ended already."""
    connection.execute(
        update(checks)
        .where(checks.c.id == check_id, checks.c.state.in_(ACTIVE))
        .values(state=state, finished_at=Now(), **fields)
    )
    leased = replicates.c.check_id == check_id, replicates.c.state == "leased"
    connection.execute(update(replicates).where(*leased).values(GIVEN_BACK))
