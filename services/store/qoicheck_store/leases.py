"""The queue. Replicates are claimed under a lease, and a result commits only under its lease.

A transaction that locks both a check and its replicates locks the check first.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from pydantic import TypeAdapter
from sqlalchemy import (
    ColumnElement,
    Connection,
    bindparam,
    case,
    exists,
    func,
    insert,
    or_,
    select,
    update,
)

from qoicheck_core.calibration.conclusion import stopped_early, tuning_after
from qoicheck_core.calibration.records import FIRST_FITS, PILOTS
from qoicheck_core.definition import ObservedKind
from qoicheck_core.errors import Problem
from qoicheck_core.fitting.records import Tuning
from qoicheck_core.payloads import Outcome
from qoicheck_core.records import Outline, Replicate
from qoicheck_store import fits
from qoicheck_store.database import Database
from qoicheck_store.lifecycle import end
from qoicheck_store.tables import Now, checks, replicate_values, replicates
from qoicheck_store.views import ACTIVE

LEASE_SECONDS = 30.0
MOST_LOST = 5
_CONCLUDING_SECONDS = 300.0

_TUNING: TypeAdapter[Tuning | None] = TypeAdapter(Tuning | None)
_ACTIVE = checks.c.state.in_(ACTIVE)
_OF_CHECK = replicates.c.check_id == checks.c.id
_LAST_RELEASED = case((checks.c.tuning.is_(None), PILOTS), else_=checks.c.total)
_HAS_WAITING = exists().where(
    _OF_CHECK, replicates.c.state == "waiting", replicates.c.number <= _LAST_RELEASED
)
_TO_CONCLUDE = (checks.c.done == checks.c.total) & or_(
    checks.c.concluding_until.is_(None), checks.c.concluding_until < Now()
)


@dataclass(frozen=True)
class Lease:
    token: str
    check_id: str
    numbers: tuple[int, ...]
    tuning: Tuning | None

    @property
    def held(self) -> ColumnElement[bool]:
        mine = (replicates.c.state == "leased") & (replicates.c.lease == self.token)
        return (replicates.c.check_id == self.check_id) & mine


def _among(only: str | None) -> ColumnElement[bool]:
    return _ACTIVE & (checks.c.id == only) if only else _ACTIVE


def has_work(db: Database) -> bool:
    with db.reading() as connection:
        some = select(checks.c.id).where(_ACTIVE, _HAS_WAITING | _TO_CONCLUDE).limit(1)
        return connection.scalar(some) is not None


def waiting_checks(db: Database, only: str | None = None) -> Sequence[str]:
    """Those with the fewest workers first, so that a long check does not hold up a short one."""
    workers = select(func.count(replicates.c.lease.distinct())).where(
        _OF_CHECK, replicates.c.state == "leased"
    )
    query = select(checks.c.id).where(_among(only), _HAS_WAITING)
    query = query.order_by(workers.scalar_subquery(), checks.c.done, checks.c.created_at)
    with db.reading() as connection:
        return connection.scalars(query.limit(10)).all()


def claim(db: Database, check_id: str, most: int, seconds: float = LEASE_SECONDS) -> Lease | None:
    token = secrets.token_hex(16)
    of_check = replicates.c.check_id == check_id
    waiting = (
        select(replicates.c.number, replicates.c.lost)
        .where(of_check, replicates.c.state == "waiting")
        .order_by(replicates.c.number)
        .with_for_update(skip_locked=True)
    )
    with db.writing() as connection:
        queued = update(checks).where(checks.c.id == check_id, checks.c.state == "queued")
        connection.execute(queued.values(state="running"))
        chosen = connection.scalar(select(checks.c.tuning).where(checks.c.id == check_id))
        pilot = waiting.where(replicates.c.number <= PILOTS).limit(1)
        if not (rows := connection.execute(waiting.limit(most) if chosen else pilot).all()):
            return None
        # One that was lost goes alone: it may have killed its worker, and others with it.
        numbers = tuple(row.number for row in (rows[:1] if any(r.lost for r in rows) else rows))
        connection.execute(
            update(replicates)
            .where(of_check, replicates.c.number.in_(numbers))
            .values(state="leased", lease=token, leased_until=Now() + seconds)
        )
    return Lease(token, check_id, numbers, _TUNING.validate_json(chosen or "null"))


def renew(db: Database, lease: Lease) -> bool:
    """False if the lease was lost, or its check has ended or is gone."""
    with db.writing() as connection:
        if not _lock_if_active(connection, lease.check_id):
            return False
        extend = update(replicates).where(lease.held).values(leased_until=Now() + LEASE_SECONDS)
        return connection.execute(extend).rowcount > 0


def settle(db: Database, lease: Lease, outcomes: Sequence[Outcome]) -> None:
    """Commits the outcomes that the lease still covers, and gives back the rest of it."""
    with db.writing() as connection:
        if _lock_if_active(connection, lease.check_id):
            _record(connection, lease.check_id, lease.held, outcomes)
            connection.execute(update(replicates).where(lease.held).values(state="waiting"))


def expire(db: Database) -> None:
    """Takes back what dead or stalled workers hold, a bounded number of times."""
    overdue = (replicates.c.state == "leased") & (replicates.c.leased_until < Now())
    with db.reading() as connection:
        affected = select(checks.c.id).where(_ACTIVE, exists().where(_OF_CHECK, overdue))
        check_ids = connection.scalars(affected).all()
    error = Problem(message=f"Its worker was lost {MOST_LOST} times while fitting it.")
    for check_id in check_ids:
        late = (replicates.c.check_id == check_id) & overdue
        with db.writing() as connection:
            if not _lock_if_active(connection, check_id):
                continue
            spent = select(replicates.c.number).where(late, replicates.c.lost + 1 >= MOST_LOST)
            given_up = [
                Outcome(Replicate(replicate=number, status="failed", error=error))
                for number in connection.scalars(spent)
            ]
            _record(connection, check_id, late, given_up)
            again = update(replicates).where(late)
            connection.execute(again.values(state="waiting", lost=replicates.c.lost + 1))


def claim_conclusion(db: Database, only: str | None = None) -> str | None:
    """A check whose replicates have all ended, and whose result nobody else is computing."""
    with db.reading() as connection:
        ready = connection.scalar(select(checks.c.id).where(_among(only), _TO_CONCLUDE).limit(1))
    if ready is None:
        return None
    with db.writing() as connection:
        mine = update(checks).where(_among(ready), _TO_CONCLUDE)
        taken = connection.execute(mine.values(concluding_until=Now() + _CONCLUDING_SECONDS))
        return ready if taken.rowcount else None


def _lock_if_active(connection: Connection, check_id: str) -> bool:
    lock = select(checks.c.id).where(_among(check_id)).with_for_update(key_share=True)
    return connection.scalar(lock) is not None


def _record(
    connection: Connection, check_id: str, held: ColumnElement[bool], outcomes: Sequence[Outcome]
) -> None:
    """The check is locked, so nothing else can take a replicate that is held now."""
    numbers = set(connection.scalars(select(replicates.c.number).where(held)))
    if not (kept := [outcome for outcome in outcomes if outcome.record.replicate in numbers]):
        return
    rows = [
        {
            "n": outcome.record.replicate,
            "record": outcome.record.model_dump_json(),
            "scores": outcome.scores or None,
            "fit": outcome.fit_key,
            "other_fit": outcome.other_key,
        }
        for outcome in kept
    ]
    one = replicates.c.check_id == check_id, replicates.c.number == bindparam("n")
    connection.execute(update(replicates).where(*one).values(state="done"), rows)
    if values := [{"number": o.record.replicate, "arrays": o.values} for o in kept if o.values]:
        connection.execute(insert(replicate_values).values(check_id=check_id), values)
    fits.keep(connection, kept)

    records = [outcome.record for outcome in kept]
    unranked = [record.replicate for record in records if not record.is_sound]
    done, total, tuning, kind = connection.execute(
        update(checks)
        .where(checks.c.id == check_id)
        .values(
            done=checks.c.done + len(records),
            failed=checks.c.failed + len(unranked),
            reused=checks.c.reused + sum(record.reused for record in records),
        )
        .returning(checks.c.done, checks.c.total, checks.c.tuning, checks.c.kind)
    ).one()
    if tuning is None and done >= PILOTS:
        _release(connection, check_id)
    if kind in get_args(ObservedKind):  # Its result needs every fit.
        for error in (o.record.error for o in kept if o.record.error and not o.scores):
            end(connection, check_id, "failed", error=error.model_dump_json())
    elif unranked and min(unranked) <= FIRST_FITS:
        _stop_if_hopeless(connection, check_id, min(total, FIRST_FITS))


def _release(connection: Connection, check_id: str) -> None:
    """Stores what the pilots chose, which lets the other replicates be claimed."""
    this = checks.c.id == check_id
    outline = connection.execute(select(checks.c.outline).where(this)).scalar_one()
    pilots = select(replicates.c.record).where(_OF_CHECK, this, replicates.c.number <= PILOTS)
    records = connection.scalars(pilots.order_by(replicates.c.number))
    tuning = tuning_after(
        Outline.model_validate_json(outline), [*map(Replicate.model_validate_json, records)]
    )
    connection.execute(update(checks).where(this).values(tuning=tuning.model_dump_json()))


def _stop_if_hopeless(connection: Connection, check_id: str, count: int) -> None:
    first = (
        select(replicates.c.record)
        .where(replicates.c.check_id == check_id, replicates.c.number <= count)
        .where(replicates.c.state == "done", replicates.c.scores.is_(None))
        .order_by(replicates.c.number)
    )
    unranked = [Replicate.model_validate_json(record) for record in connection.scalars(first)]
    if len(unranked) == count:
        end(connection, check_id, "failed", error=stopped_early(unranked).model_dump_json())
