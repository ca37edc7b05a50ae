"""The fit store. A user's checks share it, and the least recently used fits leave when it is full.

A check's ranks and result stand elsewhere, so nothing here can take them away.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection, bindparam, delete, exists, func, select, update
lazy from sqlalchemy.dialects import postgresql, sqlite

from qoicheck_core.records.payloads import ReplicateOutput
from qoicheck_store.database import Database
from qoicheck_store.tables import Now, fits, replicates

_AT_ONCE = 500
_BY_KEY = select(fits.c.payload).where(fits.c.key == bindparam("key"))


def owned(owner: str, output: ReplicateOutput) -> ReplicateOutput:
    """The output with its owner's keys. With common keys, reuse would tell what others fitted."""
    return replace(
        output,
        fit_key=output.fit_key and _key(owner, output.fit_key),
        other_key=output.other_key and _key(owner, output.other_key),
        new_fits={_key(owner, key): payload for key, payload in output.new_fits.items()},
    )


def _key(owner: str, content: str) -> str:
    return hashlib.sha256(f"{owner} {content}".encode()).hexdigest()


def fetch(db: Database, owner: str, key: str) -> bytes | None:
    with db.reading() as connection:
        return connection.scalar(_BY_KEY, {"key": _key(owner, key)})


def keep(connection: Connection, outputs: Sequence[ReplicateOutput]) -> None:
    """Stores their new fits, and marks the others as used."""
    new = {key: payload for output in outputs for key, payload in output.new_fits.items()}
    if new:  # In order, so that two transactions cannot wait for each other.
        dialect = postgresql if connection.dialect.name == "postgresql" else sqlite
        rows = [{"key": key, "size": len(new[key]), "payload": new[key]} for key in sorted(new)]
        connection.execute(
            dialect.insert(fits).values(used_at=Now()).on_conflict_do_nothing(), rows
        )
    keys = {key for output in outputs for key in (output.fit_key, output.other_key) if key}
    if old := keys - new.keys():
        free = select(fits.c.key).where(fits.c.key.in_(old)).with_for_update(skip_locked=True)
        connection.execute(update(fits).where(fits.c.key.in_(free)).values(used_at=Now()))


def trim(db: Database, most_bytes: int) -> None:
    with db.reading() as connection:
        excess = (connection.scalar(select(func.sum(fits.c.size))) or 0) - most_bytes
    oldest = select(fits.c.key, fits.c.size).order_by(fits.c.used_at).limit(_AT_ONCE)
    while excess > 0:
        with db.writing() as connection:
            leaving = []
            for key, size in connection.execute(oldest.with_for_update(skip_locked=True)).all():
                if excess > 0:
                    leaving.append(key)
                    excess -= size
            if not leaving:
                return
            connection.execute(delete(fits).where(fits.c.key.in_(leaving)))


def forget(connection: Connection, check_id: str, after: int = 0) -> None:
    """Removes the fits that only this check's replicates `after` that number use."""
    other = replicates.alias()
    stays = (other.c.check_id != check_id) | (other.c.number <= after)
    unshared = [
        ~exists().where(column == fits.c.key, stays) for column in (other.c.fit, other.c.other_fit)
    ]
    for column in (replicates.c.fit, replicates.c.other_fit):
        own = select(column).where(replicates.c.check_id == check_id, replicates.c.number > after)
        connection.execute(delete(fits).where(fits.c.key.in_(own), *unshared))
