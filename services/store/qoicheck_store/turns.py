"""Whose turn it is: users share the workers evenly, and so do each user's checks."""

from collections import Counter
from collections.abc import Iterator

from sqlalchemy import ColumnElement, exists, func, or_, select

from qoicheck_store.database import Database
from qoicheck_store.tables import Now, checks, replicates
from qoicheck_store.views import ACTIVE

OF_CHECK = replicates.c.check_id == checks.c.id
LEASED = replicates.c.leased_until > 0  # An index finds these, which it does not by `state` alone.
TO_CONCLUDE = (checks.c.done == checks.c.total) & or_(
    checks.c.concluding_until.is_(None), checks.c.concluding_until < Now()
)
_HAS_WAITING = exists().where(OF_CHECK, replicates.c.state == "waiting")
_LEASES = select(checks.c.owner, checks.c.id, replicates.c.lease).where(OF_CHECK, LEASED).distinct()
_AT_ONCE = 10  # Checks of a user, beyond those that have a worker.


def active(only: str | None = None) -> ColumnElement[bool]:
    return checks.c.state.in_(ACTIVE) & (checks.c.id == only if only else True)


def has_work(db: Database) -> bool:
    with db.reading() as connection:
        some = select(checks.c.id).where(active(), _HAS_WAITING | TO_CONCLUDE).limit(1)
        return connection.scalar(some) is not None


def next_checks(
    db: Database, only: str | None = None, *, idle_checks: bool = False, idle_users: bool = False
) -> Iterator[str]:
    """The checks with work waiting. Users, then checks, go by fewest workers, then longest wait.

    The flags keep only the checks, or the users, that have no worker at all.
    """
    last_served = select(checks.c.owner, func.max(checks.c.served_at)).where(active(only))
    with db.reading() as connection:
        leases = connection.execute(_LEASES).all()
        users = connection.execute(last_served.group_by(checks.c.owner)).all()
    of_user, of_check = (Counter(lease[column] for lease in leases) for column in (0, 1))
    for owner, _ in sorted(users, key=lambda user: (of_user[user[0]], user[1])):
        if idle_users and of_user[owner]:
            return
        waiting = select(checks.c.id).where(active(only), checks.c.owner == owner, _HAS_WAITING)
        waiting = waiting.order_by(checks.c.served_at, checks.c.created_at)
        with db.reading() as connection:
            found = connection.scalars(waiting.limit(len(of_check) + _AT_ONCE)).all()
        ordered = sorted(found, key=of_check.__getitem__)
        yield from (check for check in ordered if not (idle_checks and of_check[check]))
