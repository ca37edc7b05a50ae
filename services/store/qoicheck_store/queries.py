"""Everything that reads the record."""

import re
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Row, func, select

from qoicheck_core.base.errors import Problem
from qoicheck_core.base.refusals import Gone, NotFound
from qoicheck_core.checks.kind import Payloads, StoredCheck
from qoicheck_core.checks.registry import KINDS, as_written
from qoicheck_core.definition.fields import Definition
from qoicheck_core.definition.writing import Written
from qoicheck_core.fitting.stored import StoredFit
from qoicheck_core.records.downloads import ReplicateDetail
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.payloads import Values
from qoicheck_core.records.replicates import Replicate
from qoicheck_store.database import Database
from qoicheck_store.tables import checks, definitions, fits, replicate_values, replicates
from qoicheck_store.views import Check, CheckPage, CheckSummary, ListQuery, Progress

_SUMMARY = [c for c in checks.c if c.key not in ("outline", "result", "settings")]
_LOOKS = 4, 12, 25, 50, 100, 200  # After so many replicates, a running check is searched for gaps.
_ABSENT = "There is no check with this id."


def _check_row(db: Database, check_id: str, *columns: ColumnElement[Any]) -> Row[Any]:
    if re.fullmatch(r"[0-9a-f]+", check_id):
        with db.reading() as connection:
            if row := connection.execute(select(*columns).where(checks.c.id == check_id)).first():
                return row
    raise NotFound(_ABSENT)


def _visible_to(user: str) -> ColumnElement[bool]:
    return (checks.c.owner == user) | checks.c.shared


def _summary(row: Row[Any]) -> CheckSummary:
    return CheckSummary(
        id=row.id,
        name=row.name,
        kind=row.kind,
        owner=row.owner,
        shared=row.shared,
        state=row.state,
        verdict=row.verdict,
        created_at=row.created_at,
        finished_at=row.finished_at,
        progress=Progress(total=row.total, done=row.done, failed=row.failed, reused=row.reused),
        error=row.error and Problem.model_validate_json(row.error),
    )


def summary(db: Database, check_id: str) -> CheckSummary:
    return _summary(_check_row(db, check_id, *_SUMMARY))


def seen_by(db: Database, user: str, check_id: str) -> CheckSummary:
    """A check's summary. Another user's private one is refused as if it did not exist."""
    row = _check_row(db, check_id, *_SUMMARY, _visible_to(user).label("visible"))
    if not row.visible:
        raise NotFound(_ABSENT)
    return _summary(row)


def check(db: Database, check_id: str) -> Check:
    row = _check_row(db, check_id, *_SUMMARY, checks.c.result)
    result = row.result and KINDS[row.kind].result_type.model_validate_json(row.result)
    looks = [n for n in _LOOKS if n <= row.done and row.state == "running"]
    so_far = _gaps_so_far(db, check_id, row.restarts, looks[-1]) if looks else ()
    return Check(**dict(_summary(row)), so_far=so_far, result=result)


@lru_cache(maxsize=256)
def _gaps_so_far(db: Database, check_id: str, _restarts: int, count: int) -> tuple[str, ...]:
    ended = replicates.c.check_id == check_id, replicates.c.state == "done"
    first = select(replicates.c.number, replicates.c.record, replicates.c.scores).where(*ended)
    with db.reading() as connection:
        rows = connection.execute(first.order_by(replicates.c.number).limit(count)).all()
    found = [Replicate.model_validate_json(row.record) for row in rows]
    scores, plan = [(row.number, row.scores) for row in rows if row.scores], outline(db, check_id)
    return tuple(KINDS[plan.kind].gaps_so_far(plan, found, scores))


def _text(db: Database, check_id: str, column: ColumnElement[str]) -> str:
    text = select(column).where(definitions.c.check_id == checks.c.id).scalar_subquery()
    return _check_row(db, check_id, text, checks.c.id)[0]


def definition(db: Database, check_id: str) -> Definition:
    return Definition.model_validate_json(_text(db, check_id, definitions.c.definition))


def written(db: Database, check_id: str) -> Written:
    own = _text(db, check_id, definitions.c.written)
    return Written.model_validate_json(own) if own else as_written(definition(db, check_id))


def outline(db: Database, check_id: str) -> Outline:
    return Outline.model_validate_json(_check_row(db, check_id, checks.c.outline)[0])


def page(db: Database, user: str, wanted: ListQuery) -> CheckPage:
    """The checks that a user may see, the newest first."""
    conditions = [_visible_to(user)]
    conditions += [checks.c.name.icontains(wanted.name, autoescape=True)] if wanted.name else []
    for field in ("state", "verdict", "owner"):
        conditions += [checks.c[field] == value] if (value := getattr(wanted, field)) else []
    newest = select(*_SUMMARY).where(*conditions).order_by(checks.c.created_at.desc(), checks.c.id)
    with db.reading() as connection:
        total = connection.execute(select(func.count(checks.c.id)).where(*conditions)).scalar_one()
        rows = connection.execute(newest.limit(wanted.limit).offset(wanted.offset))
        return CheckPage(checks=[*map(_summary, rows)], total=total)


def records(db: Database, check_id: str) -> list[Replicate]:
    """The records of the replicates that have ended, in order."""
    ended = replicates.c.check_id == check_id, replicates.c.state == "done"
    with db.reading() as connection:
        rows = connection.scalars(
            select(replicates.c.record).where(*ended).order_by(replicates.c.number)
        )
        return [Replicate.model_validate_json(record) for record in rows]


def stored(db: Database, check_id: str) -> StoredCheck[Any]:
    """A check as its kind reads it. The replicates' scores are fetched only if they are read."""
    now = check(db, check_id)
    scores = payloads(db, check_id)
    return StoredCheck(now.id, now.name, now.state, outline(db, check_id), now.result, scores)


def payloads(db: Database, check_id: str) -> Payloads:
    """The scores or evidence of the replicates so far."""
    scored = replicates.c.check_id == check_id, replicates.c.scores.is_not(None)
    with db.reading() as connection:
        rows = connection.execute(select(replicates.c.number, replicates.c.scores).where(*scored))
        yield from ((row.number, row.scores) for row in rows)


def replicate(db: Database, check_id: str, number: int) -> ReplicateDetail:
    total = summary(db, check_id).progress.total
    if not 1 <= number <= total:
        raise NotFound(f"The check's replicates are numbered 1 to {total}.")
    query = (
        select(replicates.c.record, replicates.c.fit, replicate_values.c.arrays, fits.c.payload)
        .select_from(replicates)
        .outerjoin(replicate_values)
        .outerjoin(fits, fits.c.key == replicates.c.fit)
        .where(replicates.c.check_id == check_id, replicates.c.number == number)
    )
    with db.reading() as connection:
        row = connection.execute(query).first()
    if not row or not row.record:
        raise NotFound(f"Replicate {number} has not ended.")
    if row.fit and not row.payload:
        raise Gone(
            f"The draws of replicate {number} have left the fit store, which QOICHECK_FIT_STORE_MB "
            "bounds. Its ranks stay. Submit the definition again to get the same draws."
        )
    draws = StoredFit.from_bytes(row.payload).draws if row.payload else {}
    record = Replicate.model_validate_json(row.record)
    return ReplicateDetail.of(record, Values.from_bytes(row.arrays or b""), draws)
