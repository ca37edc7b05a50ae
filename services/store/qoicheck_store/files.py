"""A check as files, by the names that `--out` gives them. The routes serve the same."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from qoicheck_core.checks.cross_validation.elpd import Observations, Pointwise
from qoicheck_core.checks.ranks.series import ranks_csv, ranks_json
from qoicheck_core.records.replicates import Replicates
from qoicheck_core.report.plots import rendering as plots
from qoicheck_store import queries
from qoicheck_store.database import Database
from qoicheck_store.refusals import NotFound
lazy from qoicheck_core.report.html.rendering import report


def read(db: Database, check_id: str, file: str, only: str = "") -> Iterable[bytes]:
    """In pieces, since some are long. `only` filters a plot's panels."""
    match file.rpartition(".")[::2]:
        case "ranks", format:
            ranks = queries.series(db, check_id), queries.outline(db, check_id).max_rank
            return map(str.encode, ranks_csv(*ranks)) if format == "csv" else ranks_json(*ranks)
        case "observations", format:
            rows = Observations.of(Pointwise.of(queries.cross_validation(db, check_id).shown))
            return [(rows.csv() if format == "csv" else rows.model_dump_json()).encode()]
        case "replicates", "json":
            return [Replicates(replicates=queries.records(db, check_id)).model_dump_json().encode()]
        case "draws", "jsonl":
            return _details(db, check_id)
        case "report", "html":
            check = queries.check(db, check_id)
            images = {name: plot(db, check_id, name, "png") for name in check.plots}
            return [report(check, queries.definition(db, check_id), images).encode()]
        case name, format:
            return [plot(db, check_id, name, format, only)]


def _details(db: Database, check_id: str) -> Iterator[bytes]:
    for record in queries.records(db, check_id):
        yield queries.replicate(db, check_id, record.replicate).model_dump_json().encode() + b"\n"


def plot(db: Database, check_id: str, name: str, format: str, only: str = "") -> bytes:
    """The last ones are kept. A check's plots change only when more of it has ended."""
    if format not in plots.FORMATS:
        raise NotFound(f"The formats are {', '.join(plots.FORMATS)}.")
    now = queries.summary(db, check_id)
    return _drawn(db, check_id, (now.state, now.progress.done), name, format, only)


@lru_cache(maxsize=128)
def _drawn(db: Database, check_id: str, _stage: object, name: str, format: str, only: str) -> bytes:
    subject = queries.subject(db, check_id, only)
    if name not in subject.plots:
        raise NotFound(f"This check's plots are {', '.join(subject.plots)}.")
    if isinstance(subject, plots.RankPlotData) and subject.series and not subject.curves:
        raise NotFound("No comparison has that name on either side.")
    return plots.render(name, subject, format)
