"""The store in figures, for the operator. They name no user and no check."""

from dataclasses import dataclass

from sqlalchemy import Executable, func, select

from qoicheck_store.database import Database
from qoicheck_store.tables import Now, checks, fits, replicates
from qoicheck_store.turns import LEASED, active


@dataclass(frozen=True)
class Usage:
    checks: dict[str, int]  # By state.
    unfinished_replicates: int
    leased_replicates: int
    longest_wait_seconds: float
    fit_store_bytes: int


def usage(db: Database) -> Usage:
    figures: tuple[Executable, ...] = (
        select(func.sum(checks.c.total - checks.c.done)).where(active()),
        select(func.count()).select_from(replicates).where(LEASED),
        select(Now() - func.min(checks.c.created_at)).where(checks.c.state == "queued"),
        select(func.sum(fits.c.size)),
    )
    with db.reading() as connection:
        states = connection.execute(select(checks.c.state, func.count()).group_by(checks.c.state))
        return Usage(dict(states.all()), *(connection.scalar(query) or 0 for query in figures))
