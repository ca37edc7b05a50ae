"""A check as files, by the names that `--out` gives them. The routes serve the same."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from qoicheck_core.base.refusals import NotFound
from qoicheck_core.checks.cross_validation.elpd import Observations, Pointwise
from qoicheck_core.checks.cross_validation.ranking import Contender
from qoicheck_core.checks.ranks.series import ranks_csv, ranks_json, stored_series
from qoicheck_core.checks.registry import KINDS
from qoicheck_core.records.replicates import Replicates
from qoicheck_core.report.plots import rendering as plots
from qoicheck_store import queries
from qoicheck_store.database import Database
lazy from qoicheck_core.report.html.rendering import report


def read(db: Database, check_id: str, file: str, only: str = "") -> Iterable[bytes]:
    """A file's bytes, in pieces since some are long. `only` filters a plot's panels."""
    match file.rpartition(".")[::2]:
        case "ranks", format:
            outline = queries.outline(db, check_id)
            ranks = stored_series(outline, queries.payloads(db, check_id)), outline.max_rank
            return map(str.encode, ranks_csv(*ranks)) if format == "csv" else ranks_json(*ranks)
        case "observations", format:
            evidence = Contender.of(queries.stored(db, check_id)).evidence
            rows = Observations.of(Pointwise.of(evidence))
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
    """A plot's image. The last ones are kept until more of their check has ended."""
    if format not in plots.FORMATS:
        raise NotFound(f"The formats are {', '.join(plots.FORMATS)}.")
    now = queries.summary(db, check_id)
    return _drawn(db, check_id, (now.state, now.progress.done), name, format, only)


@lru_cache(maxsize=128)
def _drawn(db: Database, check_id: str, _stage: object, name: str, format: str, only: str) -> bytes:
    check = queries.stored(db, check_id)
    kind = KINDS[check.outline.kind]
    data = kind.plot_data(check, only)
    if name not in kind.plots(check.result):
        raise NotFound(f"This check's plots are {', '.join(kind.plots(check.result))}.")
    return plots.render(name, data, format)
