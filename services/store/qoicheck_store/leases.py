"""The queue. Replicates are claimed under a lease, and a result commits only under its lease.

A transaction that locks both a check and its replicates locks the check first.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import (
    ColumnElement,
    Connection,
    bindparam,
    exists,
    func,
    insert,
    select,
    update,
)

from qoicheck_core.base.errors import Problem
from qoicheck_core.base.versions import DRAWN_WITH
from qoicheck_core.checks.kind import Settings
from qoicheck_core.checks.registry import KINDS
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.payloads import ReplicateOutput
from qoicheck_core.records.replicates import Replicate
from qoicheck_store import fits
from qoicheck_store.database import Database
from qoicheck_store.lifecycle import GIVEN_BACK, drop_after, end, start_again, tallied
from qoicheck_store.tables import Now, checks, replicate_values, replicates
from qoicheck_store.turns import LEASED, OF_CHECK, TO_CONCLUDE, active

MOST_LOST = 5


@dataclass(frozen=True)
class Lease:
    """A worker's claim on some replicates of a check, or on its conclusion."""

    token: str
    check_id: str
    owner: str
    seconds: float
    numbers: tuple[int, ...]
    settings: Settings
    restarts: int  # Of its check, whose outline changes only with them.

    @property
    def covers(self) -> ColumnElement[bool]:
        mine = (replicates.c.state == "leased") & (replicates.c.lease == self.token)
        return (replicates.c.check_id == self.check_id) & mine


def claim(db: Database, check_id: str, most: int, seconds: float) -> Lease | None:
    token = secrets.token_hex(16)
    of_check = replicates.c.check_id == check_id
    waiting = (
        select(replicates.c.number, replicates.c.lost)
        .where(of_check, replicates.c.state == "waiting")
        .order_by(replicates.c.number)
        .with_for_update(skip_locked=True)
    )
    with db.writing() as connection:
        if not (check := _serve(connection, check_id, seconds)):
            return None
        settings, owner, restarts = check
        # All else waits for the first stage, so that is spread over the workers.
        if not (rows := connection.execute(waiting.limit(most if settings else 1)).all()):
            return None
        # One that was lost goes alone: it may have killed its worker, and others with it.
        numbers = tuple(row.number for row in (rows[:1] if any(r.lost for r in rows) else rows))
        connection.execute(
            update(replicates)
            .where(of_check, replicates.c.number.in_(numbers))
            .values(state="leased", lease=token, leased_until=Now() + seconds)
        )
    return Lease(token, check_id, owner, seconds, numbers, settings, restarts)


def _serve(
    connection: Connection, check_id: str, seconds: float
) -> tuple[Settings, str, int] | None:
    """Locks a check that this worker may serve, and gives its settings, owner and restarts.

    Versions can draw differently, so a check never mixes them. It stays with the workers of its
    own versions while they serve it, and otherwise starts again with ours.
    """
    is_held = exists().where(OF_CHECK, replicates.c.leased_until > Now())
    is_left = (checks.c.served_at < Now() - seconds) & ~is_held
    is_ours = func.coalesce(checks.c.drawn_with, DRAWN_WITH) == DRAWN_WITH
    serve = update(checks).where(active(check_id), is_ours | is_left)
    serve = serve.values(state="running", served_at=Now())
    found = serve.returning(
        checks.c.settings, checks.c.owner, checks.c.restarts, checks.c.drawn_with
    )
    if not (check := connection.execute(found).first()):
        return None
    if check.drawn_with == DRAWN_WITH:
        return check.settings, check.owner, check.restarts
    start_again(connection, check_id, _outline(connection, check_id))
    return _serve(connection, check_id, seconds)


def _outline(connection: Connection, check_id: str) -> Outline:
    text = connection.execute(select(checks.c.outline).where(checks.c.id == check_id)).scalar_one()
    return Outline.model_validate_json(text)


def renew(db: Database, lease: Lease) -> bool:
    """Extends a lease. False if it was lost, or its check has ended or is gone."""
    with db.writing() as connection:
        if not _lock_if_active(connection, lease.check_id):
            return False
        if not lease.numbers:
            same = checks.c.id == lease.check_id, checks.c.restarts == lease.restarts
            conclude = update(checks).where(*same).values(concluding_until=Now() + lease.seconds)
            return connection.execute(conclude).rowcount > 0
        extend = update(replicates).where(lease.covers).values(leased_until=Now() + lease.seconds)
        return connection.execute(extend).rowcount > 0


def settle(db: Database, lease: Lease, outputs: Sequence[ReplicateOutput]) -> None:
    """Commits the outputs that the lease still covers, and gives back the rest of it."""
    with db.writing() as connection:
        if _lock_if_active(connection, lease.check_id):
            _record(
                connection,
                lease.check_id,
                lease.covers,
                [fits.owned(lease.owner, o) for o in outputs],
            )
            connection.execute(update(replicates).where(lease.covers).values(GIVEN_BACK))


