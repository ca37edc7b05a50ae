"""A check as files in a folder."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from qoicheck_core import plots
from qoicheck_core.calibration.series import ranks_csv
from qoicheck_core.observed.elpd import Observations, Pointwise
from qoicheck_core.records import Replicates
from qoicheck_store import queries
from qoicheck_store.database import Database
from qoicheck_store.refusals import NotFound
from qoicheck_store.views import Check


def export(db: Database, check: Check, folder: Path, *, names: str, draws: bool) -> list[str]:
    """Writes what the API's routes would give, and returns the files' names."""
    records = queries.records(db, check.id)

    def details() -> Iterator[bytes]:
        for record in records:
            detail = queries.replicate(db, check.id, record.replicate)
            yield detail.model_dump_json().encode() + b"\n"

    files: dict[str, Iterable[bytes]] = {}
    with suppress(NotFound):  # On observed data, a check that failed has no plots.
        subject = queries.subject(db, check.id, names)
        files |= {f"{name}.png": [plots.render(name, subject, "png")] for name in subject.plots}
        if isinstance(subject, plots.Subject):
            files["ranks.csv"] = map(
                str.encode, ranks_csv(subject.series, subject.outline.max_rank)
            )
        elif check.kind == "cross_validation":
            files["observations.csv"] = [
                Observations.of(Pointwise.of(subject.shown)).csv().encode()
            ]
    files |= {
        "replicates.json": [Replicates(replicates=records).model_dump_json(indent=1).encode()],
        "check.json": [check.model_dump_json(indent=1).encode()],
        **({"draws.jsonl": details()} if draws else {}),
    }
    for name, pieces in files.items():
        with (folder / name).open("wb") as file:
            file.writelines(pieces)
    return list(files)
