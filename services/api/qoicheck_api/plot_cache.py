"""The plots that were drawn last. A check's plots change only when more of it has ended."""

from functools import lru_cache

from qoicheck_core import plots
from qoicheck_store import queries
from qoicheck_store.database import Database
from qoicheck_store.refusals import NotFound


def plot_of(db: Database, check_id: str, plot: str, format: str, names: str) -> bytes:
    now = queries.summary(db, check_id)
    return _drawn(db, check_id, (now.state, now.progress.done), plot, format, names)


@lru_cache(maxsize=128)
def _drawn(
    db: Database, check_id: str, _stage: object, plot: str, format: str, names: str
) -> bytes:
    subject = queries.subject(db, check_id, names)
    if plot not in subject.plots:
        raise NotFound(f"This check's plots are {', '.join(subject.plots)}.")
    if isinstance(subject, plots.Subject) and subject.series and not subject.curves:
        raise NotFound("No comparison has that name on either side.")
    return plots.render(plot, subject, format)