def expire(db: Database) -> set[str]:
    """Takes back what dead or stalled workers hold, a bounded number of times, and says where."""
    overdue = replicates.c.leased_until < Now()
    with db.reading() as connection:
        affected = select(replicates.c.check_id).where(LEASED, overdue)
        check_ids = set(connection.scalars(affected))
    error = Problem(message=f"Its worker was lost {MOST_LOST} times while fitting it.")
    for check_id in check_ids:
        late = (replicates.c.check_id == check_id) & LEASED & overdue
        with db.writing() as connection:
            if not _lock_if_active(connection, check_id):
                continue
            spent = select(replicates.c.number).where(late, replicates.c.lost + 1 >= MOST_LOST)
            given_up = [
                ReplicateOutput(Replicate(replicate=number, status="failed", error=error))
                for number in connection.scalars(spent)
            ]
            _record(connection, check_id, late, given_up)
            again = update(replicates).where(late)
            connection.execute(again.values(**GIVEN_BACK, lost=replicates.c.lost + 1))
    return check_ids


def claim_conclusion(db: Database, seconds: float, only: str | None = None) -> Lease | None:
    """A lease without replicates, on a check that has only its result left to compute."""
    with db.reading() as connection:
        ready = connection.scalar(select(checks.c.id).where(active(only), TO_CONCLUDE).limit(1))
    if ready is None:
        return None
    with db.writing() as connection:
        mine = update(checks).where(active(ready), TO_CONCLUDE)
        mine = mine.values(concluding_until=Now() + seconds)
        taken = mine.returning(checks.c.owner, checks.c.settings, checks.c.restarts)
        if not (check := connection.execute(taken).first()):
            return None
    return Lease("", ready, check.owner, seconds, (), check.settings, check.restarts)


def _lock_if_active(connection: Connection, check_id: str) -> bool:
    lock = select(checks.c.id).where(active(check_id)).with_for_update(key_share=True)
    return connection.scalar(lock) is not None


def _record(
    connection: Connection,
    check_id: str,
    covered: ColumnElement[bool],
    outputs: Sequence[ReplicateOutput],
) -> None:
    """Stores the outputs whose replicates are still `covered`, and moves the locked check on."""
    numbers = set(connection.scalars(select(replicates.c.number).where(covered)))
    if not (kept := [output for output in outputs if output.record.replicate in numbers]):
        return
    rows = [
        {
            "n": output.record.replicate,
            "record": output.record.model_dump_json(),
            "scores": output.scores or None,
            "fit": output.fit_key,
            "other_fit": output.other_key,
        }
        for output in kept
    ]
    one = replicates.c.check_id == check_id, replicates.c.number == bindparam("n")
    connection.execute(update(replicates).where(*one).values(state="done", leased_until=None), rows)
    if values := [{"number": o.record.replicate, "arrays": o.values} for o in kept if o.values]:
        connection.execute(insert(replicate_values).values(check_id=check_id), values)
    fits.keep(connection, kept)

    done, total, settings, kind_name = connection.execute(
        update(checks)
        .where(checks.c.id == check_id)
        .values(tallied([output.record for output in kept]))
        .returning(checks.c.done, checks.c.total, checks.c.settings, checks.c.kind)
    ).one()
    kind, of_check = KINDS[kind_name], replicates.c.check_id == check_id
    if settings is None and done >= kind.first_stage(outline := _outline(connection, check_id)):
        settings = kind.after_first_stage(outline, _ended(connection, of_check, done))
        connection.execute(update(checks).where(checks.c.id == check_id).values(settings=settings))
        release = update(replicates).where(of_check, replicates.c.state == "held")
        connection.execute(release.values(state="waiting"))
    if not all(output.scores for output in kept):
        _judge_failures(connection, check_id, total)


def _judge_failures(connection: Connection, check_id: str, total: int) -> None:
    """Ends the check with an error, or drops the replicates that can no longer matter."""
    outline = _outline(connection, check_id)
    kind = KINDS[outline.kind]
    unscored = (replicates.c.check_id == check_id) & replicates.c.scores.is_(None)
    failures = _ended(connection, unscored, kind.failures_to_judge)
    if error := kind.reason_to_stop(outline, failures):
        end(connection, check_id, "failed", error=error.model_dump_json())
        return
    ended = select(replicates.c.number).where(unscored, replicates.c.state == "done")
    numbers = connection.scalars(ended.order_by(replicates.c.number)).all()
    if (last := kind.last_needed(outline, failures, numbers, total)) < total:
        drop_after(connection, check_id, last)


def _ended(connection: Connection, which: ColumnElement[bool], most: int) -> list[Replicate]:
    """The records of the first so many of those replicates that have ended."""
    ended = select(replicates.c.record).where(which, replicates.c.state == "done")
    records = connection.scalars(ended.order_by(replicates.c.number).limit(most))
    return [*map(Replicate.model_validate_json, records)]
